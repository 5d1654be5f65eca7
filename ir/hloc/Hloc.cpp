// Registers and verifies the hloc dialect.

#include "ir/hloc/Hloc.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/BlockOps.h"
#include "ir/hloc/HandlerOps.h"
#include "ir/hloc/ProbeOps.h"
#include "ir/hloc/ProductOps.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/hloc/SizeOps.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "ir/HlocDialect.cpp.inc"
#include "ir/HlocEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/HlocAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/HlocTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ir/HlocOps.cpp.inc"
#define GET_OP_CLASSES
#include "ir/ProbeOps.cpp.inc"
#define GET_OP_CLASSES
#include "ir/SizeOps.cpp.inc"
#define GET_OP_CLASSES
#include "ir/BlockOps.cpp.inc"

namespace hloc {

void HlocDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ir/HlocAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "ir/HlocTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/HlocOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/ProbeOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/ProductOps.cpp.inc"
      >();
  addOperations<HandlerCallOp, NeedOp>();
  addOperations<
#define GET_OP_LIST
#include "ir/ShardingOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/BlockOps.cpp.inc"
      >();
}

LogicalResult FactorCholeskyOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkSquare(*this, getA())))
    return failure();
  if (!elementOf(getInfo()).isSignlessInteger(32))
    return emitOpError("info must be of i32");
  shapes.emplace_back(shapeOf(getA()));
  shapes.emplace_back(shapeOf(getA()).drop_back(2));
  return success();
}

LogicalResult WindowsOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Window window(getSizes());
  window.strides.assign(getStrides());
  window.dilations.assign(getDilations());
  FailureOr<Shape> shape =
      inferWindowCounts(*this, shapeOf(getOperand()), window);
  if (failed(shape))
    return failure();
  llvm::append_range(*shape, getSizes());
  shapes.push_back(*shape);
  return success();
}

int64_t PackedMatmulOp::getPerWord() {
  return elementOf(getLhs()) == elementOf(getResult())
             ? 1
             : 4 / getElementBytes(elementOf(getLhs()));
}

Shape PackedMatmulOp::getDepthShape() {
  Shape shape(shapeOf(getLhs()).drop_front(2));
  shape.back() = llvm::divideCeilSigned(shape.back(), getPerWord());
  return shape;
}

LogicalResult PackedMatmulOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  Type left = elementOf(getLhs()), sum = elementOf(getResult());
  if (left != sum &&
      !(elementOf(getRhs()).isInteger(32) &&
        (left.isBF16() ? sum.isF32() : left.isInteger(8) && sum.isInteger(32))))
    return emitOpError("needs a left side of its result's type, or one of "
                       "bytes or bf16 beside words");
  if (lhs.size() < 3 || rhs.size() != 4 || rankOf(getResult()) != 3 ||
      lhs[0] != rhs[0] || product(getDepthShape()) != rhs[2] || rhs[3] == 0)
    return emitOpError("needs [batch, m, k...] and [batch, panels, k, width]");
  int64_t columns = shapeOf(getResult())[2];
  if (llvm::divideCeilSigned(columns, rhs[3]) != rhs[1])
    return emitOpError("has the wrong number of panels for its result");
  shapes.push_back({lhs[0], lhs[1], columns});
  return success();
}

LogicalResult TransformOp::verify() {
  auto areMatrices = [&](ValueRange parts, ValueRange others) {
    if (parts.empty() || parts.size() > 2 || rankOf(parts[0]) != 2)
      return false;
    int64_t length = shapeOf(getRoots())[0];
    return (parts.size() == 2 || length % 2 == 0) &&
           parts.front().getType() == parts.back().getType() &&
           shapeOf(parts[0])[0] ==
               (others.size() == 1 ? length / 2 + 1 : length);
  };
  if (rankOf(getRoots()) != 2 || shapeOf(getRoots())[1] != 2 ||
      !areMatrices(getParts(), getResults()) ||
      !areMatrices(getResults(), getParts()) ||
      getParts().size() + getNumResults() < 3 ||
      shapeOf(getParts()[0])[1] != shapeOf(getResult(0))[1])
    return emitOpError("needs matrices with the rows that its roots call for");
  return success();
}

LogicalResult UnpackOp::verify() {
  if (!elementOf(getWords()).isInteger(32) || getBits() > 8 ||
      32 % getBits() != 0 || isComplex(elementOf(getResult())))
    return emitOpError("takes real numbers of up to 8 bits from 32-bit words");
  return success();
}

LogicalResult SortStagesOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (getInputs().empty() || rankOf(getInputs()[0]) != 1 ||
      sizeOf(getStages()) != 2)
    return emitOpError("needs flat inputs and a pair of numbers");
  for (uint64_t piece : {getLength(), getBlock().value_or(1)})
    if (!llvm::isPowerOf2_64(piece) || sizeOf(getInputs()[0]) % piece != 0)
      return emitOpError("needs whole rows and blocks, of a power of two");
  SmallVector<Type> scalars;
  for (Value input : getInputs()) {
    scalars.append(2, typeOf(input).clone(ArrayRef<int64_t>()));
    shapes.emplace_back(shapeOf(input));
  }
  Type answer = RankedTensorType::get({}, IntegerType::get(getContext(), 1));
  if (failed(checkSameShape(*this, "inputs", getInputs())))
    return failure();
  return checkRegion(*this, getComparator(), "comparator", scalars, answer);
}

LogicalResult NeedOp::verify() {
  return checkCount(*this, "sizes", getSizes(), rankOf(getOperand()));
}

LogicalResult LibraryCallOp::verify() {
  std::optional<uint64_t> overwritten = getOverwrites();
  if (overwritten &&
      (*overwritten >= getNumOperands() || getNumResults() == 0 ||
       getOperand(*overwritten).getType() != getResult(0).getType()))
    return emitOpError("must overwrite an operand of the type of result 0");
  return success();
}

} // namespace hloc
