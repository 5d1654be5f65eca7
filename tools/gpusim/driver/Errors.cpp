// The names of statuses. These calls work before cuInit and after a fault.

#include <cuda.h>

namespace {

struct StatusText {
  CUresult status;
  const char *name;
  const char *description;
};

#define HLOC_STATUS(status, description) {status, #status, description}
constexpr StatusText kStatuses[] = {
    HLOC_STATUS(CUDA_SUCCESS, "no error"),
    HLOC_STATUS(CUDA_ERROR_INVALID_VALUE, "an argument is invalid"),
    HLOC_STATUS(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    HLOC_STATUS(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded"),
    HLOC_STATUS(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    HLOC_STATUS(CUDA_ERROR_STUB_LIBRARY, "the driver is not a real one"),
    HLOC_STATUS(CUDA_ERROR_NO_DEVICE, "there is no GPU"),
    HLOC_STATUS(CUDA_ERROR_INVALID_DEVICE, "there is no such GPU"),
    HLOC_STATUS(CUDA_ERROR_INVALID_IMAGE, "the module image is invalid"),
    HLOC_STATUS(CUDA_ERROR_INVALID_CONTEXT, "the context is missing or wrong"),
    HLOC_STATUS(CUDA_ERROR_NO_BINARY_FOR_GPU, "no code suits this GPU"),
    HLOC_STATUS(CUDA_ERROR_INVALID_PTX, "the PTX was refused"),
    HLOC_STATUS(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "ptxas cannot be run"),
    HLOC_STATUS(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    HLOC_STATUS(CUDA_ERROR_INVALID_HANDLE, "a handle is invalid"),
    HLOC_STATUS(CUDA_ERROR_NOT_FOUND, "not found"),
    HLOC_STATUS(CUDA_ERROR_NOT_READY, "the work has not finished"),
    HLOC_STATUS(CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory access"),
    HLOC_STATUS(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch is too large"),
    HLOC_STATUS(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
                "peer access is already on"),
    HLOC_STATUS(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "peer access is off"),
    HLOC_STATUS(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed"),
    HLOC_STATUS(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
                "already registered"),
    HLOC_STATUS(CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal instruction"),
    HLOC_STATUS(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned memory access"),
    HLOC_STATUS(CUDA_ERROR_INVALID_PC, "a branch left the kernel"),
    HLOC_STATUS(CUDA_ERROR_LAUNCH_FAILED, "queued work failed"),
    HLOC_STATUS(CUDA_ERROR_NOT_PERMITTED, "the call is not permitted"),
    HLOC_STATUS(CUDA_ERROR_NOT_SUPPORTED, "the call is not supported"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                "not allowed in capture"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                "the capture has failed"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "no capture began here"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a fork was not joined"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                "a wait leaves the capture"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "legacy stream in capture"),
    HLOC_STATUS(CUDA_ERROR_CAPTURED_EVENT, "the event was captured"),
    HLOC_STATUS(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                "another thread's capture"),
    HLOC_STATUS(CUDA_ERROR_UNKNOWN, "unknown error"),
};
#undef HLOC_STATUS

CUresult describe(CUresult status, const char **out,
                  const char *StatusText::*field) {
  if (!out)
    return CUDA_ERROR_INVALID_VALUE;
  *out = nullptr;
  for (const StatusText &text : kStatuses)
    if (text.status == status)
      *out = text.*field;
  return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

CUresult cuGetErrorName(CUresult status, const char **name) {
  return describe(status, name, &StatusText::name);
}

CUresult cuGetErrorString(CUresult status, const char **description) {
  return describe(status, description, &StatusText::description);
}
