// How a target spreads one kernel's work over threads and lanes. Everything
// else about a kernel is the same on a CPU and on a GPU.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_MAPPING_H
#define HLOC_COMPILER_CODEGEN_KERNELS_MAPPING_H

#include "compiler/codegen/kernels/Domain.h"
#include "compiler/codegen/kernels/Memory.h"
#include "ir/target/Costs.h"

namespace hloc {

class Mapping {
public:
  using Combine = function_ref<Elements(Elements, Elements)>;

  explicit Mapping(LoopNest &nest) : nest(nest) {}
  virtual ~Mapping() = default;

  /// The lanes that suit `vectors` vector registers for each value.
  virtual int64_t getWidth(const Workload &work, int64_t vectors) const = 0;

  /// Emits `body` for every index into `domain`, with at most `width` lanes
  /// along the last dimension. A kernel calls this or forEachRow, once.
  virtual void forEachElement(const Domain &domain, int64_t width,
                              const Workload &work,
                              function_ref<void(Index)> body) = 0;

  /// Gives each row to a group of threads, which all run `body`.
  virtual void forEachRow(const Domain &rows, int64_t length,
                          const Workload &work,
                          function_ref<void(IndexExpr)> body) = 0;
  /// The lanes that forEachInRow should use for `size` elements: a power of
  /// two, and no more than `size`.
  virtual int64_t getRowWidth(int64_t size, int64_t width) const = 0;
  /// Shares a domain of one dimension among the lanes and threads of the group.
  /// The last call of `body` may have fewer lanes.
  virtual Elements forEachInRow(const Domain &line, int64_t width,
                                Elements carried, LoopNest::LoopBody body) = 0;
  /// Combines what each thread of the group has, and gives all the result.
  virtual Elements combineThreads(Elements partial, Combine combine) = 0;
  /// This thread's number within its group.
  virtual IndexExpr getMember() const { return nest.getConstant(0); }
  /// Whether loops over a row should be shared as one, because their innermost
  /// has too few elements for the threads of the group.
  bool wouldIdle(ArrayRef<int64_t> loops, int64_t width) const {
    int64_t members = getMember().getRange().max + 1;
    return members > 1 && loops.size() > 1 && loops.back() < members * width;
  }
  /// Like combineThreads, but of the first `count` members, in their order.
  virtual Elements combineInOrder(Elements partial, int64_t count,
                                  Combine combine) {
    return partial;
  }
  /// Lets the threads of the group see what each other stored.
  virtual void synchronize() = 0;
  /// Memory for `size` elements of a tensor from `first` on, if the group has
  /// any that is faster than the tensor's own.
  virtual std::optional<Memory> allocateInGroup(Type element, IndexExpr first,
                                                int64_t size) {
    return std::nullopt;
  }

protected:
  LoopNest &nest;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_MAPPING_H
