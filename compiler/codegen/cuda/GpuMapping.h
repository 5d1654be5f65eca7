// A GPU kernel gives each thread a few short vectors, or each row or column to
// a group of threads. Neighbouring threads touch neighbouring memory.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H
#define HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H

#include "compiler/codegen/kernels/Mapping.h"
#include "compiler/codegen/program/GpuLaunch.h"
#include "ir/target/Thresholds.h"

namespace hloc {

class GpuMapping : public Mapping {
public:
  explicit GpuMapping(GpuLaunch &launch)
      : Mapping(launch.nest), launch(launch) {}

  /// Lets forEachElement give a thread up to `count` lines, if there are
  /// threads enough. What is the same for every line is then done once.
  void allowLinesInThread(int64_t count) { maxLines = count; }
  /// Like forEachElement, but a group of threads shares the reductions of each
  /// index, through forEachInRow. One of them does the rest of `body`.
  void forEachColumn(const Domain &domain, int64_t width, const Workload &work,
                     function_ref<void(Index)> body);
  /// The threads that forEachRow gives to each row, so that each has about
  /// `share` elements if the rows are many.
  static int64_t getGroupSize(int64_t rows, int64_t length,
                              int64_t share = kWantedRowShare);
  void setRowShare(int64_t share) { rowShare = share; }

  int64_t getWidth(const Workload &work, int64_t vectors) const override;
  void forEachElement(const Domain &domain, int64_t width, const Workload &work,
                      function_ref<void(Index)> body) override;
  void forEachRow(const Domain &rows, int64_t length, const Workload &work,
                  function_ref<void(IndexExpr)> body) override;
  int64_t getRowWidth(int64_t size, int64_t width) const override;
  Elements forEachInRow(const Domain &line, int64_t width, Elements carried,
                        LoopNest::LoopBody body) override;
  Elements combineThreads(Elements partial, Combine combine) override;
  IndexExpr getMember() const override { return member; }
  Elements combineInOrder(Elements partial, int64_t count,
                          Combine combine) override;
  void synchronize() override;
  std::optional<Memory> allocateInGroup(Type element, IndexExpr first,
                                        int64_t size) override;

  GpuLaunch &launch;

private:
  /// Runs `body` in `count` groups of `groupSize` threads.
  void forEachGroup(const Size &count, function_ref<void(IndexExpr)> body);
  /// `first`, which is below `step`, and every step after it, below `end`.
  Elements forEachStep(IndexExpr first, int64_t step, int64_t end,
                       Elements carried, LoopNest::LoopBody body);
  IndexExpr getLanes(int64_t width);
  llvm::Value *getGroupMask();
  /// Of the first `count` members.
  Elements combineWarps(const Elements &partial, int64_t count,
                        Combine combine);

  int64_t maxLines = 1, rowShare = kWantedRowShare;
  /// Up to here, a thread's steps are written out.
  int64_t maxWrittenOut = 0;
  /// The threads of a group are `memberStride` apart.
  int64_t groupSize = 1, memberStride = 1;
  /// This thread's number within its group.
  IndexExpr member;
  /// One variable for each width, so that passes over a row share values.
  DenseMap<int64_t, IndexExpr> lanes;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_GPUMAPPING_H
