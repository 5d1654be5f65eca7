// What the files of cuSOLVER's stand-in share.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_CUSOLVER_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_CUSOLVER_H

#include "tools/gpusim/libraries/Library.h"

#include <cusolverDn.h>

#include <algorithm>
#include <bit>
#include <span>

namespace hloc::gpusim {

using Solver =
    Library<CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_EXECUTION_FAILED>;

struct SolverHandle : Object {
  static constexpr std::string_view kKind = "cuSOLVER handle";
  CUstream stream = nullptr;
  cusolverDeterministicMode_t mode = CUSOLVER_DETERMINISTIC_RESULTS;
};

struct Parameters : Object {
  static constexpr std::string_view kKind = "cuSOLVER params object";
};

/// Of the routines whose names begin with X.
inline bool checkGenericArguments(cusolverDnParams_t parameters,
                                  cudaDataType type, cudaDataType computeType) {
  return (!parameters || lookUp<Parameters>(parameters)) &&
         requireValue(type == computeType, "the compute type must be A's type");
}

/// Those routines use it until their work has run.
class HostWorkspace {
public:
  static constexpr size_t kBytes = 64;

  HostWorkspace() = default;
  HostWorkspace(void *pointer, size_t size) {
    if (requireValue(pointer && size >= kBytes &&
                         !isDeviceAddress(std::bit_cast<uint64_t>(pointer)),
                     "the host workspace is too short or not on the host: ",
                     kBytes, " bytes are needed"))
      bytes = {static_cast<uint8_t *>(pointer), kBytes};
    std::ranges::fill(bytes, kFill);
  }

  void checkUntouched() const {
    require(isExiting() ||
                std::ranges::count(bytes, kFill) == std::ssize(bytes),
            CUDA_ERROR_LAUNCH_FAILED,
            "the host workspace was reused or freed before the work was waited "
            "for");
  }

private:
  static constexpr uint8_t kFill = 0xa5;
  std::span<uint8_t> bytes;
};

/// cuSOLVER may synchronize, so no routine can be captured.
inline bool checkStream(SolverHandle &solver) {
  Stream *stream = lookUpStream(*solver.context, solver.stream);
  return stream && requireNotCapturing(*stream);
}

} // namespace hloc::gpusim

#endif
