#include "passes/layouts/Matrices.h"
#include "ir/Dims.h"

namespace hloc {

static int64_t countAlong(Value value, ArrayRef<int64_t> dims) {
  return product(pick(shapeOf(value), dims));
}

DotOperand::DotOperand(Value operand, ArrayRef<int64_t> batchDims,
                       ArrayRef<int64_t> contractingDims)
    : value(operand), batch(batchDims),
      free(otherDims(rankOf(operand), join(batchDims, contractingDims))),
      contracting(contractingDims) {
  if (auto transpose = value.getDefiningOp<TransposeOp>()) {
    value = transpose.getOperand();
    for (Shape *dims : {&batch, &free, &contracting})
      *dims = pick(transpose.getPermutation(), *dims);
  }
}

Value DotOperand::asMatrices(HloBuilder &b, bool isContractingLast) const {
  const Shape &rows = isContractingLast ? free : contracting;
  const Shape &columns = isContractingLast ? contracting : free;
  return b.reshape(b.transpose(value, join(batch, rows, columns)),
                   {countAlong(value, batch), countAlong(value, rows),
                    countAlong(value, columns)});
}

bool DotOperand::isContractingMinor() const {
  for (int64_t dim = rankOf(value) - 1; dim >= 0; --dim)
    if (shapeOf(value)[dim] != 1)
      return llvm::is_contained(contracting, dim);
  return true;
}

Matrices::Matrices(DotGeneralOp op)
    : lhs(op.getLhs(), op.getDotDimensionNumbers().getLhsBatchingDimensions(),
          op.getDotDimensionNumbers().getLhsContractingDimensions()),
      rhs(op.getRhs(), op.getDotDimensionNumbers().getRhsBatchingDimensions(),
          op.getDotDimensionNumbers().getRhsContractingDimensions()),
      batch(countAlong(lhs.value, lhs.batch)),
      m(countAlong(lhs.value, lhs.free)), n(countAlong(rhs.value, rhs.free)),
      k(countAlong(lhs.value, lhs.contracting)) {}

} // namespace hloc
