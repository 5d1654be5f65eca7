// The bytes of a #hloc.shards.

#ifndef HLOC_IR_HLOC_SHARDS_H
#define HLOC_IR_HLOC_SHARDS_H

#include "ir/hloc/Sharding.h"

namespace hloc {

/// The shards that `value` is, or is the panels of. Null if all devices have
/// the same.
ShardsAttr getShards(ElementsAttr value);

/// Visits the bytes of each shard in turn, or those of a plain constant once.
void forEachShard(ElementsAttr value, function_ref<void(ArrayRef<char>)> visit);

/// A constant of `type` that is sharded as `like` is, if at all. `bytes` has
/// those of all shards, in that order.
ElementsAttr createLike(ElementsAttr like, RankedTensorType type,
                        std::vector<char> bytes);

} // namespace hloc

#endif // HLOC_IR_HLOC_SHARDS_H
