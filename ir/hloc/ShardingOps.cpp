#include "ir/hloc/ShardingOps.h"
#include "hloc/abi_routines.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

#define GET_OP_CLASSES
#include "ir/ShardingOps.cpp.inc"

namespace hloc {

int64_t countDevices(Operation *function) {
  auto count = function->getAttrOfType<IntegerAttr>(kDevicesAttr);
  return count ? count.getInt() : 1;
}

Shape getParameters(CollectiveOp op) {
  constexpr int64_t kFields = sizeof(hloc_abi_collective) / sizeof(int64_t);
  GroupsAttr groups = op.getGroups();
  hloc_abi_collective fields = {.lists = kFields,
                                .kind = int64_t(op.getKind()),
                                .type = *getAbiType(elementOf(op)),
                                .group_size = groups.getSize(),
                                .num_axes = std::ssize(groups.getAxes()) / 2,
                                .num_from = std::ssize(groups.getFrom()) / 2,
                                .table_size = std::ssize(groups.getTable()),
                                .step = groups.getStep(),
                                .shift = groups.getShift(),
                                .begin = groups.getBegin(),
                                .end = groups.getEnd()};
  return join(llvm::bit_cast<std::array<int64_t, kFields>>(fields),
              groups.getAxes(), groups.getFrom(), groups.getTable());
}

static LogicalResult checkRank(Operation *op, ShardingAttr sharding) {
  if (sharding.getRank() != rankOf(op->getOperand(0)))
    return emitError(op->getLoc())
           << "a sharding of " << sharding.getRank()
           << " dimensions does not fit " << op->getOperand(0).getType();
  return success();
}

LogicalResult ShardOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(shapeOf(getOperand()));
  return checkRank(*this, getSharding());
}

LogicalResult ToLocalOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkRank(*this, getSharding())))
    return failure();
  shapes.push_back(getShardShape(shapeOf(getOperand()), read(getSharding())));
  return success();
}

LogicalResult ToWholeOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkRank(*this, getSharding())))
    return failure();
  Sharding sharding = read(getSharding());
  Shape &shape = shapes.emplace_back(shapeOf(getOperand()));
  // The last shards may have been filled up.
  if (getType().hasStaticShape() && rankOf(*this) == rankOf(getOperand()) &&
      getShardShape(shapeOf(*this), sharding) == shape)
    shape.assign(shapeOf(*this));
  else
    for (auto [size, axes] : llvm::zip(shape, sharding))
      size *= countPlaces(axes);
  return success();
}

LogicalResult CollectiveOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  CollectiveKind kind = getKind();
  Shape &shape = shapes.emplace_back(shapeOf(getOperand()));
  int64_t members = getGroups().getSize();
  if ((kind == CollectiveKind::SumScatter ||
       kind == CollectiveKind::AllToAll) &&
      (shape.empty() || shape[0] != members))
    return emitOpError("needs a piece for each of ") << members << " devices";
  Type element = elementOf(getOperand());
  bool isWord = element.isSignlessInteger(32) || element.isSignlessInteger(64);
  if (kind <= CollectiveKind::SumScatter && !isWord &&
      (kind == CollectiveKind::AllMax || !(element.isF32() || element.isF64())))
    return emitOpError("cannot combine elements of ") << element;
  if (kind == CollectiveKind::SumScatter)
    shape.erase(shape.begin());
  else if (kind == CollectiveKind::AllGather)
    shape.insert(shape.begin(), members);
  return success();
}

} // namespace hloc
