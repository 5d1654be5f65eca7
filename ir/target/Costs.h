// The one estimate of work and traffic. Its unit is a simple operation on one
// element.

#ifndef HLOC_IR_TARGET_COSTS_H
#define HLOC_IR_TARGET_COSTS_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// A division, or a function such as exp.
constexpr int64_t kExpensiveCost = 12;
/// To load or to store one element.
constexpr int64_t kMemoryCost = 3;

/// For each element, and so also the size of the op's code. 0 if it is only
/// index arithmetic.
int64_t getElementCost(Operation *op);
/// How many elements the op goes through; 0 if they cost nothing.
int64_t countElements(Operation *op);

/// What a kernel knows about its work.
struct Workload {
  /// Roughly, simple operations in the whole kernel.
  double cost;
  /// Of the widest element.
  int64_t elementBytes;
  /// Whether the code for one element is small enough to write out many times.
  bool isShort;
};

Workload estimateWork(FusionOp fusion);

} // namespace hloc

#endif // HLOC_IR_TARGET_COSTS_H
