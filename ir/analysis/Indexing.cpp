#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

Index createIndex(IndexContext &context, ArrayRef<int64_t> shape) {
  Index index;
  for (int64_t size : shape)
    index.push_back(context.createVariable({0, size - 1}));
  return index;
}

IndexExpr linearize(IndexContext &context, ArrayRef<IndexExpr> index,
                    ArrayRef<int64_t> shape) {
  IndexExpr offset = context.getConstant(0);
  for (auto [position, size] : llvm::zip_equal(index, shape))
    if (size != 1)
      offset = offset * size + position;
  return offset;
}

Index delinearize(IndexExpr offset, ArrayRef<int64_t> shape) {
  // Digit by digit, which is the form that linearize() can undo.
  Index index(shape.size(), offset * 0);
  for (int64_t dim = shape.size() - 1; dim >= 0; --dim) {
    if (shape[dim] == 1)
      continue;
    bool isLeading = product(shape.take_front(dim)) == 1;
    index[dim] = isLeading ? offset : offset.mod(shape[dim]);
    offset = offset.floorDiv(shape[dim]);
  }
  return index;
}

Index reshapeIndex(IndexContext &context, ArrayRef<IndexExpr> index,
                   ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  // Group by group, so that an index out of range disturbs no other group.
  Index result;
  while (!to.empty()) {
    size_t fromCount = 0, toCount = 1;
    int64_t fromSize = 1, toSize = to[0];
    while (fromSize != toSize) {
      if (fromSize < toSize)
        fromSize *= from[fromCount++];
      else
        toSize *= to[toCount++];
    }
    IndexExpr offset = linearize(context, index.take_front(fromCount),
                                 from.take_front(fromCount));
    result.append(delinearize(offset, to.take_front(toCount)));
    index = index.drop_front(fromCount);
    from = from.drop_front(fromCount);
    to = to.drop_front(toCount);
  }
  return result;
}

Index mapView(IndexContext &context, Operation *op, ArrayRef<IndexExpr> index) {
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  Index result(shape.size());
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](BroadcastInDimOp broadcast) {
        result = pick(index, broadcast.getBroadcastDimensions());
      })
      .Case([&](ReshapeOp reshape) {
        result = reshapeIndex(context, index, shapeOf(reshape), shape);
      })
      .Case([&](TransposeOp transpose) {
        result = pick(index, invertPermutation(transpose.getPermutation()));
      })
      .Case([&](ReverseOp reverse) {
        result.assign(index);
        for (int64_t d : reverse.getDimensions())
          result[d] = index[d] * -1 + (shape[d] - 1);
      })
      .Case([&](SliceOp slice) {
        for (size_t d = 0; d < shape.size(); ++d)
          result[d] =
              index[d] * slice.getStrides()[d] + slice.getStartIndices()[d];
      })
      .Case([&](WindowsOp windows) {
        for (size_t d = 0; d < shape.size(); ++d)
          result[d] = index[d] * windows.getStrides()[d] +
                      index[shape.size() + d] * windows.getDilations()[d];
      });
  for (auto [position, size] : llvm::zip(result, shape))
    if (size == 1)
      position = context.getConstant(0);
  return result;
}

Index mapPad(PadOp op, ArrayRef<IndexExpr> index) {
  Index result;
  for (auto [position, size, low, interior] :
       llvm::zip(index, shapeOf(op.getOperand()), op.getEdgePaddingLow(),
                 op.getInteriorPadding()))
    result.push_back(size == 1 ? position * 0
                               : (position - low).floorDiv(interior + 1));
  return result;
}

static Shape getSortedDimensions(ReduceOp op) {
  Shape dims(op.getDimensions());
  llvm::sort(dims);
  return dims;
}

Shape getReducedShape(ReduceOp op) {
  return pick(shapeOf(op.getInputs()[0]), getSortedDimensions(op));
}

Index mapReduce(ReduceOp op, ArrayRef<IndexExpr> index,
                ArrayRef<IndexExpr> reduced) {
  Index result(index);
  for (auto [dim, position] : llvm::zip(getSortedDimensions(op), reduced))
    result.insert(result.begin() + dim, position);
  return result;
}

Index mapSlicesToIndices(IndexContext &context, const SliceIndexing &dims,
                         ArrayRef<IndexExpr> index, int64_t component) {
  Index result = pick(index, dims.getPickingDims());
  if (dims.vectorDim < dims.indicesRank)
    result.insert(result.begin() + dims.vectorDim,
                  context.getConstant(component));
  return result;
}

