// The ops and annotations that only a program for several devices has.

#ifndef HLOC_IR_HLOC_SHARDINGOPS_H
#define HLOC_IR_HLOC_SHARDINGOPS_H

#include "ir/hloc/Sharding.h"

#define GET_OP_CLASSES
#include "ir/ShardingOps.h.inc"

namespace hloc {

/// On a function: how many devices run it, if several do.
constexpr StringLiteral kDevicesAttr = "hloc.devices";
/// On an argument or a result: its ShardingAttr.
constexpr StringLiteral kShardingAttr = "hloc.sharding";
/// Beside that, after partitioning: the shape of the whole. The type is a
/// shard's.
constexpr StringLiteral kWholeShapeAttr = "hloc.whole_shape";
/// On the last argument: that it is the value of hloc.device_number.
constexpr StringLiteral kDeviceNumberAttr = "hloc.device_number";
/// On a collective of StableHLO: its GroupsAttr.
constexpr StringLiteral kGroupsAttr = "hloc.groups";

/// 1 unless `function` is sharded.
int64_t countDevices(Operation *function);

/// As a HLOC_ROUTINE_COLLECTIVE has them.
Shape getParameters(CollectiveOp op);

inline bool isCollective(Operation *op) {
  auto call = dyn_cast<LibraryCallOp>(op);
  return call && (call.getRoutine() == Routine::Collective ||
                  call.getRoutine() == Routine::CollectiveWait);
}

} // namespace hloc

#endif // HLOC_IR_HLOC_SHARDINGOPS_H
