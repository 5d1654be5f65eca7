// A block reads a square tile of an input along its rows, into shared memory,
// and takes it out along its columns. Both loads and stores are then coalesced.

#include "compiler/codegen/cuda/GpuKernels.h"
#include "ir/target/Thresholds.h"

namespace hloc {

namespace {
class TileEmitter {
public:
  TileEmitter(KernelEmitter &kernel, GpuLaunch &launch, IndexExpr block)
      : kernel(kernel), launch(launch), nest(launch.nest), block(block),
        blockScope(nest.getScope()), across(launch.getThread().mod(kTileSide)),
        down(launch.getThread().floorDiv(kTileSide)),
        step(down.getRange().max + 1) {}

  void emit(Index index, ArrayRef<int64_t> domain, int64_t dim) {
    auto loader = [&](const Memory &input, IndexExpr offset) {
      return load(input, offset);
    };
    kernel.elements.setLoader(loader);
    IndexExpr left = index.back() * kTileSide, top = index[dim] * kTileSide;
    forEachInTile(across, kTileSide, left, domain.back(), [&](IndexExpr x) {
      column = x;
      index.back() = left + x;
      forEachInTile(down, step, top, domain[dim], [&](IndexExpr y) {
        line = y;
        index[dim] = top + y;
        kernel.writeResults(index, domain);
      });
    });
    kernel.elements.setLoader(nullptr);
  }

private:
  /// Along one side of a tile that begins at `start`, of `size` in all.
  void forEachInTile(IndexExpr first, int64_t stride, IndexExpr start,
                     int64_t size, function_ref<void(IndexExpr)> body) {
    if (size % kTileSide == 0) {
      for (int64_t done = 0; done < kTileSide; done += stride)
        body(nest.bind(nest.emit(first + done), {0, kTileSide - 1}));
      return;
    }
    Lanes end =
        nest.emit(start * -1 + size).call(llvm::Intrinsic::smin, kTileSide);
    nest.loop(first, nest.bind(end, {1, kTileSide}), stride, {},
              [&](IndexExpr at, const Elements &) {
                body(at);
                return Elements();
              });
  }

  std::optional<Element> load(const Memory &input, IndexExpr offset) {
    int64_t stride = offset.getStride(column.getAtom()).value_or(0);
    if (offset.getStride(line.getAtom()) != 1 || std::abs(stride) <= 1)
      return std::nullopt;
    // The whole block must agree on the tile, and reach the barrier.
    IndexExpr corner = offset - line - column * stride;
    if (blockScope->branch ||
        !llvm::all_of(corner.getVariables(), [&](const IndexAtom *variable) {
          return variable == block.getAtom();
        }))
      return std::nullopt;

    int64_t bytes = getElementBytes(input.element);
    int64_t pitch = kTileSide + std::max<int64_t>(kBankBytes / bytes, 1);
    Memory &tile = tiles[{&input, corner.getAsOpaquePointer(), stride}];
    if (!tile.address) {
      if (!launch.hasRoom(kTileSide * pitch * bytes))
        return std::nullopt;
      LoopNest::Visit visit(nest, blockScope);
      tile = launch.allocate(input.element, kTileSide * pitch);
      for (int64_t done = 0; done < kTileSide; done += step)
        tile.store(nest, (down + done) * pitch + across,
                   input.load(nest, corner + (down + done) * stride + across));
      launch.synchronize();
    }
    return tile.loadInBounds(nest, column * pitch + line);
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  IndexExpr block;
  Scope *blockScope;
  /// This thread's place among the block's rows of threads, and their number.
  IndexExpr across, down;
  int64_t step;
  /// The element of the tile that is being computed.
  IndexExpr line, column;
  std::map<std::tuple<const Memory *, const void *, int64_t>, Memory> tiles;
};
} // namespace

void emitTiledTranspose(KernelEmitter &kernel, GpuLaunch &launch,
                        ArrayRef<int64_t> domain, int64_t dim) {
  Domain tiles = kernel.limit(domain)
                     .inPieces(dim, kTileSide)
                     .inPieces(domain.size() - 1, kTileSide);
  launch.chooseThreads(kBlockSize);
  launch.forEachBlock(tiles.count(), [&](IndexExpr block) {
    TileEmitter(kernel, launch, block)
        .emit(tiles.locate(kernel.nest, block), domain, dim);
  });
}

} // namespace hloc
