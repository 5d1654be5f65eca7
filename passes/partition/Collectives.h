// Builds what devices do together from the few collectives that the runtime
// has, and what depends on a device's place.

#ifndef HLOC_PASSES_PARTITION_COLLECTIVES_H
#define HLOC_PASSES_PARTITION_COLLECTIVES_H

#include "ir/hloc/ShardingOps.h"
#include "passes/common/Rewriting.h"

namespace hloc {

/// How the values of two devices combine.
struct Reducer {
  explicit Reducer(Region &body);
  static Reducer sum(MLIRContext *context);

  Region *body = nullptr;
  /// If the body is one such op.
  std::optional<OperationName> monoid;

private:
  Reducer() = default;
};

/// The device's index along `axes`, times `step`, plus `offset`: an i64.
Value getPlace(HloBuilder &b, ArrayRef<Axis> axes, int64_t step = 1,
               int64_t offset = 0);
/// Where `start` plus the index along `dim` lies in [begin, end).
Value isInRange(HloBuilder &b, ArrayRef<int64_t> shape, int64_t dim,
                Value start, int64_t begin, int64_t end);
/// `size` elements along `dim`, from `start` on, which is clamped.
Value sliceAt(HloBuilder &b, Value value, int64_t dim, Value start,
              int64_t size);
/// Cuts or pads the end of `dim`.
Value resize(HloBuilder &b, Value value, int64_t dim, int64_t size);
/// Sets the padding of a shard of `whole` to the scalar `fill`, in `dims`.
Value fillPadding(HloBuilder &b, Value shard, ArrayRef<int64_t> whole,
                  const Sharding &sharding, ArrayRef<int64_t> dims, Value fill);

/// These mean what StableHLO's do.
Value allGather(HloBuilder &b, Value value, GroupsAttr groups, int64_t dim);
Value allToAll(HloBuilder &b, Value value, GroupsAttr groups, int64_t splitDim,
               int64_t concatDim);
Replacement allReduce(HloBuilder &b, ValueRange values, GroupsAttr groups,
                      const Reducer &reducer);
Replacement reduceScatter(HloBuilder &b, ValueRange values, GroupsAttr groups,
                          int64_t dim, const Reducer &reducer);
Value permute(HloBuilder &b, Value value, GroupsAttr route);
/// The value of each member, along a new first dimension.
Value stackAll(HloBuilder &b, Value value, GroupsAttr groups);

/// What a device receives in one run, if a loop with no trip count has one
/// trip.
double countReceivedBytes(Operation *function);
/// Of the loops around `op`, as far as those are counted.
double countTrips(Operation *op);

} // namespace hloc

#endif // HLOC_PASSES_PARTITION_COLLECTIVES_H
