#include "compiler/import/shapes/ScalarOps.h"
#include "ir/stablehlo/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

namespace hloc {

void registerScalarDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, shape::ShapeDialect,
                  tensor::TensorDialect>();
}

bool isScalarDialectOp(Operation *op) {
  return isa_and_present<arith::ArithDialect, shape::ShapeDialect,
                         tensor::TensorDialect>(op->getDialect());
}

void castIndexOperands(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!op->getName().getStringRef().starts_with("stablehlo.") ||
        op->hasTrait<OpTrait::IsTerminator>())
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<RankedTensorType>(operand.get().getType());
      if (!type || !type.getElementType().isIndex())
        continue;
      op->getContext()->loadDialect<arith::ArithDialect>();
      OpBuilder builder(op);
      operand.set(arith::IndexCastOp::create(builder, op->getLoc(),
                                             type.clone(builder.getI64Type()),
                                             operand.get()));
    }
  });
}

void ScalarFolder::define(Value result, Attribute value) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || !isTensorOf(elements.getType(), "bsufc")) {
    known[result] = value;
    return;
  }
  OpBuilder builder(result.getDefiningOp());
  result.replaceAllUsesWith(
      ConstantOp::create(builder, result.getLoc(), elements));
}

static bool isStaticTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape();
}

LogicalResult ScalarFolder::fold(Operation *op) {
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands()) {
    Attribute constant = getConstant(operand);
    operands.push_back(constant ? constant : known.lookup(operand));
  }
  OpBuilder builder(op);
  if (isa<shape::ShapeOfOp>(op) && isStaticTensor(op->getOperand(0))) {
    define(op->getResult(0),
           builder.getIndexTensorAttr(shapeOf(op->getOperand(0))));
    return success();
  }
  if (auto cast = dyn_cast<tensor::CastOp>(op);
      cast && isStaticTensor(cast.getSource())) {
    if (failed(
            verifyCompatibleShape(cast.getSource().getType(), cast.getType())))
      return emitError(op->getLoc())
             << "cannot cast " << cast.getSource().getType() << " to "
             << cast.getType();
    cast.replaceAllUsesWith(cast.getSource());
    return success();
  }
  if (isa<shape::CstrBroadcastableOp>(op) &&
      !llvm::is_contained(operands, nullptr)) {
    // The op that relies on it checks its shapes itself.
    define(op->getResult(0), builder.getBoolAttr(true));
    return success();
  }
  // MLIR's folders expect a constant to have the type of its value.
  for (auto [operand, value] : llvm::zip(op->getOperands(), operands))
    if (auto elements = dyn_cast_if_present<ElementsAttr>(value);
        elements && isa<RankedTensorType>(operand.getType()))
      operand.setType(elements.getType());
  if (isa<arith::IndexCastOp>(op) && isStaticTensor(op->getOperand(0)))
    op->getResult(0).setType(
        typeOf(op->getResult(0)).clone(shapeOf(op->getOperand(0))));

  SmallVector<OpFoldResult> results;
  if (failed(op->fold(operands, results)))
    return success();
  for (auto [result, folded] : llvm::zip(op->getResults(), results))
    if (auto value = dyn_cast<Attribute>(folded))
      define(result, value);
    else
      result.replaceAllUsesWith(cast<Value>(folded));
  return success();
}

void ScalarFolder::eraseUnused(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isScalarDialectOp(op) && op->use_empty() &&
        !op->hasTrait<OpTrait::IsTerminator>())
      op->erase();
  });
}

} // namespace hloc
