// Sees the operands of a dot_general as batches of matrices.

#ifndef HLOC_PASSES_LAYOUTS_MATRICES_H
#define HLOC_PASSES_LAYOUTS_MATRICES_H

#include "ir/builder/HloBuilder.h"

namespace hloc {

/// One operand, with any transpose that made it looked through.
struct DotOperand {
  DotOperand(Value operand, ArrayRef<int64_t> batchDims,
             ArrayRef<int64_t> contractingDims);

  /// As [batch, free, contracting] or [batch, contracting, free].
  Value asMatrices(HloBuilder &b, bool isContractingLast) const;
  /// The dimension along which elements are closest in memory, under any views;
  /// -1 if there is only one element.
  int64_t getMinorDim() const;
  /// Whether neighbours in memory are summed together, which makes
  /// asMatrices(true) the cheaper form.
  bool isContractingMinor() const;

  Value value;
  /// Dimensions of `value`, in the order that the result needs.
  Shape batch, free, contracting;
};

struct Matrices {
  explicit Matrices(DotGeneralOp op);

  int64_t countProducts() const { return batch * m * n * k; }

  DotOperand lhs, rhs;
  int64_t batch, m, n, k;
};

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_MATRICES_H
