// Computes at compile time what depends only on constants, where that is quick
// and makes the artifact no larger.

#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/evaluator/Evaluator.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/Thresholds.h"
#include "passes/narrowing/Rounding.h"
#include "passes/simplify/Patterns.h"

namespace hloc {

/// Whether the evaluator is quick at `op`, and gives the bits that a kernel
/// would. It does not for math functions, which kernels approximate.
static bool foldsExactly(Operation *op) {
  if (op->hasTrait<Expensive>())
    return isa<DivOp, RemOp, SqrtOp, PowOp>(op) &&
           (elementOf(op->getResult(0)).isInteger() ||
            (isFloat(elementOf(op->getResult(0))) && !isa<PowOp>(op)));
  return op->hasTrait<Pointwise>() || op->hasTrait<View>() ||
         isa<BitcastConvertOp, ConcatenateOp, DynamicSliceOp,
             DynamicUpdateSliceOp, GatherOp, PadOp, ReduceOp>(op);
}

/// A pointwise op of splats, at any size.
static DenseElementsAttr foldSplats(Operation *op,
                                    ArrayRef<DenseElementsAttr> operands) {
  Operation *scalarOp = op->cloneWithoutRegions();
  RankedTensorType type = typeOf(op->getResult(0));
  scalarOp->getResult(0).setType(type.clone(ArrayRef<int64_t>()));
  auto results = evaluate(
      scalarOp, llvm::map_to_vector(operands, [](DenseElementsAttr splat) {
        return splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>()));
      }));
  scalarOp->erase();
  return succeeded(results) ? results->front().resizeSplat(type) : nullptr;
}

static DenseElementsAttr fold(Operation *op,
                              MutableArrayRef<DenseElementsAttr> operands) {
  Value result = op->getResult(0);
  if (llvm::all_of(operands, llvm::IsaPred<SplatElementsAttr>)) {
    if (op->hasTrait<View>())
      return operands[0].resizeSplat(typeOf(result));
    if (op->hasTrait<Pointwise>())
      return foldSplats(op, operands);
  }
  int64_t stored = 0, read = 0;
  for (DenseElementsAttr operand : operands) {
    stored += operand.isSplat() ? 1 : operand.size();
    read = std::max(read, operand.size());
  }
  if (std::max(read, sizeOf(result)) > kMaxEvaluatedElements ||
      sizeOf(result) > std::max(stored, kMaxGrownElements))
    return {};
  auto results = evaluate(op, operands);
  return succeeded(results) ? results->front() : nullptr;
}

/// A large weight that is only used in a narrower type is stored in that.
static Value narrowConstant(HloBuilder &b, ConvertOp op) {
  Value wide = op.getOperand();
  ElementsAttr weight = getConstant(wide);
  Type from = elementOf(wide), to = elementOf(op);
  if (!weight || getSplat(wide) || isa<PanelsAttr, ShardsAttr>(weight) ||
      sizeOf(op) <= kMaxEvaluatedElements || !wide.hasOneUse())
    return {};
  std::vector<char> storage;
  if (from.isF32() && (to.isBF16() || to.isF16())) {
    Floats numbers = {getBytes(weight, storage)->data(), sizeOf(op), HLOC_F32};
    if (!findObstacle(numbers, *getAbiType(to)).empty())
      return {};
    return b.constant(
        createConstant(typeOf(op), roundToHalves(numbers, to.isF16())));
  }
  if (!from.isInteger() || !to.isInteger() || isBool(to) ||
      getElementBytes(to) >= getElementBytes(from))
    return {};
  ArrayRef<char> source = *getBytes(weight, storage);
  int64_t kept = getElementBytes(to), step = getElementBytes(from);
  std::vector<char> bytes(sizeOf(op) * kept);
  for (int64_t i = 0; i < std::ssize(bytes); i += kept)
    std::copy_n(&source[i / kept * step], kept, &bytes[i]);
  return b.constant(createConstant(typeOf(op), std::move(bytes)));
}

namespace {
struct FoldConstants : OpInterfaceRewritePattern<InferShapes> {
  using Base::Base;

  LogicalResult matchAndRewrite(InferShapes op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() != 1 || !foldsExactly(op))
      return rewriter.notifyMatchFailure(op, "is left to its kernel");
    SmallVector<DenseElementsAttr> operands;
    for (Value operand : op->getOperands())
      if (!operands.emplace_back(
              dyn_cast_if_present<DenseElementsAttr>(getConstant(operand))))
        return rewriter.notifyMatchFailure(op, "an operand is not constant");
    DenseElementsAttr value = fold(op, operands);
    if (!value)
      return rewriter.notifyMatchFailure(op, "is too large");
    rewriter.replaceOpWithNewOp<ConstantOp>(op, value);
    return success();
  }
};
} // namespace

void populateFoldingPatterns(RewritePatternSet &patterns) {
  patterns.add<FoldConstants>(patterns.getContext());
  addRules(patterns, narrowConstant);
}

} // namespace hloc
