// What one launch of a GPU kernel does, as the compiler predicts it or as
// hloc-gpusim has counted it.

#ifndef HLOC_COMPILER_EXPLAIN_KERNELCOUNTS_H
#define HLOC_COMPILER_EXPLAIN_KERNELCOUNTS_H

#include <array>
#include <cstdint>

namespace hloc {

/// What tensor cores multiply, as the simulator's counts name it.
constexpr const char *kMmaKinds[] = {"mma_int8", "mma_half", "mma_tf32",
                                     "mma_f64"};

struct KernelCounts {
  /// What threads ask of global memory, as if there were no cache.
  double globalBytes = 0;
  double warpInstructions = 0, longestThread = 0, bankConflicts = 0;
  /// The multiply-adds of each of kMmaKinds.
  std::array<double, std::size(kMmaKinds)> mma = {};
  /// That one multiprocessor holds. 0 if the registers are not known.
  int64_t residentBlocks = 0;
  bool isSimulated = false;
};

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_KERNELCOUNTS_H
