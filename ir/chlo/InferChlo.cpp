// Shape inference and checks for CHLO ops.

#include "ir/base/Dims.h"
#include "ir/chlo/Chlo.h"
#include "ir/stablehlo/Checks.h"

namespace hloc::chlo {

static int64_t getHighestRank(Operation *op) {
  int64_t rank = 0;
  for (Value operand : op->getOperands())
    rank = std::max(rank, rankOf(operand));
  return rank;
}

Shape getBroadcastDims(Operation *op, Value operand) {
  int64_t rank = getHighestRank(op);
  auto given = op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions");
  if (given && rankOf(operand) < rank)
    return Shape(given.asArrayRef());
  return dimRange(rank - rankOf(operand), rank);
}

LogicalResult inferBroadcastShape(Operation *op,
                                  SmallVectorImpl<Shape> &shapes) {
  Shape &shape = shapes.emplace_back(getHighestRank(op), 1);
  for (Value operand : op->getOperands()) {
    Shape dims = getBroadcastDims(op, operand);
    if (failed(checkCount(op, "broadcast_dimensions", dims, rankOf(operand))) ||
        failed(checkDims(op, "broadcast_dimensions", dims, shape.size())))
      return failure();
    for (auto [size, dim] : llvm::zip(shapeOf(operand), dims)) {
      if (shape[dim] == 1)
        shape[dim] = size;
      if (size != 1 && size != shape[dim])
        return op->emitOpError("cannot broadcast size ")
               << size << " to " << shape[dim];
    }
  }
  return success();
}

LogicalResult TopKOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Shape shape(shapeOf(getOperand()));
  if (shape.empty() || getK() > uint64_t(shape.back()))
    return emitOpError("cannot take the top ")
           << int64_t(getK()) << " of " << getOperand().getType();
  shape.back() = getK();
  shapes.append(2, shape);
  return success();
}

Shape getGroupedDims(RaggedDotOp op) {
  RaggedDotDimensionsAttr dims = op.getRaggedDotDimensionNumbers();
  ArrayRef<int64_t> batch = dims.getLhsBatchingDimensions(),
                    contracting = dims.getLhsContractingDimensions();
  int64_t ragged = dims.getLhsRaggedDimensions()[0];
  Shape order = llvm::is_contained(contracting, ragged)
                    ? join(batch, contracting)
                    : join(batch, otherDims(rankOf(op.getLhs()),
                                            join(batch, contracting)));
  order.erase(llvm::find(order, ragged), order.end());
  return order;
}

LogicalResult RaggedDotOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  RaggedDotDimensionsAttr dims = getRaggedDotDimensionNumbers();
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs()),
                    sizes = shapeOf(getGroupSizes()),
                    batch = dims.getLhsBatchingDimensions(),
                    ragged = dims.getLhsRaggedDimensions(),
                    group = dims.getRhsGroupDimensions();
  Shape lhsPaired = join(batch, dims.getLhsContractingDimensions()),
        rhsPaired = join(dims.getRhsBatchingDimensions(),
                         dims.getRhsContractingDimensions()),
        rhsUsed = join(rhsPaired, group);
  if (failed(checkDims(*this, "the left dimensions", lhsPaired, lhs.size())) ||
      failed(checkDims(*this, "the right dimensions", rhsUsed, rhs.size())) ||
      failed(checkCount(*this, "ragged dimension", ragged, 1)) ||
      failed(checkDims(*this, "the ragged dimension", ragged, lhs.size())) ||
      failed(checkCount(*this, "right batching dimensions",
                        dims.getRhsBatchingDimensions(), batch.size())) ||
      failed(checkCount(*this, "group dimensions", group,
                        !llvm::is_contained(lhsPaired, ragged[0]))))
    return failure();
  if (pick(lhs, lhsPaired) != pick(rhs, rhsPaired))
    return emitOpError("cannot pair the sizes ")
           << toString(pick(lhs, lhsPaired)) << " and "
           << toString(pick(rhs, rhsPaired));
  Shape leading = pick(lhs, getGroupedDims(*this));
  if (sizes.empty() ||
      (sizes.size() > 1 && sizes.drop_back() != ArrayRef(leading)) ||
      (!group.empty() && rhs[group[0]] != sizes.back()))
    return emitOpError("cannot take group sizes of shape ") << toString(sizes);
  bool keepsGroups =
      llvm::is_contained(dims.getLhsContractingDimensions(), ragged[0]);
  shapes.push_back(join(sizes.take_back(keepsGroups), pick(lhs, batch),
                        pick(lhs, otherDims(lhs.size(), lhsPaired)),
                        pick(rhs, otherDims(rhs.size(), rhsUsed))));
  return success();
}

int64_t ScanOp::getLength() {
  for (Value value : llvm::concat<Value>(getInputs(), getOutputs()))
    if (getDimension() < shapeOf(value).size())
      return shapeOf(value)[getDimension()];
  return int64_t(getScanDimSize().value_or(-1));
}

LogicalResult ScanOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  int64_t dim = getDimension(), length = getLength();
  if (length < 0)
    return emitOpError("has no length along dimension ") << dim;
  SmallVector<Type> arguments, results;
  auto addSteps = [&](ValueRange values, SmallVector<Type> &steps) {
    for (Value value : values) {
      if (failed(checkDims(*this, "dimension", dim, rankOf(value))))
        return failure();
      steps.push_back(RankedTensorType::Builder(typeOf(value)).dropDim(dim));
    }
    llvm::append_range(steps, getInits().getTypes());
    return success();
  };
  if (failed(addSteps(getInputs(), arguments)) ||
      failed(addSteps(getOutputs(), results)) ||
      failed(checkTypes(*this, "its carries", getCarries().getTypes(),
                        getInits().getTypes())) ||
      failed(checkRegion(*this, getBody(), "body", arguments, results)))
    return failure();
  for (Value input : getInputs())
    if (shapeOf(input)[dim] != length)
      return emitOpError("needs inputs of one length");
  for (Value step :
       getBody().front().back().getOperands().drop_back(getInits().size())) {
    Shape &shape = shapes.emplace_back(shapeOf(step));
    shape.insert(shape.begin() + dim, length);
  }
  for (Value init : getInits())
    shapes.emplace_back(shapeOf(init));
  return success();
}

} // namespace hloc::chlo
