// Shape inference and checks for pointwise ops and sources.

#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Checks.h"

namespace hloc {

static LogicalResult checkPartTypes(Operation *op) {
  Type operand = elementOf(op->getOperand(0));
  Type result = elementOf(op->getResult(0));
  if (isa<AbsOp, RealOp, ImagOp>(op) && getPartType(operand) != result)
    return op->emitOpError("must give elements of ") << getPartType(operand);
  if (isa<ComplexOp>(op) && (getPartType(result) != operand ||
                             elementOf(op->getOperand(1)) != operand))
    return op->emitOpError("needs parts of ") << getPartType(result);
  return success();
}

LogicalResult inferPointwiseShape(Operation *op,
                                  SmallVectorImpl<Shape> &shapes) {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    unsigned number = operand.getOperandNumber();
    bool mayBeScalar =
        (isa<SelectOp>(op) && number == 0) || (isa<ClampOp>(op) && number != 1);
    if (!mayBeScalar || rankOf(operand.get()) != 0)
      operands.push_back(operand.get());
  }
  shapes.emplace_back(shapeOf(operands[0]));
  return success(succeeded(checkSameShape(op, "operands", operands)) &&
                 succeeded(checkPartTypes(op)));
}

LogicalResult CompareOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Type element = elementOf(getLhs());
  ComparisonType type = getCompareType().value_or(ComparisonType::NOTYPE);
  bool fits = type == ComparisonType::NOTYPE ||
              (isFloat(element) && type == ComparisonType::TOTALORDER) ||
              type == (!element.isInteger()  ? ComparisonType::FLOAT
                       : isUnsigned(element) ? ComparisonType::UNSIGNED
                                             : ComparisonType::SIGNED);
  if (!fits)
    return emitOpError("cannot compare ")
           << element << " as " << stringifyComparisonType(type);
  return inferPointwiseShape(*this, shapes);
}

LogicalResult ReducePrecisionOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  return inferPointwiseShape(*this, shapes);
}

LogicalResult BitcastConvertOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Type from = elementOf(getOperand()), to = elementOf(getResult());
  if (isComplex(from) != isComplex(to))
    return emitOpError("cannot convert between real and complex types");
  int64_t fromBits = getBitWidth(from), toBits = getBitWidth(to);
  if (std::max(fromBits, toBits) % std::min(fromBits, toBits) != 0)
    return emitOpError("cannot regroup the bits of ") << from << " as " << to;
  Shape &shape = shapes.emplace_back(shapeOf(getOperand()));
  if (toBits < fromBits)
    shape.push_back(fromBits / toBits);
  if (toBits > fromBits &&
      (shape.empty() || shape.pop_back_val() != toBits / fromBits))
    return emitOpError("needs a last dimension of size ") << toBits / fromBits;
  return success();
}

LogicalResult ConstantOp::verify() {
  if (getValue().getType() != getType())
    return emitOpError("has a value of type ")
           << getValue().getType() << ", but a result of type " << getType();
  return success();
}

LogicalResult IotaOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(shapeOf(getResult()));
  return checkDims(*this, "iota_dimension", int64_t(getIotaDimension()),
                   rankOf(getResult()));
}

} // namespace hloc
