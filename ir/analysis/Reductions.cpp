#include "ir/analysis/Reductions.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"

namespace hloc {

/// Whether `op` is a monoid of exactly `a` and `b`.
static bool isMonoidOf(Operation *op, Value a, Value b) {
  if (!isa_and_present<AddOp, MulOp, MaxOp, MinOp, AndOp, OrOp, XorOp>(op))
    return false;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  return (lhs == a && rhs == b) || (lhs == b && rhs == a);
}

Operation *getMonoidOp(Region &body) {
  if (body.getNumArguments() != 2)
    return nullptr;
  Operation *op = body.front().back().getOperand(0).getDefiningOp();
  return isMonoidOf(op, body.getArgument(0), body.getArgument(1)) ? op
                                                                  : nullptr;
}

DenseElementsAttr getIdentity(Operation *monoid) {
  RankedTensorType type = typeOf(monoid->getResult(0));
  Type element = type.getElementType();
  if (element.isInteger()) {
    unsigned width = element.getIntOrFloatBitWidth();
    APInt value(width, isa<MulOp>(monoid) ? 1 : 0);
    if (isa<AndOp>(monoid) || (isa<MinOp>(monoid) && isUnsigned(element)))
      value.setAllBits();
    else if (isa<MinOp>(monoid))
      value = APInt::getSignedMaxValue(width);
    else if (isa<MaxOp>(monoid) && !isUnsigned(element))
      value = APInt::getSignedMinValue(width);
    return createIntegerSplat(type, value);
  }
  if (auto complex = dyn_cast<ComplexType>(element);
      complex && isa<AddOp>(monoid)) {
    auto part = cast<FloatType>(complex.getElementType());
    APFloat zero =
        APFloat::getZero(part.getFloatSemantics(), /*Negative=*/true);
    return DenseElementsAttr::get(type, std::complex(zero, zero));
  }
  // The narrowest floats may lack an infinity or a zero.
  if (!isFloat(element) || getBitWidth(element) < 16)
    return {};
  return createSplat(type, isa<AddOp>(monoid)   ? -0.0
                           : isa<MulOp>(monoid) ? 1.0
                           : isa<MinOp>(monoid) ? HUGE_VAL
                                                : -HUGE_VAL);
}

bool isReorderable(ReduceOp op) {
  Block &body = op.getBody().front();
  size_t count = op.getInputs().size();
  return llvm::all_of(llvm::seq(count), [&](size_t i) {
    Operation *combine = body.back().getOperand(i).getDefiningOp();
    return isMonoidOf(combine, body.getArgument(i),
                      body.getArgument(count + i)) &&
           (getIdentity(combine) || isa<MaxOp, MinOp>(combine));
  });
}

bool isFold(ReduceOp op) {
  Region &body = op.getBody();
  size_t count = op.getNumResults();
  return llvm::any_of(llvm::seq(count), [&](size_t i) {
    return body.getArgument(i).use_empty() &&
           !llvm::all_of(body.getArgument(count + i).getUsers(),
                         llvm::IsaPred<ReturnOp>);
  });
}

bool isShareable(ReduceOp op) {
  return isReorderable(op) || (getDeviceModel(op).hasBlocks && !isFold(op) &&
                               product(getReducedShape(op)) > kOrderedChunk);
}

DenseElementsAttr getNeutral(ReduceOp op, size_t input) {
  Block &body = op.getBody().front();
  Operation *combine = body.back().getOperand(input).getDefiningOp();
  bool isMonoid = isMonoidOf(combine, body.getArgument(input),
                             body.getArgument(op.getNumResults() + input));
  return isMonoid ? getIdentity(combine) : DenseElementsAttr();
}

bool isRowReduction(ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  int64_t neighbours = 1;
  for (int64_t dim = shape.size() - 1; dim >= 0; --dim) {
    if (shape[dim] != 1 && !llvm::is_contained(op.getDimensions(), dim))
      break;
    neighbours *= shape[dim];
  }
  return neighbours > kMaxInlineReduction && isShareable(op);
}

} // namespace hloc
