// Creating cuBLASLt's descriptors, and their attributes.

#include "tools/gpusim/libraries/CublasLt.h"

#include <cstring>
#include <span>

using namespace hloc::gpusim;

namespace {

using Field = std::span<std::byte>;

template <typename T>
Field asField(T &value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

Field findField(LtLayout &layout, int attribute) {
  switch (attribute) {
  case CUBLASLT_MATRIX_LAYOUT_TYPE:
    return asField(layout.type);
  case CUBLASLT_MATRIX_LAYOUT_ORDER:
    return asField(layout.order);
  case CUBLASLT_MATRIX_LAYOUT_ROWS:
    return asField(layout.rows);
  case CUBLASLT_MATRIX_LAYOUT_COLS:
    return asField(layout.columns);
  case CUBLASLT_MATRIX_LAYOUT_LD:
    return asField(layout.leadingDimension);
  case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT:
    return asField(layout.batchCount);
  case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET:
    return asField(layout.batchStride);
  default:
    return {};
  }
}

Field findField(LtOperation &operation, int attribute) {
  switch (attribute) {
  case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE:
    return asField(operation.computeType);
  case CUBLASLT_MATMUL_DESC_SCALE_TYPE:
    return asField(operation.scaleType);
  case CUBLASLT_MATMUL_DESC_POINTER_MODE:
    return asField(operation.pointerMode);
  case CUBLASLT_MATMUL_DESC_TRANSA:
    return asField(operation.operationOnA);
  case CUBLASLT_MATMUL_DESC_TRANSB:
    return asField(operation.operationOnB);
  case CUBLASLT_MATMUL_DESC_EPILOGUE:
    return asField(operation.epilogue);
  case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
    return asField(operation.biasAddress);
  case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE:
    return asField(operation.biasBatchStride);
  default:
    return {};
  }
}

Field findField(LtPreference &preference, int attribute) {
  switch (attribute) {
  case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
    return asField(preference.maxWorkspaceBytes);
  case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
    return asField(preference.reductionSchemes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
    return asField(preference.alignments[0]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    return asField(preference.alignments[1]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
    return asField(preference.alignments[2]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
    return asField(preference.alignments[3]);
  default:
    return {};
  }
}

bool checkField(Field field, int attribute, const void *buffer, size_t bytes) {
  return requireValue(!field.empty(), "attribute ", attribute,
                      " is not simulated") &&
         requireValue(buffer && bytes == field.size(), "attribute ", attribute,
                      " has ", field.size(), " bytes, not ", bytes);
}

template <typename T>
cublasStatus_t setAttribute(const char *name, const void *handle, int attribute,
                            const void *buffer, size_t bytes) {
  return Blas::callOn<T>(name, handle, [&](T &descriptor) {
    Field field = findField(descriptor, attribute);
    if (checkField(field, attribute, buffer, bytes))
      std::memcpy(field.data(), buffer, bytes);
  });
}

template <typename T>
cublasStatus_t getAttribute(const char *name, const void *handle, int attribute,
                            void *buffer, size_t bytes, size_t *written) {
  return Blas::callOn<T>(name, handle, [&](T &descriptor) {
    Field field = findField(descriptor, attribute);
    if (written)
      *written = field.size();
    if ((bytes != 0 || !written) && checkField(field, attribute, buffer, bytes))
      std::memcpy(buffer, field.data(), bytes);
  });
}

} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  return Blas::createHandle<LtHandle>(__func__, handle);
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return Blas::destroy<LtHandle>(__func__, handle);
}

size_t cublasLtGetVersion() { return kBlasVersion; }
const char *cublasLtGetStatusName(cublasStatus_t status) {
  return getBlasStatusName(status);
}
const char *cublasLtGetStatusString(cublasStatus_t status) {
  return getBlasStatusName(status);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *handle,
                                          cudaDataType type, uint64_t rows,
                                          uint64_t columns,
                                          int64_t leadingDimension) {
  return Blas::call(__func__, [&] {
    auto &layout = createObject<LtLayout>(nullptr);
    layout.type = type;
    layout.rows = rows;
    layout.columns = columns;
    layout.leadingDimension = leadingDimension;
    giveHandle(handle, layout);
  });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *handle,
                                        cublasComputeType_t computeType,
                                        cudaDataType_t scaleType) {
  return Blas::call(__func__, [&] {
    auto &operation = createObject<LtOperation>(nullptr);
    operation.computeType = computeType;
    operation.scaleType = scaleType;
    giveHandle(handle, operation);
  });
}

cublasStatus_t
cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *handle) {
  return Blas::call(__func__, [&] {
    giveHandle(handle, createObject<LtPreference>(nullptr));
  });
}

#define HLOC_DESCRIPTOR_ROUTINES(prefix, Attribute, T)                         \
  cublasStatus_t prefix##Destroy(prefix##_t handle) {                          \
    return Blas::destroy<T>(__func__, handle);                                 \
  }                                                                            \
  cublasStatus_t prefix##SetAttribute(prefix##_t handle, Attribute attribute,  \
                                      const void *buffer, size_t bytes) {      \
    return setAttribute<T>(__func__, handle, attribute, buffer, bytes);        \
  }                                                                            \
  cublasStatus_t prefix##GetAttribute(prefix##_t handle, Attribute attribute,  \
                                      void *buffer, size_t bytes,              \
                                      size_t *written) {                       \
    return getAttribute<T>(__func__, handle, attribute, buffer, bytes,         \
                           written);                                           \
  }
HLOC_DESCRIPTOR_ROUTINES(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t,
                         LtLayout)
HLOC_DESCRIPTOR_ROUTINES(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t,
                         LtOperation)
HLOC_DESCRIPTOR_ROUTINES(cublasLtMatmulPreference,
                         cublasLtMatmulPreferenceAttributes_t, LtPreference)
#undef HLOC_DESCRIPTOR_ROUTINES
