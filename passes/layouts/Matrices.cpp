#include "passes/layouts/Matrices.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"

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

int64_t DotOperand::getMinorDim() const {
  IndexContext context;
  Index variables = createIndex(context, shapeOf(value)), index = variables;
  Value source = value;
  for (Operation *view;
       (view = source.getDefiningOp()) && view->hasTrait<View>();
       source = view->getOperand(0))
    index = mapView(context, view, index);
  IndexExpr offset = linearize(context, index, shapeOf(source));

  int64_t minor = -1, least = INT64_MAX;
  for (auto [dim, variable] : llvm::enumerate(variables)) {
    if (variable.isConstant())
      continue;
    // What is repeated or irregular counts as farther apart than all else.
    int64_t stride = std::abs(offset.getStride(variable.getAtom()).value_or(0));
    if (stride = stride ? stride : INT64_MAX; stride <= least) {
      minor = dim;
      least = stride;
    }
  }
  return minor;
}

bool DotOperand::isContractingMinor() const {
  int64_t minor = getMinorDim();
  return minor < 0 || llvm::is_contained(contracting, minor);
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
