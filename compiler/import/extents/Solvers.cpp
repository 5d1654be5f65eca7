// Factorizations within extents.
//
// A matrix is padded so that the padding is a problem of its own, which is
// solved without a fault and comes last in the results:
//
//   [ A 0 ]      and a matrix of the batch past its extent is all padding
//   [ 0 I ]

#include "compiler/import/extents/Rules.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

namespace hloc {

/// With zeros, but for `diagonal` on the diagonal. That has the shape of the
/// matrices' bounds.
static void padMatrices(Rules &rules, OpOperand &matrices, Value diagonal) {
  HloBuilder &b = rules.b;
  Value value = matrices.get();
  Sizes sizes = rules.extents.get(value);
  ArrayRef<int64_t> shape = shapeOf(value);
  Type index = b.builder.getI32Type();
  Value padding = b.select(b.compare(ComparisonDirection::EQ,
                                     b.iota(shape, index, rankOf(value) - 2),
                                     b.iota(shape, index, rankOf(value) - 1)),
                           diagonal, b.splatLike(value, 0));
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!size.isFixed())
      value = b.select(rules.extents.isBelow(b, shape, int64_t(dim), size),
                       value, padding);
  matrices.set(rules.extents.fit(b, value, sizes));
}

static void padWithIdentity(Rules &rules, OpOperand &matrices) {
  padMatrices(rules, matrices, rules.b.splatLike(matrices.get(), 1));
}

/// Larger than any eigenvalue of its matrix, but not by much, since errors are
/// relative to the largest.
static Value getLargeDiagonal(Rules &rules, Value matrices) {
  HloBuilder &b = rules.b;
  int64_t rank = rankOf(matrices);
  Type real = getPartType(elementOf(matrices));
  Value zero = b.splat({}, real, 0);
  Value sizes =
      b.create<AbsOp>(typeOf(matrices).clone(real),
                      rules.extents.mask(b, matrices, zero, dimRange(0, rank)));
  // Only one triangle counts, and the other may hold anything.
  sizes = b.select(
      b.create<IsFiniteOp>(typeOf(sizes).clone(b.builder.getI1Type()), sizes),
      sizes, b.splatLike(sizes, 0));
  auto largestSum = [&](int64_t along) {
    return b.reduce(MaxOp::getOperationName(),
                    b.reduce(AddOp::getOperationName(), sizes, zero, along),
                    zero, rank - 2);
  };
  Value bound = b.apply<AddOp>({largestSum(rank - 1), largestSum(rank - 2)});
  Value large =
      b.select(b.compare(ComparisonDirection::EQ, bound, b.splatLike(bound, 0)),
               b.splatLike(bound, 1), b.apply<AddOp>({bound, bound}));
  return b.broadcast(b.convert(large, elementOf(matrices)), shapeOf(matrices),
                     dimRange(0, rank - 2));
}

static LogicalResult makeSquare(Rules &rules, OpOperand &matrices) {
  int64_t rank = rankOf(matrices.get());
  return rules.unify({&matrices, &matrices}, {rank - 2, rank - 1});
}

LogicalResult Rules::adopt(CholeskyOp op) {
  if (failed(makeSquare(*this, op.getAMutable())))
    return failure();
  padWithIdentity(*this, op.getAMutable());
  extents.set(op, extents.get(op.getA()));
  return success();
}

LogicalResult Rules::adopt(TriangularSolveOp op) {
  OpOperand &a = op.getAMutable(), &rhs = op.getBMutable();
  int64_t rank = rankOf(op), solved = rank - 1 - op.getLeftSide();
  for (int64_t dim = 0; dim < rank; ++dim)
    if (failed(unify({&a, &rhs}, {dim, dim < rank - 2 ? dim : solved})))
      return failure();
  padWithIdentity(*this, a);
  rhs.set(extents.need(b, rhs.get()));
  maskWithZero(rhs, solved);
  extents.set(op, extents.get(op.getB()));
  return success();
}

LogicalResult Rules::adoptSolver(CustomCallOp call) {
  StringRef target = call.getCallTargetName();
  auto is = [&](std::initializer_list<StringRef> names) {
    return llvm::any_of(names,
                        [&](StringRef name) { return target.contains(name); });
  };
  auto operands =
      llvm::make_filter_range(call->getOpOperands(), [&](OpOperand &each) {
        return extents.varies(each.get());
      });
  if (operands.empty())
    return refuse(call, "with sizes that vary");
  OpOperand &first = call->getOpOperand(0);
  int64_t rank = rankOf(first.get());
  if (is({"pivots_to_permutation"})) {
    // A row that is swapped with itself stays.
    Value pivots = first.get();
    for (auto [dim, size] : llvm::enumerate(extents.get(pivots)))
      pivots = b.select(extents.isBelow(b, shapeOf(pivots), int64_t(dim), size),
                        pivots,
                        b.iota(shapeOf(pivots), elementOf(pivots), rank - 1));
    first.set(pivots);
    return success();
  }
  if (rank < 2 || !(target.ends_with("_ffi") || !target.contains('_')))
    return refuse(call, "with sizes that vary");

  Sizes sizes = extents.get(first.get());
  const Size &rows = sizes[rank - 2], &columns = sizes.back();
  bool isFixed = rows.isFixed() && columns.isFixed();
  bool takesZeros =
      is({"geqrf", "Qr", "orgqr", "ungqr", "Householder", "ormqr", "unmqr"}) ||
      (is({"gesvd", "gesdd"}) && rows.min(columns).isFixed());
  // In a tall matrix, the padding's pivots would swap rows that count.
  bool takesIdentity = isFixed || is({"potrf", "trsm"}) ||
                       (is({"getrf", "LuDecomposition"}) &&
                        (columns - rows).getRange().min >= 0);
  for (OpOperand &operand : operands)
    maskWithZero(operand, dimRange(0, rankOf(operand.get())));
  if (is({"gtsv"}))
    mask(call->getOpOperand(1), b.splat({}, elementOf(first.get()), 1),
         dimRange(0, rank));
  else if (takesIdentity && !takesZeros)
    padWithIdentity(*this, first);
  else if (is({"syevd", "heevd"}))
    padMatrices(*this, first, getLargeDiagonal(*this, first.get()));
  else if (!takesZeros)
    return refuse(call, "for matrices of this shape, whose order varies");
  return success();
}

} // namespace hloc
