// cuBLASLt's descriptors. Each field has its attribute's type and default.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_CUBLASLT_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_CUBLASLT_H

#include "tools/gpusim/libraries/Blas.h"

#include <cublasLt.h>

namespace hloc::gpusim {

struct LtHandle : Object {
  static constexpr std::string_view kKind = "cuBLASLt handle";
};

struct LtLayout : Object {
  static constexpr std::string_view kKind = "cuBLASLt matrix layout";

  MatrixShape getShape() const {
    return {type, rows, columns, leadingDimension, order == CUBLASLT_ORDER_ROW};
  }

  cudaDataType type = CUDA_R_32F;
  int32_t order = CUBLASLT_ORDER_COL;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leadingDimension = 0;
  int32_t batchCount = 1;
  int64_t batchStride = 0;
};

struct LtOperation : Object {
  static constexpr std::string_view kKind = "cuBLASLt matmul descriptor";
  cublasComputeType_t computeType = CUBLAS_COMPUTE_32F;
  cudaDataType scaleType = CUDA_R_32F;
  int32_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  int32_t operationOnA = CUBLAS_OP_N;
  int32_t operationOnB = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  uint64_t biasAddress = 0;
  int64_t biasBatchStride = 0;
};

/// For A, B, C and D.
using LtAlignments = std::array<uint32_t, 4>;

struct LtPreference : Object {
  static constexpr std::string_view kKind = "cuBLASLt matmul preference";
  uint64_t maxWorkspaceBytes = 0;
  uint32_t reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  LtAlignments alignments = {256, 256, 256, 256};
};

} // namespace hloc::gpusim

#endif
