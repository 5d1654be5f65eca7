// How each solver calls LAPACK for one matrix. abi.h gives their buffers.

#ifndef HLOC_RUNTIME_CPU_LAPACKROUTINES_H
#define HLOC_RUNTIME_CPU_LAPACKROUTINES_H

#include "hloc/abi.h"

#include <cstddef>

namespace hloc::runtime {

constexpr int kMaxSolverBuffers = 4;

/// The lengths of a routine's work arrays.
struct WorkLengths {
  /// Of the matrix's type. LAPACK answers it.
  int64_t work = 0;
  /// Of its real type, and of int.
  int64_t reals = 0, integers = 0;
};

struct LapackProblem {
  void *function = nullptr;
  int m = 0, n = 0;
  int options[2] = {};
  /// This matrix's part of each buffer before the scratch.
  void *buffers[kMaxSolverBuffers] = {};
  /// Asks for `lengths` instead of solving; no buffer is touched.
  bool isQuery = false;
  WorkLengths lengths;
  void *work = nullptr, *reals = nullptr;
  int *integers = nullptr;
};

struct LapackRoutine {
  hloc_abi_routine routine;
  /// Without scratch and info.
  int numBuffers;
  /// Without the letter of the type.
  const char *realName, *complexName;
  /// For f32, f64, c64 and c128. Each returns info.
  int (*solve[4])(LapackProblem &);
};

/// Null if LAPACK does not do it.
const LapackRoutine *findLapackRoutine(int64_t routine);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CPU_LAPACKROUTINES_H
