// A GPU kernel gives each thread one short vector, or each row to a warp or a
// block. Neighbouring threads touch neighbouring memory.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H
#define HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H

#include "compiler/codegen/Mapping.h"

namespace hloc {

/// One-dimensional.
struct LaunchShape {
  int64_t blocks = 1, threads = 1;
};

class GpuMapping : public Mapping {
public:
  using Mapping::Mapping;

  LaunchShape getLaunchShape() const { return shape; }

  int64_t getWidth(const Workload &work, int64_t vectors) const override;
  void forEachElement(ArrayRef<int64_t> domain, int64_t width,
                      const Workload &work,
                      function_ref<void(Index)> body) override;
  void forEachRow(int64_t rows, int64_t length, const Workload &work,
                  function_ref<void(IndexExpr)> body) override;
  int64_t getRowWidth(int64_t size, int64_t width) const override;
  Elements forEachInRow(int64_t size, int64_t width, Elements carried,
                        LoopNest::LoopBody body) override;
  Elements combineThreads(Elements partial, Combine combine) override;
  void synchronize() override;

private:
  /// Runs `body` in `count` groups of `groupSize` threads.
  void forEachGroup(int64_t count, function_ref<void(IndexExpr)> body);
  llvm::Value *shuffleXor(llvm::Value *value, int mask);
  Elements combineWarps(const Elements &partial, Combine combine);

  LaunchShape shape;
  int64_t groupSize = 1;
  /// This thread's number within its group.
  IndexExpr member;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H
