// The dimension numbers of gather and scatter, which are the same thing under
// different names. "The slices" are gather's result or scatter's updates.

#ifndef HLOC_IR_STABLEHLO_SLICEINDEXING_H
#define HLOC_IR_STABLEHLO_SLICEINDEXING_H

#include "ir/base/Dims.h"
#include "ir/stablehlo/Stablehlo.h"

namespace hloc {

struct SliceIndexing {
  explicit SliceIndexing(GatherOp op) {
    GatherDimensionsAttr dims = op.getDimensionNumbers();
    window = dims.getOffsetDims();
    collapsed = dims.getCollapsedSliceDims();
    operandBatch = dims.getOperandBatchingDims();
    indicesBatch = dims.getStartIndicesBatchingDims();
    indexed = dims.getStartIndexMap();
    vectorDim = dims.getIndexVectorDim();
    indicesRank = rankOf(op.getStartIndices());
  }

  explicit SliceIndexing(ScatterOp op) {
    ScatterDimensionsAttr dims = op.getScatterDimensionNumbers();
    window = dims.getUpdateWindowDims();
    collapsed = dims.getInsertedWindowDims();
    operandBatch = dims.getInputBatchingDims();
    indicesBatch = dims.getScatterIndicesBatchingDims();
    indexed = dims.getScatterDimsToOperandDims();
    vectorDim = dims.getIndexVectorDim();
    indicesRank = rankOf(op.getScatterIndices());
  }

  int64_t getOperandRank() const {
    return window.size() + collapsed.size() + operandBatch.size();
  }
  /// The operand's dimensions that `window` runs along.
  Shape getOperandWindowDims() const {
    return otherDims(getOperandRank(), join(collapsed, operandBatch));
  }
  /// The dimensions of the indices that pick one slice.
  Shape getIndicesDims() const { return otherDims(indicesRank, vectorDim); }
  /// The dimensions of the slices that go with getIndicesDims().
  Shape getPickingDims() const {
    return otherDims(window.size() + getIndicesDims().size(), window);
  }

  /// Dimensions of the slices that run within one slice.
  ArrayRef<int64_t> window;
  /// Dimensions of the operand.
  ArrayRef<int64_t> collapsed, operandBatch, indexed;
  /// Dimensions of the indices.
  ArrayRef<int64_t> indicesBatch;
  int64_t vectorDim;
  int64_t indicesRank;
};

} // namespace hloc

#endif // HLOC_IR_STABLEHLO_SLICEINDEXING_H
