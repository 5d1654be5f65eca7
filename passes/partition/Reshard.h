// Takes a tensor from one sharding to another, moving little.

#ifndef HLOC_PASSES_PARTITION_RESHARD_H
#define HLOC_PASSES_PARTITION_RESHARD_H

#include "passes/partition/Collectives.h"

namespace hloc {

/// Whether the shards along `axes` are each made of whole ones along `axes` and
/// then `more`. Padding can put their borders elsewhere.
bool isNested(int64_t size, ArrayRef<Axis> axes, ArrayRef<Axis> more);

int64_t getShardBytes(RankedTensorType whole, const Sharding &sharding);

/// All axes must be refined alike.
class Reshard {
public:
  Reshard(RankedTensorType whole, const Sharding &from, Sharding to);

  /// That a device receives.
  double getBytes() const { return bytes; }
  Value build(HloBuilder &b, Value shard) const;

private:
  /// `axes` leave the end of dimension `from` and join that of `to`. Without
  /// the first it is a slice, without the second a gather, and without both a
  /// permute.
  struct Step {
    Sharding before, after;
    Axes axes;
    int64_t from = -1, to = -1;
  };

  void move(ArrayRef<Axis> axes, int64_t from, int64_t to);
  void permuteTo(const Sharding &after);
  /// Whether only the first of the shards that a gather joins has anything.
  bool isBroadcast(const Step &step) const;
  size_t countExcess(size_t dim) const;
  /// What `dim` lacks, if it has nothing else.
  ArrayRef<Axis> getMissing(size_t dim) const;
  bool canDrop(size_t dim, size_t count) const;
  bool slice();
  bool exchange();
  bool sliceAndPermute();
  bool permuteForGather();
  void gather();

  RankedTensorType whole;
  Sharding now, goal;
  SmallVector<Step, 2> steps;
  double bytes = 0;
};

} // namespace hloc

#endif // HLOC_PASSES_PARTITION_RESHARD_H
