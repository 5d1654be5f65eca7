// What cuBLAS and cuBLASLt share.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_BLAS_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_BLAS_H

#include "tools/gpusim/libraries/Library.h"
#include "tools/gpusim/libraries/Matrix.h"

#include <cublas_v2.h>

#include <bit>

namespace hloc::gpusim {

using Blas = Library<CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_EXECUTION_FAILED>;

/// An alpha or beta: read at the call from the host, or later from the device.
class Scalar {
public:
  Scalar(const Context &context, std::string_view role, const void *pointer,
         cudaDataType type, bool isOnDevice)
      : type(type) {
    if (isOnDevice)
      region = Region::resolveOperand(
          context, role, pointer, getElementBytes(type), getElementBytes(type));
    else if (requireValue(
                 pointer && !isDeviceAddress(std::bit_cast<uint64_t>(pointer)),
                 role, " must be a host pointer in this pointer mode"))
      value = decodeElement(type, pointer);
  }

  /// For queued work.
  template <typename T>
  T get() const {
    if (region && region.begin(Access::Read) &&
        region.requireWritten(0, region.getSize()))
      return convertScalar<T>(decodeElement(type, region.getData()));
    return convertScalar<T>(value);
  }

private:
  cudaDataType type;
  Complex value;
  Region region;
};

inline bool checkOperation(int operation) {
  return requireValue(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C,
                      operation, " is no cublasOperation_t");
}

template <typename T>
Dense<T> applyOperation(Dense<T> matrix, int operation) {
  if (operation == CUBLAS_OP_N)
    return matrix;
  return transpose(matrix, operation == CUBLAS_OP_C);
}

inline const char *getBlasStatusName(cublasStatus_t status) {
  switch (status) {
  case CUBLAS_STATUS_SUCCESS:
    return "CUBLAS_STATUS_SUCCESS";
  case CUBLAS_STATUS_NOT_SUPPORTED:
    return "CUBLAS_STATUS_NOT_SUPPORTED";
  case CUBLAS_STATUS_EXECUTION_FAILED:
    return "CUBLAS_STATUS_EXECUTION_FAILED";
  default:
    return "a status that the simulator never returns";
  }
}

inline constexpr int kBlasVersion =
    CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH;

} // namespace hloc::gpusim

#endif
