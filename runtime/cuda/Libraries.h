// The driver and the vendor libraries, as tables of function pointers.
//
// The names below pass through the headers' macros, so cuMemAlloc is typed and
// looked up as cuMemAlloc_v2. A library that was loaded stays loaded: CUDA's
// own exit handlers need that.

#ifndef HLOC_RUNTIME_CUDA_LIBRARIES_H
#define HLOC_RUNTIME_CUDA_LIBRARIES_H

#include "runtime/base/Error.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn_graph.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <nccl.h>

// Drivers before CUDA 12.8 have only the first version, which takes the same
// arguments.
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2)
    cuEventElapsedTime; // NOLINT(readability-redundant-declaration)

/// The four precisions of a routine, whose complex forms may have another name.
#define HLOC_TYPED_ROWS(ROW, prefix, real, complex)                            \
  ROW(prefix##S##real)                                                         \
  ROW(prefix##D##real) ROW(prefix##C##complex) ROW(prefix##Z##complex)

/// The driver of CUDA 12.0 has all of these.
#define HLOC_DRIVER_FUNCTIONS(ROW)                                             \
  ROW(cuCtxPopCurrent)                                                         \
  ROW(cuCtxPushCurrent)                                                        \
  ROW(cuDeviceGet)                                                             \
  ROW(cuDeviceGetAttribute)                                                    \
  ROW(cuDeviceGetCount)                                                        \
  ROW(cuDeviceGetName)                                                         \
  ROW(cuDevicePrimaryCtxRelease)                                               \
  ROW(cuDevicePrimaryCtxRetain)                                                \
  ROW(cuDriverGetVersion)                                                      \
  ROW(cuEventCreate)                                                           \
  ROW(cuEventDestroy)                                                          \
  ROW(cuEventElapsedTime)                                                      \
  ROW(cuEventRecord)                                                           \
  ROW(cuEventSynchronize)                                                      \
  ROW(cuFuncSetAttribute)                                                      \
  ROW(cuGetErrorName)                                                          \
  ROW(cuInit)                                                                  \
  ROW(cuLaunchHostFunc)                                                        \
  ROW(cuLaunchKernel)                                                          \
  ROW(cuMemAlloc)                                                              \
  ROW(cuMemFree)                                                               \
  ROW(cuMemFreeHost)                                                           \
  ROW(cuMemHostAlloc)                                                          \
  ROW(cuMemcpyDtoDAsync)                                                       \
  ROW(cuMemcpyDtoHAsync)                                                       \
  ROW(cuMemcpyHtoDAsync)                                                       \
  ROW(cuMemcpyPeerAsync)                                                       \
  ROW(cuMemsetD8Async)                                                         \
  ROW(cuModuleGetFunction)                                                     \
  ROW(cuModuleLoadData)                                                        \
  ROW(cuModuleUnload)                                                          \
  ROW(cuPointerGetAttribute)                                                   \
  ROW(cuStreamCreate)                                                          \
  ROW(cuStreamDestroy)                                                         \
  ROW(cuStreamIsCapturing)                                                     \
  ROW(cuStreamQuery)                                                           \
  ROW(cuStreamSynchronize)                                                     \
  ROW(cuStreamWaitEvent)                                                       \
  ROW(cuThreadExchangeStreamCaptureMode)

/// Drivers before CUDA 12.3 lack some of these, and then launch one by one.
#define HLOC_GRAPH_FUNCTIONS(ROW)                                              \
  ROW(cuGraphAddNode)                                                          \
  ROW(cuGraphConditionalHandleCreate)                                          \
  ROW(cuGraphCreate)                                                           \
  ROW(cuGraphDestroy)                                                          \
  ROW(cuGraphExecDestroy)                                                      \
  ROW(cuGraphExecNodeSetParams)                                                \
  ROW(cuGraphInstantiateWithFlags)                                             \
  ROW(cuGraphLaunch)                                                           \
  ROW(cuStreamBeginCapture)                                                    \
  ROW(cuStreamEndCapture)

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
  HLOC_TYPED_ROWS(ROW, cublas, geqrfBatched, geqrfBatched)                     \
  HLOC_TYPED_ROWS(ROW, cublas, getrfBatched, getrfBatched)                     \
  HLOC_TYPED_ROWS(ROW, cublas, trsm, trsm)                                     \
  HLOC_TYPED_ROWS(ROW, cublas, trsmBatched, trsmBatched)

/// A routine of cuSOLVER, and the query for its workspace.
#define HLOC_SIZED_ROWS(ROW, real, complex)                                    \
  HLOC_TYPED_ROWS(ROW, cusolverDn, real, complex)                              \
  HLOC_TYPED_ROWS(ROW, cusolverDn, real##_bufferSize, complex##_bufferSize)

// clang-format off
#define HLOC_SOLVER_FUNCTIONS(ROW)                                             \
  ROW(cusolverDnCreate)                                                        \
  ROW(cusolverDnDestroy)                                                       \
  ROW(cusolverDnCreateParams)                                                  \
  ROW(cusolverDnDestroyParams)                                                 \
  ROW(cusolverDnSetStream)                                                     \
  ROW(cusolverDnXpotrf)                                                        \
  ROW(cusolverDnXpotrf_bufferSize)                                             \
  ROW(cusolverDnXgeqrf)                                                        \
  ROW(cusolverDnXgeqrf_bufferSize)                                             \
  ROW(cusolverDnXgesvd)                                                        \
  ROW(cusolverDnXgesvd_bufferSize)                                             \
  ROW(cusolverDnXsyevd)                                                        \
  ROW(cusolverDnXsyevd_bufferSize)                                             \
  ROW(cusolverDnCreateGesvdjInfo)                                              \
  ROW(cusolverDnDestroyGesvdjInfo)                                             \
  ROW(cusolverDnCreateSyevjInfo)                                               \
  ROW(cusolverDnDestroySyevjInfo)                                              \
  HLOC_TYPED_ROWS(ROW, cusolverDn, potrfBatched, potrfBatched)                 \
  HLOC_SIZED_ROWS(ROW, gesvdj, gesvdj)                                         \
  HLOC_SIZED_ROWS(ROW, gesvdjBatched, gesvdjBatched)                           \
  HLOC_SIZED_ROWS(ROW, getrf, getrf)                                           \
  HLOC_SIZED_ROWS(ROW, orgqr, ungqr)                                           \
  HLOC_SIZED_ROWS(ROW, syevjBatched, heevjBatched)

/// The first releases for CUDA 12 lack this, and are always deterministic.
#define HLOC_SOLVER_MODE_FUNCTIONS(ROW) ROW(cusolverDnSetDeterministicMode)

/// From CUDA 12.6 on.
#define HLOC_SOLVER_BATCH_FUNCTIONS(ROW)                                       \
  ROW(cusolverDnXsyevBatched) ROW(cusolverDnXsyevBatched_bufferSize)

#define HLOC_FFT_FUNCTIONS(ROW)                                                \
  ROW(cufftCreate)                                                             \
  ROW(cufftDestroy)                                                            \
  ROW(cufftExecC2C)                                                            \
  ROW(cufftExecC2R)                                                            \
  ROW(cufftExecD2Z)                                                            \
  ROW(cufftExecR2C)                                                            \
  ROW(cufftExecZ2D)                                                            \
  ROW(cufftExecZ2Z)                                                            \
  ROW(cufftMakePlanMany64)                                                     \
  ROW(cufftSetAutoAllocation)                                                  \
  ROW(cufftSetStream)                                                          \
  ROW(cufftSetWorkArea)

#define HLOC_DNN_FUNCTIONS(ROW)                                                \
  ROW(cudnnBackendCreateDescriptor)                                            \
  ROW(cudnnBackendDestroyDescriptor)                                           \
  ROW(cudnnBackendExecute)                                                     \
  ROW(cudnnBackendFinalize)                                                    \
  ROW(cudnnBackendGetAttribute)                                                \
  ROW(cudnnBackendSetAttribute)                                                \
  ROW(cudnnCreate)                                                             \
  ROW(cudnnDestroy)                                                            \
  ROW(cudnnGetVersion)                                                         \
  ROW(cudnnSetStream)

/// From NCCL 2.18 on.
#define HLOC_NCCL_FUNCTIONS(ROW)                                               \
  ROW(ncclAllGather)                                                           \
  ROW(ncclAllReduce)                                                           \
  ROW(ncclCommAbort)                                                           \
  ROW(ncclCommDestroy)                                                         \
  ROW(ncclCommGetAsyncError)                                                   \
  ROW(ncclCommInitRank)                                                        \
  ROW(ncclCommSplit)                                                           \
  ROW(ncclGetErrorString)                                                      \
  ROW(ncclGetUniqueId)                                                         \
  ROW(ncclGroupEnd)                                                            \
  ROW(ncclGroupStart)                                                          \
  ROW(ncclRecv)                                                                \
  ROW(ncclReduceScatter)                                                       \
  ROW(ncclSend)
// clang-format on

#define HLOC_FUNCTION_TABLE(Name, FUNCTIONS)                                   \
  struct Name {                                                                \
    static Result<Name> load(const LibrarySearch &search = {});                \
    FUNCTIONS(HLOC_FUNCTION_POINTER)                                           \
  }
#define HLOC_FUNCTION_POINTER(name) decltype(&::name) name;

namespace hloc::runtime {

/// Which vendor libraries suit a session, and where else they may be.
struct LibrarySearch {
  /// 12040 for CUDA 12.4. A library needs a driver of its major version.
  int driverVersion = CUDA_VERSION;
  /// As in hloc_session_options.
  const char *pythonPath = nullptr;
};

HLOC_FUNCTION_TABLE(DriverApi, HLOC_DRIVER_FUNCTIONS);
HLOC_FUNCTION_TABLE(GraphApi, HLOC_GRAPH_FUNCTIONS);
HLOC_FUNCTION_TABLE(BlasLtApi, HLOC_BLAS_LT_FUNCTIONS);
HLOC_FUNCTION_TABLE(BlasApi, HLOC_BLAS_FUNCTIONS);
HLOC_FUNCTION_TABLE(SolverApi, HLOC_SOLVER_FUNCTIONS);
HLOC_FUNCTION_TABLE(SolverModeApi, HLOC_SOLVER_MODE_FUNCTIONS);
HLOC_FUNCTION_TABLE(SolverBatchApi, HLOC_SOLVER_BATCH_FUNCTIONS);
HLOC_FUNCTION_TABLE(FftApi, HLOC_FFT_FUNCTIONS);
HLOC_FUNCTION_TABLE(DnnApi, HLOC_DNN_FUNCTIONS);
HLOC_FUNCTION_TABLE(NcclApi, HLOC_NCCL_FUNCTIONS);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_LIBRARIES_H
