// For each op, which elements of its operands one element of its result needs.
// Fusion predicts with these maps, and code generation follows them.
//
// An index may lie outside its tensor, as it does under a pad. It then stands
// for an arbitrary value, which whoever made the index discards.

#ifndef HLOC_IR_ANALYSIS_INDEXING_H
#define HLOC_IR_ANALYSIS_INDEXING_H

#include "ir/analysis/IndexExpr.h"
#include "ir/hloc/Hloc.h"
#include "ir/stablehlo/SliceIndexing.h"

namespace hloc {

using Index = SmallVector<IndexExpr, 4>;

/// A new variable for each dimension.
Index createIndex(IndexContext &context, ArrayRef<int64_t> shape);

/// The row-major offset, and back.
IndexExpr linearize(IndexContext &context, ArrayRef<IndexExpr> index,
                    ArrayRef<int64_t> shape);
Index delinearize(IndexExpr offset, ArrayRef<int64_t> shape);

/// The index into shape `to` that has the offset of `index` in shape `from`.
Index reshapeIndex(IndexContext &context, ArrayRef<IndexExpr> index,
                   ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// Into the operand of an op with the View trait.
Index mapView(IndexContext &context, Operation *op, ArrayRef<IndexExpr> index);
/// Into the padded operand.
Index mapPad(PadOp op, ArrayRef<IndexExpr> index);
/// Into the inputs, where `reduced` indexes getReducedShape().
Index mapReduce(ReduceOp op, ArrayRef<IndexExpr> index,
                ArrayRef<IndexExpr> reduced);
Shape getReducedShape(ReduceOp op);

/// From an index into the slices of a gather or a scatter to one component of
/// the start, in the indices.
Index mapSlicesToIndices(IndexContext &context, const SliceIndexing &dims,
                         ArrayRef<IndexExpr> index, int64_t component);
/// The same to the operand, given each component of the start.
Index mapSlicesToOperand(IndexContext &context, const SliceIndexing &dims,
                         ArrayRef<IndexExpr> index, ArrayRef<IndexExpr> start);

/// The values that the regions of `op` use from outside. All are scalars.
SmallVector<Value> getCaptures(Operation *op);

/// Whether one element of the results can be computed from elements of the
/// operands, so that the op can sit anywhere in a kernel.
bool isElemental(Operation *op);

struct OperandAccess {
  Value operand;
  Index index;
  /// How often it happens, on average, for one element of the result.
  double frequency = 1;
  /// Whether it happens only in a branch.
  bool isConditional = false;
};

/// What one element of an elemental op reads. What is known only at run time,
/// such as a loop counter or a start index, becomes a new variable.
SmallVector<OperandAccess> getOperandAccesses(IndexContext &context,
                                              Operation *op,
                                              ArrayRef<IndexExpr> index);

} // namespace hloc

#endif // HLOC_IR_ANALYSIS_INDEXING_H
