// Ops that take shapes as operands, in terms of those that take attributes.

#include "ir/stablehlo/StaticForms.h"
#include "ir/stablehlo/Checks.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

/// How many leading operands are data. The others are shapes.
static unsigned countDataOperands(Operation *op) {
  return llvm::TypeSwitch<Operation *, unsigned>(op)
      .Case([](DynamicIotaOp) { return 0; })
      .Case<DynamicBroadcastInDimOp, DynamicReshapeOp, RealDynamicSliceOp,
            SetDimensionSizeOp>([](auto) { return 1; })
      .Case<DynamicPadOp, DynamicGatherOp, DynamicConvOp>(
          [](auto) { return 2; })
      .Default(op->getNumOperands());
}

ValueRange getShapeOperands(Operation *op) {
  return op->getOperands().drop_front(countDataOperands(op));
}

/// Empty unless all are constants.
static SmallVector<Shape, 3> getConstantShapes(Operation *op) {
  SmallVector<Shape, 3> lists;
  for (Value operand : getShapeOperands(op)) {
    std::optional<Shape> list = getConstantIntegers(operand);
    if (!list)
      return {};
    lists.push_back(*list);
  }
  return lists;
}

static Operation *createSlice(OpBuilder &b, SetDimensionSizeOp op,
                              int64_t size) {
  Shape limits(shapeOf(op.getOperand()));
  if (op.getDimension() < limits.size())
    limits[op.getDimension()] = size;
  return SliceOp::create(b, op.getLoc(), op.getType(), op.getOperand(),
                         Shape(limits.size(), 0), limits,
                         Shape(limits.size(), 1));
}

static Operation *createConvolution(OpBuilder &b, DynamicConvOp op,
                                    ArrayRef<int64_t> padding) {
  return ConvolutionOp::create(
      b, op.getLoc(), op.getType(), op.getLhs(), op.getRhs(),
      op.getWindowStridesAttr(),
      DenseIntElementsAttr::get(typeOf(op.getPadding()).clone(b.getI64Type()),
                                padding),
      op.getLhsDilationAttr(), op.getRhsDilationAttr(),
      op.getWindowReversalAttr(), op.getDimensionNumbers(),
      op.getFeatureGroupCount(), op.getBatchGroupCount(),
      op.getPrecisionConfigAttr());
}

Operation *createStaticForm(OpBuilder &b, Operation *op) {
  SmallVector<Shape, 3> lists = getConstantShapes(op);
  if (lists.empty())
    return nullptr;
  Location loc = op->getLoc();
  Type type = op->getResult(0).getType();
  Value x = op->getOperand(0);
  return llvm::TypeSwitch<Operation *, Operation *>(op)
      .Case([&](DynamicBroadcastInDimOp op) {
        return BroadcastInDimOp::create(b, loc, type, x,
                                        op.getBroadcastDimensions());
      })
      .Case([&](DynamicIotaOp op) {
        return IotaOp::create(b, loc, type, op.getIotaDimension());
      })
      .Case(
          [&](DynamicReshapeOp) { return ReshapeOp::create(b, loc, type, x); })
      .Case([&](DynamicPadOp op) {
        return PadOp::create(b, loc, type, x, op.getPaddingValue(), lists[0],
                             lists[1], lists[2]);
      })
      .Case([&](RealDynamicSliceOp) {
        return SliceOp::create(b, loc, type, x, lists[0], lists[1], lists[2]);
      })
      .Case([&](DynamicGatherOp op) {
        return GatherOp::create(b, loc, type, x, op.getStartIndices(),
                                op.getDimensionNumbers(), lists[0],
                                op.getIndicesAreSorted());
      })
      .Case(
          [&](DynamicConvOp op) { return createConvolution(b, op, lists[0]); })
      .Case([&](SetDimensionSizeOp op) {
        return createSlice(b, op, lists[0][0]);
      });
}

LogicalResult inferThroughStaticForm(Operation *op,
                                     SmallVectorImpl<Shape> &shapes) {
  Value result = op->getResult(0);
  if (auto set = dyn_cast<SetDimensionSizeOp>(op))
    if (failed(checkDims(op, "dim", int64_t(set.getDimension()),
                         rankOf(set.getOperand()))))
      return failure();
  if (!isa<SetDimensionSizeOp, DynamicConvOp>(op)) {
    int64_t rank =
        rankOf(isa<DynamicGatherOp>(op) ? op->getOperand(0) : result);
    for (Value list : getShapeOperands(op))
      if (typeOf(list).hasStaticShape() && sizeOf(list) != rank)
        return op->emitOpError("needs a number for each of its ")
               << rank << " dimensions, but is given " << sizeOf(list);
  }
  OpBuilder detached(op->getContext());
  OwningOpRef<Operation *> form = createStaticForm(detached, op);
  if (!form) {
    shapes.emplace_back(shapeOf(result));
    return success();
  }
  if (isa<DynamicBroadcastInDimOp, DynamicIotaOp, DynamicReshapeOp>(op)) {
    // Their static forms read the shape from the result's type.
    Shape shape = getConstantShapes(op)[0];
    if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
      return op->emitOpError("cannot give the shape ") << toString(shape);
    form.get()->getResult(0).setType(typeOf(result).clone(shape));
  }
  return cast<InferShapes>(form.get()).inferShapes(shapes);
}

} // namespace hloc
