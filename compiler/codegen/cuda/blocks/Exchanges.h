// How values pass between the threads of a warp, the warps of a block, and the
// blocks of a launch.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_BLOCKS_EXCHANGES_H
#define HLOC_COMPILER_CODEGEN_CUDA_BLOCKS_EXCHANGES_H

#include "compiler/codegen/program/GpuLaunch.h"

namespace hloc {

/// Applies `transform` to each lane of each part.
Elements mapScalars(LlvmBuilder &b, const Elements &elements,
                    function_ref<llvm::Value *(llvm::Value *)> transform);
/// The same to each i32 of their bits.
Elements mapWords(LlvmBuilder &b, const Elements &elements,
                  function_ref<llvm::Value *(Lanes)> transform);

/// A thread gets the values of the one that is `operand` below it, whose number
/// differs by those bits, or that has that number.
enum class Shuffle { Up, Xor, From };
/// `mask` names the threads of the warp that take part; by default, all.
Elements shuffle(LlvmBuilder &b, const Elements &elements, Shuffle kind,
                 llvm::Value *operand, llvm::Value *mask = nullptr);
void synchronizeWarp(LlvmBuilder &b, llvm::Value *mask = nullptr);
/// A bit for each thread of the warp.
Lanes vote(Lanes condition);
/// How many of those bits are of threads before this one.
Lanes countEarlierVotes(Lanes votes);

/// Slots in shared memory, each for a list of elements like `like`. Another
/// barrier must come between reading them and writing them again.
class Exchange {
public:
  Exchange(GpuLaunch &launch, const Elements &like, int64_t slots);

  /// All the threads of the block call this, which ends with a barrier.
  void put(llvm::Value *isWriter, IndexExpr slot, const Elements &elements);
  Elements get(IndexExpr slot);

private:
  GpuLaunch &launch;
  Elements like;
  SmallVector<llvm::Value *> arrays;
};

/// The sum of what the earlier warps of the block have. It holds a barrier.
Lanes sumEarlierWarps(GpuLaunch &launch, Lanes ofWarp);
/// And of what the earlier threads have.
Lanes sumEarlierThreads(GpuLaunch &launch, Lanes own);

/// Of integers of 32 or 64 bits, in shared or in global memory. None of these
/// orders any other access.
Lanes updateAtomically(LoopNest &nest, const Memory &memory, IndexExpr offset,
                       llvm::AtomicRMWInst::BinOp op, llvm::Value *operand);
void publish(LoopNest &nest, const Memory &memory, IndexExpr offset,
             llvm::Value *word);
/// What another block publishes there, as soon as that is not 0.
Lanes awaitWord(LoopNest &nest, const Memory &memory, IndexExpr offset);

/// Numbers the `count` blocks of a launch in the order in which they start, by
/// a counter that was 0. A block may wait for those with lower numbers, since
/// they are running or done.
IndexExpr takeTicket(GpuLaunch &launch, const Memory &memory, IndexExpr counter,
                     int64_t count);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_BLOCKS_EXCHANGES_H
