// The specification has four ways to read an op's ids: of replicas, of
// partitions, of replicas with all their partitions, or of both together.

#include "compiler/import/sharding/Groups.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/ImportOps.h"
#include "passes/partition/Collectives.h"

namespace hloc {

bool involvesDevices(Operation *op) {
  return isa<AllGatherOp, AllReduceOp, AllToAllOp, CollectiveBroadcastOp,
             CollectivePermuteOp, CollectiveReduceOp, CrossReplicaSumOp,
             ReduceScatterOp, PartitionIdOp, ReplicaIdOp>(op);
}

namespace {
/// The devices that an op's ids stand for.
struct Ids {
  Ids(Operation *op, Grid grid) : partitions{grid.partitions, 1} {
    auto channel =
        dyn_cast_if_present<OpaqueAttr>(op->getAttr("channel_handle"));
    bool hasChannel = channel && !channel.getAttrData().contains("handle = 0,");
    counted = {grid.replicas, grid.partitions};
    if (!hasChannel)
      apart = partitions;
    else if (op->getAttr("use_global_device_ids"))
      counted = {grid.count(), 1};
    else if (isa<AllToAllOp, CollectiveBroadcastOp, CollectivePermuteOp>(op))
      apart = std::exchange(counted, partitions);
    else
      together = partitions;
  }

  /// The devices of each row of ids. A row may end in -1.
  SmallVector<Shape> expand(ArrayRef<Shape> rows) const {
    SmallVector<Shape> groups;
    for (int64_t copy = 0; copy < apart.size; ++copy)
      for (const Shape &row : rows) {
        Shape &group = groups.emplace_back();
        for (int64_t part = 0; part < together.size; ++part)
          for (int64_t id : row)
            group.push_back(
                id < 0 ? -1 : id * counted.stride + copy * apart.stride + part);
      }
    return groups;
  }

