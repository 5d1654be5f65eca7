// One tile of RadixLayout, as the kernels that sort and select hold it.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_RADIXTILE_H
#define HLOC_COMPILER_CODEGEN_CUDA_RADIXTILE_H

#include "compiler/codegen/cuda/GpuKernels.h"
#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "ir/hloc/BlockOps.h"

namespace hloc {

/// A warp has consecutive elements, and its threads have 32 neighbours as their
/// first items, the next 32 as their second, and so on.
struct RadixTile {
  /// `number` counts the tiles of all rows.
  RadixTile(KernelEmitter &kernel, GpuLaunch &launch, const RadixLayout &layout,
            IndexExpr number)
      : kernel(kernel), launch(launch), nest(launch.nest), layout(layout),
        thread(launch.getThread()), warp(thread.floorDiv(kWarpSize)),
        row(number.floorDiv(layout.tiles)), tile(number.mod(layout.tiles)) {}

  auto getItems() const { return llvm::seq(layout.items); }
  /// Within the tile.
  IndexExpr getPlace(int64_t item) const {
    return (warp * layout.items + item) * kWarpSize + thread.mod(kWarpSize);
  }
  Lanes isInRow(IndexExpr place) const {
    return nest.isWithin(tile * layout.tileLength + place, 0, layout.length);
  }
  /// A place past the end of the row gets its last element.
  Elements load(ValueRange inputs, int64_t item) const {
    Index index = {row,
                   nest.keepBelow(tile * layout.tileLength + getPlace(item),
                                  layout.length)};
    return llvm::map_to_vector<2>(inputs, [&](Value input) {
      return kernel.elements.emit(input, index);
    });
  }
  Lanes getKey(Region &key, const Elements &elements) const {
    return {nest.b, kernel.elements.emitRegion(key, elements)[0].value};
  }
  /// An i32 below `size` as an index.
  IndexExpr bind(Lanes value, int64_t size) const {
    return nest.bind(value.resize(64, false), {0, size - 1});
  }
  Lanes read(const Memory &words, IndexExpr offset) const {
    return {nest.b, words.loadInBounds(nest, offset).value};
  }
  Memory allocateWords(int64_t size) const {
    return launch.allocate(IntegerType::get(kernel.fusion.getContext(), 32),
                           size);
  }
  /// Zeros, for each value of `digits` digits. It holds a barrier.
  Memory allocateCounts(int64_t digits) const {
    Memory counts = allocateWords(digits * kRadix);
    for (int64_t digit = 0; digit < digits; ++digit)
      counts.store(nest, thread + digit * kRadix, nest.b.getInt32(0));
    launch.synchronize();
    return counts;
  }
  /// Adds one to the count of that digit of `key`.
  void countDigit(const Memory &counts, Lanes key, int64_t digit) const {
    Lanes value = key.shiftInZeros(digit * kRadixBits) & (kRadix - 1);
    updateAtomically(nest, counts, bind(value, kRadix) + digit * kRadix,
                     llvm::AtomicRMWInst::Add, nest.b.getInt32(1));
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  const RadixLayout &layout;
  IndexExpr thread, warp, row, tile;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_RADIXTILE_H
