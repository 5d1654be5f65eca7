// The meaning of each op that is neither pointwise nor control flow.

#ifndef HLOC_IR_EVALUATOR_OPS_H
#define HLOC_IR_EVALUATOR_OPS_H

#include "ir/evaluator/Tensor.h"
#include "ir/hloc/Hloc.h"

namespace hloc::reference {

struct Operands {
  const Tensor &operator[](size_t i) const { return *tensors[i]; }

  SmallVector<const Tensor *> tensors;
  /// Runs a region of scalars, converting them to the types that it takes.
  function_ref<Scalars(Region &, const Scalars &)> call;
};

Tensor evaluate(BitcastConvertOp op, const Operands &in);
Tensor evaluate(BroadcastInDimOp op, const Operands &in);
Tensor evaluate(ConcatenateOp op, const Operands &in);
Tensor evaluate(DynamicSliceOp op, const Operands &in);
Tensor evaluate(DynamicUpdateSliceOp op, const Operands &in);
Tensor evaluate(GatherOp op, const Operands &in);
Tensor evaluate(IotaOp op, const Operands &in);
Tensor evaluate(PadOp op, const Operands &in);
Tensor evaluate(ReshapeOp op, const Operands &in);
Tensor evaluate(ReverseOp op, const Operands &in);
Tensors evaluate(ScatterOp op, const Operands &in);
Tensor evaluate(SliceOp op, const Operands &in);
Tensor evaluate(TransposeOp op, const Operands &in);
Tensor evaluate(WindowsOp op, const Operands &in);

Tensors evaluate(ReduceOp op, const Operands &in);
Tensors evaluate(ReduceWindowOp op, const Operands &in);
Tensor evaluate(SelectAndScatterOp op, const Operands &in);
Tensors evaluate(SortOp op, const Operands &in);
Tensor evaluate(DotGeneralOp op, const Operands &in);
Tensor evaluate(ConvolutionOp op, const Operands &in);

Tensors evaluate(FactorCholeskyOp op, const Operands &in);
Tensor evaluate(TriangularSolveOp op, const Operands &in);

/// index[dims[i]] = values[i]
inline void place(Shape &index, ArrayRef<int64_t> dims,
                  ArrayRef<int64_t> values) {
  for (auto [dim, value] : llvm::zip_equal(dims, values))
    index[dim] = value;
}

} // namespace hloc::reference

#endif // HLOC_IR_EVALUATOR_OPS_H
