// Removes ops that give or take tensors with no elements, so that no later
// stage has to think of them.

#include "ir/stablehlo/Constants.h"
#include "passes/common/Rewriting.h"
#include "passes/simplify/Patterns.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

static bool isEmpty(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && llvm::is_contained(type.getShape(), 0);
}

/// Each scalar, as the result of `op` in its position.
static Replacement fillResults(HloBuilder &b, Operation *op,
                               ValueRange scalars) {
  Replacement filled;
  for (auto [scalar, result] : llvm::zip(scalars, op->getResults()))
    filled.push_back(
        b.broadcast(b.convert(scalar, elementOf(result)), shapeOf(result), {}));
  return filled;
}

static Replacement replaceGather(HloBuilder &b, GatherOp op) {
  // With empty indices and a result, the starts have no component to read.
  return isEmpty(op.getOperand()) ? Replacement{b.splatLike(op, 0)}
                                  : Replacement();
}

static Replacement replaceScatter(HloBuilder &b, ScatterOp op) {
  Replacement inputs;
  if (isEmpty(op.getUpdates()[0]))
    for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults()))
      inputs.push_back(b.convert(input, elementOf(result)));
  return inputs;
}

/// For an op that has an empty operand, and results that are not.
static Replacement replaceConsumer(HloBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case<ReduceOp, ReduceWindowOp>([&](auto reduce) {
        return fillResults(b, op, reduce.getInitValues());
      })
      .Case(
          [&](PadOp pad) { return fillResults(b, op, pad.getPaddingValue()); })
      .Case([&](SelectAndScatterOp scatter) {
        return fillResults(b, op, scatter.getInitValue());
      })
      .Case<DotGeneralOp, ConvolutionOp>(
          [&](auto product) { return Replacement{b.splatLike(product, 0)}; })
      .Case([&](FactorCholeskyOp cholesky) {
        return Replacement{cholesky.getA(), b.splatLike(cholesky.getInfo(), 0)};
      })
      .Case([](DynamicUpdateSliceOp update) {
        return Replacement{update.getOperand()};
      })
      .Case([&](GatherOp gather) { return replaceGather(b, gather); })
      .Case([&](ScatterOp scatter) { return replaceScatter(b, scatter); })
      .Default(Replacement());
}

namespace {
struct RemoveEmpty : OpInterfaceRewritePattern<InferShapes> {
  // Before every other pattern, so that none of them meets an empty result.
  explicit RemoveEmpty(MLIRContext *context)
      : OpInterfaceRewritePattern(context, /*benefit=*/10) {}

  LogicalResult matchAndRewrite(InferShapes op,
                                PatternRewriter &rewriter) const override {
    HloBuilder b(rewriter, op->getLoc());
    Operation *previous = op->getPrevNode();
    Replacement values;
    if (llvm::all_of(op->getResults(), isEmpty)) {
      for (Value result : op->getResults())
        values.push_back(b.constant(createConstant(typeOf(result), {})));
    } else if (llvm::any_of(op->getOperands(), isEmpty)) {
      values = replaceConsumer(b, op);
    }
    if (values.empty())
      return rewriter.notifyMatchFailure(op, "has elements to compute");
    shareDevice(op, previous);
    rewriter.replaceOp(op, values);
    return success();
  }
};
} // namespace

void populateEmptyTensorPatterns(RewritePatternSet &patterns) {
  patterns.add<RemoveEmpty>(patterns.getContext());
}

} // namespace hloc
