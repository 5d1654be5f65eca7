// What the files of cuSOLVER's stand-in share.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_CUSOLVER_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_CUSOLVER_H

#include "tools/gpusim/libraries/Library.h"

#include <cusolverDn.h>

namespace hloc::gpusim {

using Solver =
    Library<CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_EXECUTION_FAILED>;

struct SolverHandle : Object {
  static constexpr std::string_view kKind = "cuSOLVER handle";
  CUstream stream = nullptr;
  cusolverDeterministicMode_t mode = CUSOLVER_DETERMINISTIC_RESULTS;
};

/// cuSOLVER may synchronize, so no routine can be captured.
inline bool checkStream(SolverHandle &solver) {
  Stream *stream = lookUpStream(*solver.context, solver.stream);
  return stream && requireNotCapturing(*stream);
}

} // namespace hloc::gpusim

#endif