Index mapSlicesToOperand(IndexContext &context, const SliceIndexing &dims,
                         ArrayRef<IndexExpr> index, ArrayRef<IndexExpr> start) {
  Index result(dims.getOperandRank(), context.getConstant(0));
  for (auto [dim, from] : llvm::zip(dims.getOperandWindowDims(), dims.window))
    result[dim] = index[from];
  Index inIndices = mapSlicesToIndices(context, dims, index, 0);
  for (auto [dim, from] : llvm::zip(dims.operandBatch, dims.indicesBatch))
    result[dim] = inIndices[from];
  for (auto [dim, component] : llvm::zip(dims.indexed, start))
    result[dim] = result[dim] + component;
  return result;
}

SmallVector<Value> getCaptures(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  return llvm::to_vector(captures);
}

bool isElemental(Operation *op) {
  if (auto bitcast = dyn_cast<BitcastConvertOp>(op))
    return rankOf(bitcast.getOperand()) == rankOf(bitcast);
  if (auto constant = dyn_cast<ConstantOp>(op))
    return isa<SplatElementsAttr>(constant.getValue()) && sizeOf(constant) != 0;
  return op->hasTrait<Pointwise>() || op->hasTrait<View>() ||
         isa<IotaOp, PadOp, ConcatenateOp, DynamicSliceOp, GatherOp, ReduceOp>(
             op);
}

static void addConcatenateAccesses(ConcatenateOp op, ArrayRef<IndexExpr> index,
                                   SmallVectorImpl<OperandAccess> &accesses) {
  int64_t dim = op.getDimension(), begin = 0;
  Interval range = index[dim].getRange();
  for (Value input : op.getInputs()) {
    int64_t size = shapeOf(input)[dim], end = begin + size;
    OperandAccess access = {input, Index(index)};
    if (range.isWithin(begin, end)) {
      access.index[dim] = index[dim] - begin;
    } else {
      access.index[dim] = index[dim].getContext().createVariable({0, size - 1});
      access.frequency = double(size) / double(shapeOf(op)[dim]);
      access.isConditional = true;
    }
    if (!range.isOutside(begin, end))
      accesses.push_back(access);
    begin = end;
  }
}

static void addGatherAccesses(IndexContext &context, GatherOp op,
                              ArrayRef<IndexExpr> index,
                              SmallVectorImpl<OperandAccess> &accesses) {
  SliceIndexing dims(op);
  Index start;
  for (auto [component, dim] : llvm::enumerate(dims.indexed)) {
    accesses.push_back({op.getStartIndices(),
                        mapSlicesToIndices(context, dims, index, component)});
    start.push_back(context.createVariable(
        {0, shapeOf(op.getOperand())[dim] - op.getSliceSizes()[dim]}));
  }
  accesses.push_back(
      {op.getOperand(), mapSlicesToOperand(context, dims, index, start)});
}

SmallVector<OperandAccess> getOperandAccesses(IndexContext &context,
                                              Operation *op,
                                              ArrayRef<IndexExpr> index) {
  SmallVector<OperandAccess> accesses;
  auto addScalars = [&](ValueRange scalars) {
    for (Value scalar : scalars)
      accesses.push_back({scalar, {}});
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](PadOp pad) {
        accesses.push_back({pad.getOperand(), mapPad(pad, index)});
        addScalars(pad.getPaddingValue());
      })
      .Case([&](ConcatenateOp concatenate) {
        addConcatenateAccesses(concatenate, index, accesses);
      })
      .Case([&](DynamicSliceOp slice) {
        Index shifted;
        for (auto [position, size, limit] : llvm::zip(
                 index, slice.getSliceSizes(), shapeOf(slice.getOperand())))
          shifted.push_back(position +
                            context.createVariable({0, limit - size}));
        accesses.push_back({slice.getOperand(), shifted});
        addScalars(slice.getStartIndices());
      })
      .Case([&](GatherOp gather) {
        addGatherAccesses(context, gather, index, accesses);
      })
      .Case([&](ReduceOp reduce) {
        Shape reduced = getReducedShape(reduce);
        Index inner = mapReduce(reduce, index, createIndex(context, reduced));
        for (Value input : reduce.getInputs())
          accesses.push_back({input, inner, double(product(reduced))});
        addScalars(reduce.getInitValues());
        addScalars(getCaptures(reduce));
      })
      .Default([&](Operation *) {
        for (Value operand : op->getOperands())
          accesses.push_back({operand, op->hasTrait<View>()
                                           ? mapView(context, op, index)
                                       : rankOf(operand) == 0 ? Index()
                                                              : Index(index)});
      });
  return accesses;
}

} // namespace hloc
