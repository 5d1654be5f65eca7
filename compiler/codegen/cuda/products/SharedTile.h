// One side of a product, in shared memory.
//
// A tile lies as its source does: in lines along the depth, or along the
// positions, which are the rows or the columns of the result. A warp reads the
// same 16 bytes of eight lines at once. So that those are in different banks,
// the pieces of a line are permuted by an exclusive or with its number:
//
//   line 0   0 1 2 3 4 5 6 7
//   line 1   1 0 3 2 5 4 7 6
//   line 2   2 3 0 1 6 7 4 5

#ifndef HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_SHAREDTILE_H
#define HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_SHAREDTILE_H

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "compiler/codegen/program/GpuLaunch.h"

namespace hloc {

/// What fills a tile. The dimensions of `value` after `outer` count its lines,
/// but for the last, which runs along them. Past what is needed there are
/// zeros.
struct TileSource {
  Value value;
  Index outer;
  IndexExpr firstPosition, firstDepth;
  /// Lines are numbered among those that are needed.
  Domain lines;
  Size length;
};

/// What a thread has computed for a tile, and not yet stored.
struct PendingPiece {
  IndexExpr number;
  llvm::Value *bits;
};
using PendingPieces = SmallVector<PendingPiece>;

class SharedTile {
public:
  struct Layout {
    Type element;
    int64_t positions, depth;
    bool isDepthLast, isForTensorCores;

    int64_t getBytes() const {
      return positions * depth * getElementBytes(element);
    }
  };

  /// `address` has room for `stages` of them. This is the first.
  SharedTile(GpuLaunch &launch, Layout layout, llvm::Value *address,
             int64_t stages = 1);
  SharedTile getStage(IndexExpr stage) const;

  /// The block starts to fill the tile. What lies in memory as it is wanted is
  /// copied asynchronously. The rest is computed, and left for `store`.
  PendingPieces fetch(KernelEmitter &kernel, const TileSource &source) const;
  void store(const PendingPieces &pieces) const;

  /// In `memory`. Lanes of `along` stay within 16 bytes.
  IndexExpr getOffset(IndexExpr line, IndexExpr along) const;
  llvm::Value *getAddress(IndexExpr line, IndexExpr along) const;

  Layout layout;
  Memory memory;
  /// The elements in 16 bytes.
  int64_t piece;

private:
  /// Where piece `number` of the tile, of `run` elements, is in the source.
  std::pair<IndexExpr, IndexExpr> locate(const TileSource &source,
                                         IndexExpr number, int64_t run) const;
  IndexExpr getSourceLine(IndexExpr line) const;
  void copy(KernelEmitter &kernel, const TileSource &source, int64_t run) const;
  void ifInside(IndexExpr number, int64_t run, function_ref<void()> body) const;

  GpuLaunch *launch;
  int64_t lines, length;
  IndexExpr start;
};

/// How many elements of `value` one asynchronous copy can take: 4, 8 or 16
/// bytes that are adjacent and aligned in an input. 0 if they must be computed.
int64_t findCopiedRun(KernelEmitter &kernel, Value value);

/// Ends the group of copies that this thread has started.
void commitCopies(LlvmBuilder &b);
/// Until all but the last `groups` have arrived, for this thread.
void awaitCopies(LlvmBuilder &b, int64_t groups);

/// The offset of the `number`th of `domain`, or past its end, of the last.
IndexExpr clampInto(LoopNest &nest, IndexExpr number, const Domain &domain);
/// `position` begins a run of so many elements. Moves it back if that would be
/// past `size`, so that a whole vector can be loaded there.
IndexExpr clampRun(LoopNest &nest, IndexExpr position, int64_t run,
                   int64_t size);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_SHAREDTILE_H
