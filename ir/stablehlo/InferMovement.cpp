// Shape inference and checks for ops that move data.

#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/SliceIndexing.h"

namespace hloc {

LogicalResult BroadcastInDimOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> from = shapeOf(getOperand()), to = shapeOf(getResult());
  ArrayRef<int64_t> dims = getBroadcastDimensions();
  if (failed(checkCount(*this, "dims", dims, from.size())) ||
      failed(checkDims(*this, "dims", dims, to.size())))
    return failure();
  for (auto [size, dim] : llvm::zip(from, dims))
    if (size != 1 && size != to[dim])
      return emitOpError("cannot broadcast size ") << size << " to " << to[dim];
  shapes.emplace_back(to);
  return success();
}

LogicalResult ReshapeOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (!getType().hasStaticShape() ||
      sizeOf(getResult()) != sizeOf(getOperand()))
    return emitOpError("cannot reshape ")
           << getOperand().getType() << " to " << getType();
  shapes.emplace_back(shapeOf(getResult()));
  return success();
}

LogicalResult TransposeOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  int64_t rank = rankOf(getOperand());
  if (failed(checkCount(*this, "dims", getPermutation(), rank)) ||
      failed(checkDims(*this, "dims", getPermutation(), rank)))
    return failure();
  shapes.push_back(pick(shapeOf(getOperand()), getPermutation()));
  return success();
}

LogicalResult ReverseOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(shapeOf(getOperand()));
  return checkDims(*this, "dims", getDimensions(), rankOf(getOperand()));
}

LogicalResult SliceOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> from = shapeOf(getOperand());
  if (failed(checkCount(*this, "starts", getStartIndices(), from.size())) ||
      failed(checkCount(*this, "limits", getLimitIndices(), from.size())) ||
      failed(checkCount(*this, "strides", getStrides(), from.size())))
    return failure();
  Shape &shape = shapes.emplace_back();
  for (auto [size, start, limit, stride] :
       llvm::zip(from, getStartIndices(), getLimitIndices(), getStrides())) {
    if (start < 0 || limit < start || size < limit || stride < 1)
      return emitOpError("cannot take ")
             << start << ":" << limit << ":" << stride
             << " of a dimension of size " << size;
    shape.push_back(llvm::divideCeilSigned(limit - start, stride));
  }
  return success();
}

LogicalResult PadOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> from = shapeOf(getOperand());
  if (failed(checkScalars(*this, "the padding value", getPaddingValue())) ||
      failed(checkCount(*this, "lows", getEdgePaddingLow(), from.size())) ||
      failed(checkCount(*this, "highs", getEdgePaddingHigh(), from.size())) ||
      failed(checkCount(*this, "interiors", getInteriorPadding(), from.size())))
    return failure();
  Shape &shape = shapes.emplace_back();
  for (auto [size, low, high, interior] :
       llvm::zip(from, getEdgePaddingLow(), getEdgePaddingHigh(),
                 getInteriorPadding())) {
    shape.push_back(getPaddedSize(size, low, high, interior).value_or(-1));
    if (interior < 0 || shape.back() < 0)
      return emitOpError("cannot pad size ")
             << size << " by low " << low << ", high " << high << ", interior "
             << interior;
  }
  return success();
}

LogicalResult ConcatenateOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  int64_t dim = getDimension();
  Shape shape(shapeOf(getInputs()[0]));
  if (failed(checkDims(*this, "dim", dim, shape.size())))
    return failure();
  Shape others = otherDims(shape.size(), dim);
  for (Value input : getInputs().drop_front()) {
    if (rankOf(input) != int64_t(shape.size()) ||
        pick(shapeOf(input), others) != pick(shape, others) ||
        llvm::AddOverflow(shape[dim], shapeOf(input)[dim], shape[dim]))
      return emitOpError("cannot join ")
             << getInputs()[0].getType() << " and " << input.getType()
             << " along dimension " << dim;
  }
  shapes.push_back(shape);
  return success();
}

static LogicalResult checkSliceSizes(Operation *op, ArrayRef<int64_t> sizes,
                                     Value operand) {
  if (llvm::equal(sizes, shapeOf(operand), [](int64_t size, int64_t limit) {
        return 0 <= size && size <= limit;
      }))
    return success();
  return op->emitOpError("has a slice of shape ")
         << toString(sizes) << " that does not fit in " << operand.getType();
}

static LogicalResult checkStartIndices(Operation *op, ValueRange starts,
                                       Value operand) {
  if (int64_t(starts.size()) != rankOf(operand) ||
      !llvm::all_equal(starts.getTypes()))
    return op->emitOpError("needs ")
           << rankOf(operand) << " start indices of one type";
  return checkScalars(op, "start indices", starts);
}

