// Chooses how to split one op: of the ways that its tensors suggest, the one
// that moves the fewest bytes.

#ifndef HLOC_PASSES_PARTITION_CHOICE_H
#define HLOC_PASSES_PARTITION_CHOICE_H

#include "passes/partition/Rules.h"

namespace hloc::partition {

/// What the partitioner knows of the tensors around an op.
struct Surroundings {
  /// How an operand lies now, or how a result had best lie.
  function_ref<Sharding(Value)> get;
  /// The bytes that a device receives to have an operand like that.
  function_ref<double(Value, const Sharding &)> getCost;
  /// Axes that nothing may be cut along.
  Axes manual;
};

/// How partial results are combined.
struct Combination {
  Combination(RankedTensorType whole, const Sharding &partial, Axes summed,
              const Sharding &wanted);

  /// First reduce-scatters, each with its dimension, and then an all-reduce.
  SmallVector<std::pair<Axes, int64_t>, 1> scatters;
  Axes rest;
  Sharding result;
  double bytes = 0;
};

struct Choice {
  static Choice make(Operation *op, ArrayRef<Rule> rules,
                     const Surroundings &surroundings);

  /// The axes along which devices have partial results.
  Axes getSummedAxes() const;
  /// Those of the dimension's factor, if the operand needs a halo there.
  ArrayRef<Axis> getShiftedAxes(size_t operand, size_t dim) const;

  const Rule *rule = nullptr;
  Split split;
  /// For each port. An operand may be whole where its factor is Shifted.
  SmallVector<Sharding, 3> shardings;
  double cost = HUGE_VAL;
  /// Whether it is a product whose two sides are already cut along its sum.
  /// Such a one is taken at any cost: gathering them would repeat the work on
  /// every device.
  bool sumsInPlace = false;
};

} // namespace hloc::partition

#endif // HLOC_PASSES_PARTITION_CHOICE_H
