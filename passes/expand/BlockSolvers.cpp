// Brings the solvers that no library took to the one form that our kernels
// know, and halves large ones until a kernel can hold them:
//
//   [A11    ]   [L11    ] [L11' L21']     L11 = cholesky(A11)
//   [A21 A22] = [L21 L22] [     L22']     L21 = A21 / L11'
//                                         L22 = cholesky(A22 - L21 L21')
//
// Most of the work then falls to matmuls. Runs after library rewriting.

#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/DeviceModel.h"
#include "passes/common/Passes.h"
#include "passes/common/Rewriting.h"

namespace hloc {
#define GEN_PASS_DEF_BLOCKSOLVERSPASS
#include "passes/Passes.h.inc"

namespace {
struct Factor {
  Value lower, info;
};

class Blocker {
public:
  Blocker(HloBuilder &b, Operation *op) : b(b), device(getDeviceModel(op)) {}

  /// Solves lower * x = rhs.
  Value solve(Value lower, Value rhs, bool isUnitDiagonal) {
    int64_t order = shapeOf(lower).back();
    if (order <= device.maxSolveOrder)
      return b.create<TriangularSolveOp>(
          rhs.getType(), lower, rhs, /*left_side=*/true, /*lower=*/true,
          isUnitDiagonal, Transpose::NO_TRANSPOSE);
    int64_t half = getSplit(order);
    Value topLeft = getBlock(lower, half, 0, 0);
    Value top = solve(topLeft, b.slice(rhs, -2, 0, half), isUnitDiagonal);
    Value known = b.matmul(getBlock(lower, half, 1, 0), top);
    Value rest = b.apply<SubOp>({b.slice(rhs, -2, half, order), known});
    Value bottom = solve(getBlock(lower, half, 1, 1), rest, isUnitDiagonal);
    return b.concatenate({top, bottom}, -2);
  }

  Factor factor(Value a, Type infoType) {
    int64_t order = shapeOf(a).back();
    if (order <= device.maxCholeskyOrder) {
      auto op = b.create<FactorCholeskyOp>(a.getType(), infoType, a,
                                           /*lower=*/true);
      return {op.getFactor(), op.getInfo()};
    }
    int64_t half = getSplit(order);
    Factor first = factor(getBlock(a, half, 0, 0), infoType);
    Value belowAdjoint =
        solve(first.lower, adjoint(getBlock(a, half, 1, 0)), false);
    Value below = adjoint(belowAdjoint);
    Value known = b.matmul(below, belowAdjoint);
    Factor second =
        factor(b.apply<SubOp>({getBlock(a, half, 1, 1), known}), infoType);

    Value top =
        b.padEnd(first.lower, b.splat({}, elementOf(a), 0), -1, order - half);
    Value lower =
        b.concatenate({top, b.concatenate({below, second.lower}, -1)}, -2);
    return {lower, joinInfo(first.info, second.info, half)};
  }

private:
  /// About half, and a whole number of vectors.
  static int64_t getSplit(int64_t order) {
    return llvm::alignTo(order / 2, order > 64 ? 16 : 4);
  }

  Value getBlock(Value matrices, int64_t half, int row, int column) {
    int64_t ends[] = {0, half, shapeOf(matrices).back()};
    return b.slice(b.slice(matrices, -2, ends[row], ends[row + 1]), -1,
                   ends[column], ends[column + 1]);
  }

  Value adjoint(Value matrices) {
    return b.conjugate(b.transposeMatrices(matrices));
  }

  /// The first failure of the two halves.
  Value joinInfo(Value first, Value second, int64_t half) {
    Value zero = b.splatLike(first, 0);
    Value shifted = b.apply<AddOp>({second, b.splatLike(second, half)});
    Value late = b.select(b.compare(ComparisonDirection::EQ, second, zero),
                          zero, shifted);
    return b.select(b.compare(ComparisonDirection::EQ, first, zero), late,
                    first);
  }

  HloBuilder &b;
  const DeviceModel &device;
};
} // namespace

static Replacement blockCholesky(HloBuilder &b, FactorCholeskyOp op) {
  // If A = U'U, then A transposed has U transposed as its lower factor.
  auto flip = [&](Value matrices) {
    return op.getLower() ? matrices : b.transposeMatrices(matrices);
  };
  Factor factor =
      Blocker(b, op).factor(flip(op.getA()), op.getInfo().getType());
  return {flip(factor.lower), factor.info};
}

static Replacement blockSolve(HloBuilder &b, TriangularSolveOp op) {
  Type element =
      isNarrowFloat(elementOf(op)) ? b.builder.getF32Type() : elementOf(op);
  Value a = b.convert(op.getA(), element), rhs = b.convert(op.getB(), element);
  if (op.getTransposeA() == Transpose::ADJOINT)
    a = b.conjugate(a);
  // X A = B is A^T X^T = B^T.
  bool isRight = !op.getLeftSide();
  bool transposeA = isRight != (op.getTransposeA() != Transpose::NO_TRANSPOSE);
  if (transposeA)
    a = b.transposeMatrices(a);
  if (isRight)
    rhs = b.transposeMatrices(rhs);
  // An upper triangle is a lower one read backwards.
  int64_t rank = rankOf(a);
  bool isUpper = op.getLower() == transposeA;
  if (isUpper) {
    a = b.reverse(a, {rank - 2, rank - 1});
    rhs = b.reverse(rhs, rank - 2);
  }

  Value x = Blocker(b, op).solve(a, rhs, op.getUnitDiagonal());
  if (isUpper)
    x = b.reverse(x, rank - 2);
  return {b.convert(isRight ? b.transposeMatrices(x) : x, elementOf(op))};
}

namespace {
struct BlockSolvers : impl::BlockSolversPassBase<BlockSolvers> {
  void runOnOperation() override {
    // The code grows with the order.
    constexpr int64_t kMaxOrder = 1 << 16;
    WalkResult walk = getOperation().walk([&](Operation *op) {
      if (!isa<TriangularSolveOp, FactorCholeskyOp>(op) ||
          shapeOf(op->getOperand(0)).back() <= kMaxOrder)
        return WalkResult::advance();
      emitError(op->getLoc())
          << "a generated solver takes matrices up to order " << kMaxOrder
          << "; on a GPU, cuSOLVER takes more";
      return WalkResult::interrupt();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();
    replaceEach<TriangularSolveOp>(getOperation(), blockSolve);
    replaceEach<FactorCholeskyOp>(getOperation(), blockCholesky);
  }
};
} // namespace
} // namespace hloc
