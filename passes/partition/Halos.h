// Gives each device the elements of a dimension that its part of a result
// needs, where some are in its neighbours' shards.

#ifndef HLOC_PASSES_PARTITION_HALOS_H
#define HLOC_PASSES_PARTITION_HALOS_H

#include "passes/partition/Collectives.h"

namespace hloc::partition {

/// Device i, of the first `active`, needs `width` elements from step * i +
/// offset on. Only those in [begin, end) exist.
struct Halo {
  /// Of a Shifted factor with `count` shards, in operand `number` of the rule
  /// of `op`. Nothing if devices would need different code.
  static std::optional<Halo> find(Operation *op, size_t number, int64_t dim,
                                  int64_t count);

  /// How many of the dimension's rows a device receives on average, if those
  /// are cut into shards of `shardSize`. Nothing if they come from many
  /// devices.
  std::optional<double> countRows(int64_t shardSize) const;
  /// `dim` of `source` is a shard along `axes` if `isSharded`, and else whole.
  /// What does not exist is the scalar `fill`, or anything if that is null.
  Value fetch(HloBuilder &b, Value source, int64_t dim, ArrayRef<Axis> axes,
              bool isSharded, Value fill) const;
  /// Where what is fetched exists.
  Value getMask(HloBuilder &b, ArrayRef<int64_t> shape, int64_t dim,
                ArrayRef<Axis> axes) const;

  int64_t step, offset, width, begin, end;
  int64_t active, count;
  /// The padding that the op then still has.
  int64_t low = 0, high = 0;
  /// Of a reshape, which counts the elements of several dimensions: how many a
  /// row of the first has.
  int64_t unit = 1;
};

} // namespace hloc::partition

#endif // HLOC_PASSES_PARTITION_HALOS_H
