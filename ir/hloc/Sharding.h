// How a tensor is cut among devices.
//
// Devices are numbered from 0, and an axis of a mesh is a digit of that number.
// In the mesh x=2, y=4, x is 2:4 and y is 4:1, so device 6 lies at x=1, y=2.
// The halves of y are 2:2 and 2:1. So meshes need no names, and nothing here
// grows with the number of devices.

#ifndef HLOC_IR_HLOC_SHARDING_H
#define HLOC_IR_HLOC_SHARDING_H

#include "ir/hloc/Hloc.h"

namespace hloc {

struct Axis {
  bool operator==(const Axis &) const = default;
  /// Whether a device's place along one says something of the other.
  bool overlaps(Axis other) const {
    return stride % (other.stride * other.size) != 0 &&
           other.stride % (stride * size) != 0;
  }

  int64_t size, stride;
};

/// The digits of an index, the highest first.
using Axes = SmallVector<Axis, 3>;
/// For each dimension. All shards have one size, so the last may end in
/// padding, which holds anything.
using Sharding = SmallVector<Axes, 3>;

int64_t countPlaces(ArrayRef<Axis> axes);
bool overlaps(ArrayRef<Axis> axes, ArrayRef<Axis> others);
bool startsWith(ArrayRef<Axis> axes, ArrayRef<Axis> prefix);
/// Those of `axes` that overlap none of `others`.
Axes without(ArrayRef<Axis> axes, ArrayRef<Axis> others);
Axes concat(ArrayRef<Axis> first, ArrayRef<Axis> second);
/// Those of all dimensions.
Axes listAxes(ArrayRef<Axes> sharding);

/// The same index in as few digits as it can have.
Axes coarsen(ArrayRef<Axis> axes);
/// The same index in digits of prime size, which end where those of `others`
/// do.
Axes refine(ArrayRef<Axis> axes, ArrayRef<Axis> others);

inline int64_t getShardSize(int64_t size, ArrayRef<Axis> axes) {
  return llvm::divideCeilSigned(size, countPlaces(axes));
}
Shape getShardShape(ArrayRef<int64_t> shape, const Sharding &sharding);

/// From and to pairs of a size and a stride.
Axes readAxes(ArrayRef<int64_t> pairs);
Shape writeAxes(ArrayRef<Axis> axes);

Sharding read(ShardingAttr attribute);
ShardingAttr write(MLIRContext *context, const Sharding &sharding,
                   ArrayRef<int64_t> open = {});

GroupsAttr getGroups(MLIRContext *context, ArrayRef<Axis> axes);

/// Which member of its group along `axes` each device receives from; see
/// hloc_abi_collective.
struct Route {
  GroupsAttr write(MLIRContext *context) const;

  Axes axes, from = axes;
  int64_t step = 1, shift = 0, begin = 0, end = countPlaces(from);
};

} // namespace hloc

#endif // HLOC_IR_HLOC_SHARDING_H
