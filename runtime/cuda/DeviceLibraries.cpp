// A GPU's handles of the vendor libraries, and what their statuses mean.

#include "runtime/cuda/CudaDevice.h"

namespace hloc::runtime {

/// The first that says which engines keep NaN.
constexpr size_t kOldestDnn = 90100;

Result<BlasLt *> CudaDevice::getBlasLt() {
  if (!blasLt) {
    Result<BlasLtApi> api = BlasLtApi::load(search);
    HLOC_TRY(api);
    cublasLtHandle_t handle = nullptr;
    HLOC_TRY(check(api->cublasLtCreate(&handle), "start cuBLASLt"));
    blasLt = BlasLt{*api, {handle, api->cublasLtDestroy}};
  }
  return &*blasLt;
}

Result<Blas *> CudaDevice::getBlas() {
  if (!blas) {
    Result<BlasApi> api = BlasApi::load(search);
    HLOC_TRY(api);
    cublasHandle_t handle = nullptr;
    HLOC_TRY(check(api->cublasCreate(&handle), "start cuBLAS"));
    blas = Blas{*api, {handle, api->cublasDestroy}};
  }
  return &*blas;
}

Result<Solver *> CudaDevice::getSolver() {
  if (!solver) {
    Result<SolverApi> api = SolverApi::load(search);
    HLOC_TRY(api);
    cusolverDnHandle_t handle = nullptr;
    HLOC_TRY(check(api->cusolverDnCreate(&handle), "start cuSOLVER"));
    solver = Solver{*api,
                    {handle, api->cusolverDnDestroy},
                    {nullptr, api->cusolverDnDestroyParams}};
    cusolverDnParams_t params = nullptr;
    HLOC_TRY(check(api->cusolverDnCreateParams(&params), "start cuSOLVER"));
    solver->params.reset(params);
    if (Result<SolverBatchApi> batches = SolverBatchApi::load(search))
      solver->batches = *batches;
    if (Result<SolverModeApi> modes = SolverModeApi::load(search);
        modes && policy.isDeterministic)
      HLOC_TRY(check(modes->cusolverDnSetDeterministicMode(
                         handle, CUSOLVER_DETERMINISTIC_RESULTS),
                     "make cuSOLVER deterministic"));
  }
  return &*solver;
}

Result<FftApi *> CudaDevice::getFft() {
  if (!fft) {
    Result<FftApi> api = FftApi::load(search);
    HLOC_TRY(api);
    fft = *api;
  }
  return &*fft;
}

Result<Dnn *> CudaDevice::getDnn() {
  if (!dnn) {
    Result<DnnApi> api = DnnApi::load(search);
    HLOC_TRY(api);
    if (size_t version = api->cudnnGetVersion(); version < kOldestDnn)
      return fail(HLOC_ERROR_MISSING_LIBRARY,
                  "the model needs cuDNN 9.1 or later, but %zu.%zu was found; "
                  "upgrade it, or compile with --libraries never",
                  version / 10000, version / 100 % 100);
    cudnnHandle_t handle = nullptr;
    HLOC_TRY(check(api->cudnnCreate(&handle), "start cuDNN"));
    dnn = Dnn{*api, {handle, api->cudnnDestroy}};
  }
  return &*dnn;
}

std::unexpected<Error> CudaDevice::report(hloc_status_code code,
                                          const char *action,
                                          const char *subject,
                                          const std::string &cause) const {
  const char *remedy = "";
  if (code == HLOC_ERROR_OUT_OF_MEMORY)
    remedy = "; the GPU is out of memory: free some, or choose another";
  else if (code == HLOC_ERROR_NO_DRIVER)
    remedy = "; install a working NVIDIA driver, of version 525 or later";
  return fail(code, "cannot %s%s on %s: %s%s", action,
              subject ? format(" '%s'", subject).c_str() : "",
              getName().c_str(), cause.c_str(), remedy);
}

Status CudaDevice::check(CUresult result, const char *action,
                         const char *subject) const {
  if (result == CUDA_SUCCESS) [[likely]]
    return {};
  const char *name = nullptr;
  driver.cuGetErrorName(result, &name);
  std::string cause = format("%s (%d)", name ? name : "CUDA error", result);
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return report(HLOC_ERROR_OUT_OF_MEMORY, action, subject, cause);
  case CUDA_ERROR_STUB_LIBRARY:
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
  case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return report(HLOC_ERROR_NO_DRIVER, action, subject, cause);
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_LAUNCH_FAILED:
    cause += "; the GPU stays unusable until this process ends";
    [[fallthrough]];
  default:
    return report(HLOC_ERROR_DEVICE_FAILURE, action, subject, cause);
  }
}

Status CudaDevice::check(cublasStatus_t result, const char *action,
                         const char *subject) const {
  if (result == CUBLAS_STATUS_SUCCESS) [[likely]]
    return {};
  return report(result == CUBLAS_STATUS_ALLOC_FAILED
                    ? HLOC_ERROR_OUT_OF_MEMORY
                    : HLOC_ERROR_DEVICE_FAILURE,
                action, subject, format("cuBLAS status %d", result));
}

Status CudaDevice::check(cusolverStatus_t result, const char *action,
                         const char *subject) const {
  if (result == CUSOLVER_STATUS_SUCCESS) [[likely]]
    return {};
  return report(result == CUSOLVER_STATUS_ALLOC_FAILED
                    ? HLOC_ERROR_OUT_OF_MEMORY
                    : HLOC_ERROR_DEVICE_FAILURE,
                action, subject, format("cuSOLVER status %d", result));
}

Status CudaDevice::check(cufftResult result, const char *action,
                         const char *subject) const {
  if (result == CUFFT_SUCCESS) [[likely]]
    return {};
  return report(result == CUFFT_ALLOC_FAILED ? HLOC_ERROR_OUT_OF_MEMORY
                                             : HLOC_ERROR_DEVICE_FAILURE,
                action, subject, format("cuFFT status %d", result));
}

Status CudaDevice::check(cudnnStatus_t result, const char *action,
                         const char *subject) const {
  if (result == CUDNN_STATUS_SUCCESS) [[likely]]
    return {};
  return report(result == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
                    ? HLOC_ERROR_OUT_OF_MEMORY
                    : HLOC_ERROR_DEVICE_FAILURE,
                action, subject, format("cuDNN status %d", result));
}

} // namespace hloc::runtime
