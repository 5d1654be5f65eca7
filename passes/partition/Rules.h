// How the dimensions of an op's tensors are related, which is all that
// propagating and choosing shardings need to know of it.
//
// A rule is an einsum: a matrix product is (i, k), (k, j) -> (i, j), and a
// reshape of [12] to [4, 3] is (ij) -> (i, j). To split an op is to give axes
// of devices to some of those factors.

#ifndef HLOC_PASSES_PARTITION_RULES_H
#define HLOC_PASSES_PARTITION_RULES_H

#include "ir/hloc/ShardingOps.h"

namespace hloc::partition {

struct Factor {
  enum Role {
    /// Its parts are independent.
    Free,
    /// Each device gets a partial result.
    Summed,
    /// A part of the result needs elements of other parts of the operands.
    Shifted,
    /// Always has its `axes`.
    Manual,
    /// Cannot be split.
    Whole
  };

  /// The longest of its dimensions.
  int64_t size;
  Role role = Free;
  /// Whether it may have no padding.
  bool mustDivide = false;
  Axes axes;
};

/// An operand or a result.
struct Port {
  Value value;
  /// The factors of each dimension, the highest first. One with none is whole.
  SmallVector<SmallVector<unsigned, 1>, 4> dims;
};

/// The axes of each factor.
using Split = SmallVector<Axes, 4>;

struct Rule {
  /// Lower ones propagate first.
  enum Priority { kSameElements, kComputes, kRepeats, kRealigns };

  ArrayRef<Port> getOperands() const {
    return ArrayRef(ports).take_front(numOperands);
  }
  ArrayRef<Port> getResults() const {
    return ArrayRef(ports).drop_front(numOperands);
  }
  /// What `sharding` says of the port's factors.
  Split project(const Port &port, const Sharding &sharding) const;
  /// As much of `split` as the port can have.
  Sharding apply(const Port &port, const Split &split) const;
  /// The longest beginning of `axes` that the factor can take.
  Axes fit(unsigned factor, ArrayRef<Axis> axes, ArrayRef<Axis> taken) const;

  SmallVector<Factor, 4> factors;
  SmallVector<Port, 3> ports;
  size_t numOperands = 0;
  Priority priority = kComputes;
  /// Whether partial results must be combined in the order of their shards.
  bool isOrdered = false;
};

/// That both have the same elements.
Rule getIdentityRule(Value from, Value to);
/// Those by which `op`, which is no control flow, can be split. `mesh` has the
/// axes that all others are refined by.
SmallVector<Rule, 1> getRules(Operation *op, ArrayRef<Axis> mesh);

/// The runs of dimensions of a reshape that hold the same elements: the
/// operand's and the result's. Dimensions of size 1 are left out.
SmallVector<std::pair<Shape, Shape>> findReshapeGroups(ReshapeOp op);

/// Whether the kernel is cut along that spatial dimension, and not the result.
bool sumsOverWindow(ConvolutionOp op, size_t spatial);

/// The slice that operand `number` is, if it cuts only where they are joined.
SliceOp getJoinedSlice(ConcatenateOp op, size_t number);
/// Whether it is a running total along one dimension, from either end.
bool isCumulative(Operation *op);

} // namespace hloc::partition

#endif // HLOC_PASSES_PARTITION_RULES_H