  /// Ids count along the first. A row is a group for each place along the
  /// second, and each has all places along the third.
  Axis counted, apart = {1, 1}, together = {1, 1}, partitions;
};
} // namespace

static GroupsAttr getTable(MLIRContext *context, int64_t size,
                           ArrayRef<int64_t> table) {
  return GroupsAttr::get(context, size, {}, {}, table, 0, 0, 0, 0);
}

/// A ring along one axis takes no room.
static GroupsAttr describeSources(MLIRContext *context,
                                  ArrayRef<int64_t> sources) {
  int64_t count = std::ssize(sources);
  for (int64_t stride = 1; stride < count && sources[0] > 0; ++stride)
    for (int64_t size = 2; count % stride == 0 && sources[0] % stride == 0 &&
                           size * stride <= count;
         ++size) {
      auto isShifted = [&](int64_t device) {
        int64_t place = device / stride % size;
        return sources[device] ==
               device + ((place + sources[0] / stride) % size - place) * stride;
      };
      if (count % (size * stride) == 0 &&
          llvm::all_of(llvm::seq(count), isShifted))
        return Route{.axes = {{size, stride}}, .shift = sources[0] / stride}
            .write(context);
    }
  return getTable(context, count, sources);
}

static GroupsAttr describeGroups(MLIRContext *context, ArrayRef<Shape> groups) {
  std::optional<Axes> axes = findAxes(groups[0]);
  auto isAlike = [&](const Shape &group) {
    return !llvm::is_contained(group, -1) && findAxes(group) == axes &&
           llvm::all_of(*axes, [&](Axis axis) {
             return group[0] / axis.stride % axis.size == 0;
           });
  };
  if (axes && llvm::all_of(groups, isAlike))
    return getGroups(context, *axes);
  Shape table;
  for (const Shape &group : groups)
    table.append(group);
  return getTable(context, std::ssize(groups[0]), table);
}

/// Such a broadcast is a permute.
static bool hasFixedRoot(Operation *op) {
  auto broadcast = dyn_cast<CollectiveBroadcastOp>(op);
  return broadcast && !broadcast.getHasDynamicRoot();
}

static FailureOr<GroupsAttr> readTable(Operation *op,
                                       DenseIntElementsAttr table,
                                       const Ids &ids, int64_t numDevices) {
  bool isPermute = isa<CollectivePermuteOp>(op);
  if (table.size() > 2 * ids.counted.size * ids.counted.size ||
      (!table.empty() && (table.getType().getRank() != 2 ||
                          (isPermute && table.getType().getDimSize(1) != 2))))
    return op->emitOpError("has a malformed table of devices");
  SmallVector<Shape> rows;
  for (auto [i, id] : llvm::enumerate(table)) {
    if (int64_t(i) % table.getType().getDimSize(1) == 0)
      rows.emplace_back();
    rows.back().push_back(id.trySExtValue().value_or(INT64_MAX));
    if (rows.back().back() >= ids.counted.size ||
        rows.back().back() < (isa<AllReduceOp>(op) ? -1 : 0))
      return op->emitOpError("names device ")
             << rows.back().back() << ", but there are " << ids.counted.size;
  }
  if (rows.empty() && !isPermute)
    rows.push_back(dimRange(0, ids.counted.size));

  SmallVector<Shape> groups = ids.expand(rows);
  Shape sources(numDevices, -1);
  for (const Shape &group : groups)
    for (int64_t device : ArrayRef(group).drop_front(isPermute))
      if (device >= 0 &&
          std::exchange(sources[device], std::max<int64_t>(group[0], 0)) >= 0)
        return op->emitOpError("names a device twice");
  bool isWhole = !llvm::is_contained(sources, -1);
  if (isPermute || hasFixedRoot(op))
    return describeSources(op->getContext(), sources);
  if (!isWhole)
    return op->emitOpError("leaves out some of the ")
           << numDevices << " devices";
  return describeGroups(op->getContext(), groups);
}

static FailureOr<GroupsAttr> findGroups(Operation *op, Grid grid,
                                        const Meshes &meshes) {
  Ids ids(op, grid);
  Attribute given = op->getAttr(
      isa<CollectivePermuteOp>(op) ? "source_target_pairs" : "replica_groups");
  if (auto table = dyn_cast<DenseIntElementsAttr>(given))
    return readTable(op, table, ids, grid.count());
  auto text = dyn_cast<OpaqueAttr>(given);
  std::optional<Axes> axes;
  if (text && !text.getAttrData().starts_with("["))
    axes = parseGroupAxes(text.getAttrData(), meshes);
  else if (auto iota =
               text ? parseIotaGroups(text.getAttrData()) : std::nullopt)
    axes = iota->first;
  if (!axes || llvm::any_of(*axes, [&](Axis axis) {
        return ids.counted.size % (axis.size * axis.stride) != 0;
      }))
    return op->emitOpError("has groups that do not fit the ")
           << ids.counted.size << " devices of its module";
  for (Axis &axis : *axes)
    axis.stride *= ids.counted.stride;
  return hasFixedRoot(op)
             ? Route{*axes, {}}.write(op->getContext())
             : getGroups(op->getContext(), concat(ids.together, *axes));
}

LogicalResult readGroups(Operation *op, Grid grid, const Meshes &meshes) {
  OpBuilder builder(op);
  if (isa<PartitionIdOp, ReplicaIdOp>(op)) {
    HloBuilder b(builder, op->getLoc());
    Axis axis = isa<ReplicaIdOp>(op) ? Axis{grid.replicas, grid.partitions}
                                     : Axis{grid.partitions, 1};
    op->replaceAllUsesWith(
        ValueRange{b.convert(getPlace(b, axis), elementOf(op->getResult(0)))});
    op->erase();
    return success();
  }
  FailureOr<GroupsAttr> groups = findGroups(op, grid, meshes);
  if (failed(groups))
    return failure();
  op->setAttr(kGroupsAttr, *groups);
  op->setAttr(kGroupSizeAttr, builder.getI64IntegerAttr(groups->getSize()));
  return success();
}

} // namespace hloc
