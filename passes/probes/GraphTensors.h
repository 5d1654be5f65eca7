// Finds, among the values of an imported function, the tensors of the saved
// graph: one op there may be several here.

#ifndef HLOC_PASSES_PROBES_GRAPHTENSORS_H
#define HLOC_PASSES_PROBES_GRAPHTENSORS_H

#include "passes/probes/ProbeTable.h"

namespace hloc {

struct FoundTensor : ProbedTensor {
  Value value, guard;
  /// The op before which it has just been produced.
  Operation *next = nullptr;
};

/// In the order in which they are produced, which `operands` counts in.
std::vector<FoundTensor> findGraphTensors(func::FuncOp function);

/// Labels the arguments that are used and have no label yet. A label outlives
/// the freezing of its input.
void labelArguments(func::FuncOp function);

} // namespace hloc

#endif // HLOC_PASSES_PROBES_GRAPHTENSORS_H