LogicalResult DynamicSliceOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(getSliceSizes());
  return success(
      succeeded(checkStartIndices(*this, getStartIndices(), getOperand())) &&
      succeeded(checkSliceSizes(*this, getSliceSizes(), getOperand())));
}

LogicalResult
DynamicUpdateSliceOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(shapeOf(getOperand()));
  return success(
      succeeded(checkStartIndices(*this, getStartIndices(), getOperand())) &&
      succeeded(checkSliceSizes(*this, shapeOf(getUpdate()), getOperand())));
}

static LogicalResult checkIndexing(Operation *op, const SliceIndexing &dims,
                                   Value operand, Value indices) {
  int64_t rank = rankOf(operand), indicesRank = rankOf(indices);
  if (dims.vectorDim < 0 || dims.vectorDim > indicesRank)
    return op->emitOpError("index_vector_dim must be from 0 to ")
           << indicesRank;
  int64_t components =
      dims.vectorDim < indicesRank ? shapeOf(indices)[dims.vectorDim] : 1;
  int64_t slicesRank =
      dims.window.size() + otherDims(indicesRank, dims.vectorDim).size();
  if (failed(checkCount(op, "indexed dimensions", dims.indexed, components)) ||
      failed(checkCount(op, "window, collapsed and batching dimensions",
                        join(dims.window, dims.collapsed, dims.operandBatch),
                        rank)) ||
      failed(checkDims(op, "window dimensions", dims.window, slicesRank)) ||
      failed(checkDims(op, "collapsed and batching dimensions",
                       join(dims.collapsed, dims.operandBatch), rank)) ||
      failed(checkDims(op, "indexed and batching dimensions",
                       join(dims.indexed, dims.operandBatch), rank)) ||
      failed(checkDims(op, "batching dimensions of the indices",
                       dims.indicesBatch, indicesRank)))
    return failure();
  if (!llvm::is_sorted(dims.window) || !llvm::is_sorted(dims.collapsed) ||
      !llvm::is_sorted(dims.operandBatch))
    return op->emitOpError(
        "window, collapsed and batching dimensions must each be ascending");
  if (llvm::is_contained(dims.indicesBatch, dims.vectorDim) ||
      pick(shapeOf(operand), dims.operandBatch) !=
          pick(shapeOf(indices), dims.indicesBatch))
    return op->emitOpError("has batching dimensions that do not pair up");
  return success();
}

LogicalResult GatherOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  SliceIndexing dims(*this);
  if (failed(checkIndexing(*this, dims, getOperand(), getStartIndices())) ||
      failed(checkSliceSizes(*this, getSliceSizes(), getOperand())))
    return failure();
  for (int64_t dim : join(dims.collapsed, dims.operandBatch))
    if (getSliceSizes()[dim] > 1)
      return emitOpError("cannot collapse dimension ")
             << dim << ", whose slice size is " << getSliceSizes()[dim];

  Shape batch = pick(shapeOf(getStartIndices()), dims.getIndicesDims());
  Shape window = pick(getSliceSizes(), dims.getOperandWindowDims());
  Shape order = join(dims.getPickingDims(), dims.window);
  shapes.push_back(pick(join(batch, window), invertPermutation(order)));
  return success();
}

LogicalResult ScatterOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (getNumOperands() % 2 == 0)
    return emitOpError("needs one update for each input");
  if (failed(checkSameShape(*this, "inputs", getInputs())) ||
      failed(checkSameShape(*this, "updates", getUpdates())))
    return failure();
  SliceIndexing dims(*this);
  Value input = getInputs()[0], update = getUpdates()[0];
  if (failed(checkIndexing(*this, dims, input, getScatterIndices())) ||
      failed(checkCombiner(*this, getUpdateComputation(), getInputs())))
    return failure();
  Shape batch = pick(shapeOf(getScatterIndices()), dims.getIndicesDims());
  if (rankOf(update) != int64_t(batch.size() + dims.window.size()) ||
      pick(shapeOf(update), dims.getPickingDims()) != batch ||
      !llvm::equal(pick(shapeOf(update), dims.window),
                   pick(shapeOf(input), dims.getOperandWindowDims()),
                   std::less_equal<>()))
    return emitOpError("has updates of type ")
           << update.getType() << " that do not fit its indices and inputs";
  for (auto [target, values] : llvm::zip(getInputs(), getUpdates()))
    if (elementOf(target) != elementOf(values))
      return emitOpError("cannot update ")
             << target.getType() << " with " << values.getType();
  shapes.assign(getInputs().size(), Shape(shapeOf(input)));
  return success();
}

} // namespace hloc
