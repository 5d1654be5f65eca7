// Computes at compile time what depends only on constants.

#include "ir/Constants.h"
#include "passes/simplify/Patterns.h"

namespace hloc {

namespace {
/// However it is moved about, a splat stays one.
struct FoldViewOfSplat : OpTraitRewritePattern<View> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    SplatElementsAttr splat = getSplat(op->getOperand(0));
    if (!splat)
      return rewriter.notifyMatchFailure(op, "the operand is not a splat");
    rewriter.replaceOpWithNewOp<ConstantOp>(
        op, splat.resizeSplat(typeOf(op->getResult(0))));
    return success();
  }
};
} // namespace

void populateFoldingPatterns(RewritePatternSet &patterns) {
  patterns.add<FoldViewOfSplat>(patterns.getContext());
}

} // namespace hloc
