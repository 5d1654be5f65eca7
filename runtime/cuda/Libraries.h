// The driver and the vendor libraries, as tables of function pointers.
//
// The names below pass through the headers' macros, so cuMemAlloc is typed and
// looked up as cuMemAlloc_v2. A library that was loaded stays loaded: CUDA's
// own exit handlers need that.

#ifndef HLOC_RUNTIME_CUDA_LIBRARIES_H
#define HLOC_RUNTIME_CUDA_LIBRARIES_H

#include "runtime/Error.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>

#define HLOC_DRIVER_FUNCTIONS(ROW)                                             \
  ROW(cuCtxPopCurrent)                                                         \
  ROW(cuCtxPushCurrent)                                                        \
  ROW(cuDeviceGet)                                                             \
  ROW(cuDeviceGetAttribute)                                                    \
  ROW(cuDeviceGetCount)                                                        \
  ROW(cuDevicePrimaryCtxRelease)                                               \
  ROW(cuDevicePrimaryCtxRetain)                                                \
  ROW(cuEventCreate)                                                           \
  ROW(cuEventDestroy)                                                          \
  ROW(cuEventRecord)                                                           \
  ROW(cuFuncSetAttribute)                                                      \
  ROW(cuGetErrorName)                                                          \
  ROW(cuInit)                                                                  \
  ROW(cuLaunchKernel)                                                          \
  ROW(cuMemAlloc)                                                              \
  ROW(cuMemFree)                                                               \
  ROW(cuMemcpyDtoDAsync)                                                       \
  ROW(cuMemcpyDtoHAsync)                                                       \
  ROW(cuMemcpyHtoDAsync)                                                       \
  ROW(cuMemcpyPeerAsync)                                                       \
  ROW(cuModuleGetFunction)                                                     \
  ROW(cuModuleLoadData)                                                        \
  ROW(cuModuleUnload)                                                          \
  ROW(cuPointerGetAttribute)                                                   \
  ROW(cuStreamCreate)                                                          \
  ROW(cuStreamDestroy)                                                         \
  ROW(cuStreamSynchronize)                                                     \
  ROW(cuStreamWaitEvent)

#define HLOC_BLAS_LT_FUNCTIONS(ROW)                                            \
  ROW(cublasLtCreate)                                                          \
  ROW(cublasLtDestroy)                                                         \
  ROW(cublasLtMatmul)                                                          \
  ROW(cublasLtMatmulAlgoGetHeuristic)                                          \
  ROW(cublasLtMatmulDescCreate)                                                \
  ROW(cublasLtMatmulDescDestroy)                                               \
  ROW(cublasLtMatmulDescSetAttribute)                                          \
  ROW(cublasLtMatmulPreferenceCreate)                                          \
  ROW(cublasLtMatmulPreferenceDestroy)                                         \
  ROW(cublasLtMatmulPreferenceSetAttribute)                                    \
  ROW(cublasLtMatrixLayoutCreate)                                              \
  ROW(cublasLtMatrixLayoutDestroy)                                             \
  ROW(cublasLtMatrixLayoutSetAttribute)

#define HLOC_BLAS_FUNCTIONS(ROW)                                               \
  ROW(cublasCreate)                                                            \
  ROW(cublasDestroy)                                                           \
  ROW(cublasSetStream)                                                         \
  ROW(cublasSetWorkspace)                                                      \
  ROW(cublasStrsm)                                                             \
  ROW(cublasDtrsm)                                                             \
  ROW(cublasCtrsm)                                                             \
  ROW(cublasZtrsm)                                                             \
  ROW(cublasStrsmBatched)                                                      \
  ROW(cublasDtrsmBatched)                                                      \
  ROW(cublasCtrsmBatched)                                                      \
  ROW(cublasZtrsmBatched)

#define HLOC_SOLVER_FUNCTIONS(ROW)                                             \
  ROW(cusolverDnCreate)                                                        \
  ROW(cusolverDnDestroy)                                                       \
  ROW(cusolverDnCreateParams)                                                  \
  ROW(cusolverDnDestroyParams)                                                 \
  ROW(cusolverDnSetDeterministicMode)                                          \
  ROW(cusolverDnSetStream)                                                     \
  ROW(cusolverDnXpotrf)                                                        \
  ROW(cusolverDnXpotrf_bufferSize)                                             \
  ROW(cusolverDnSpotrfBatched)                                                 \
  ROW(cusolverDnDpotrfBatched)                                                 \
  ROW(cusolverDnCpotrfBatched)                                                 \
  ROW(cusolverDnZpotrfBatched)

#define HLOC_FUNCTION_TABLE(Name, FUNCTIONS)                                   \
  struct Name {                                                                \
    static Result<Name> load();                                                \
    FUNCTIONS(HLOC_FUNCTION_POINTER)                                           \
  }
#define HLOC_FUNCTION_POINTER(name) decltype(&::name) name;

namespace hloc::runtime {

HLOC_FUNCTION_TABLE(DriverApi, HLOC_DRIVER_FUNCTIONS);
HLOC_FUNCTION_TABLE(BlasLtApi, HLOC_BLAS_LT_FUNCTIONS);
HLOC_FUNCTION_TABLE(BlasApi, HLOC_BLAS_FUNCTIONS);
HLOC_FUNCTION_TABLE(SolverApi, HLOC_SOLVER_FUNCTIONS);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_LIBRARIES_H
