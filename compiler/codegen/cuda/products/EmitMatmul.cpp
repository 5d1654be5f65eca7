// A matmul in tiles.
//
// A block goes through its piece of k in slabs. While its warps multiply one,
// the next few are on their way to shared memory. The sums then pass through
// that too, so that the epilogue is one short loop along rows.

#include "compiler/codegen/cuda/products/Products.h"
#include "compiler/codegen/cuda/products/WarpProduct.h"
#include "ir/target/ProductTiles.h"
#include "ir/target/Thresholds.h"

#include <numeric>

namespace hloc {

using llvm::divideCeilSigned;

namespace {
class MatmulEmitter {
public:
  MatmulEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(kernel.nest), b(nest.b),
        op(*kernel.fusion.getBody().getOps<TiledMatmulOp>().begin()),
        multiplier(elementOf(op.getLhs()), op.getTensorCores()),
        m(shapeOf(op)[1]), n(shapeOf(op)[2]), rows(op.getTile()[0]),
        columns(op.getTile()[1]), splits(op.getTile()[2]),
        depth(MatmulTile::getSlabDepth(multiplier, op.getDepth())),
        slabs(divideCeilSigned(op.getDepth(), depth * splits)),
        left{elementOf(op.getLhs()), rows, depth, op.getLhsDepthLast(),
             op.getTensorCores()},
        right{elementOf(op.getRhs()), columns, depth, op.getRhsDepthLast(),
              op.getTensorCores()} {
    // Small slabs need more under way to keep the memory busy.
    stages =
        std::min(std::clamp(kSharedBytes / (left.getBytes() + right.getBytes()),
                            kMinStages, 2 * kMinStages),
                 slabs + 1);
  }

  void emit() {
    WarpProduct warp = cutAmongWarps();
    // Blocks that run together cover a squarish part, which shares the most.
    int64_t down = divideCeilSigned(m, rows), band = std::gcd(down, 8);
    Shape order = {splits, shapeOf(op)[0] / splits, down / band,
                   divideCeilSigned(n, columns), band};
    launch.forEachBlock(product(order), [&](IndexExpr block) {
      Index at = delinearize(block, order);
      split = at[0];
      matrix = at[1];
      top = (at[2] * band + at[4]) * rows;
      side = at[3] * columns;
      // The padding puts the rows that are stored together in other banks.
      pitch =
          columns + std::max<int64_t>(4 * warp.columns.run / warp.rows.run, 4);
      shared = launch.allocate(
          std::max(stages * (left.getBytes() + right.getBytes()),
                   rows * pitch * multiplier.sumBytes));
      finish(warp, multiply(warp));
    });
  }

private:
  WarpProduct cutAmongWarps() {
    // What is computed on its way to a tile waits in registers.
    bool isCopied = findCopiedRun(kernel, op.getLhs()) &&
                    findCopiedRun(kernel, op.getRhs());
    int64_t most =
        isCopied ? multiplier.maxSums : rows * columns * kWarpSize / kBlockSize;
    int64_t high = rows, wide = columns;
    while (high * wide > std::min(most, rows * columns / kWarpSchedulers)) {
      int64_t down = high / multiplier.rowUnit,
              across = wide / multiplier.columnUnit;
      if (down * across == 1)
        break;
      (across >= down ? wide : high) /= 2;
    }
    launch.chooseThreads(rows / high * columns / wide * kWarpSize);
    Index place = delinearize(launch.getThread().floorDiv(kWarpSize),
                              {rows / high, columns / wide});
    return {launch, elementOf(op),
            LanePositions(launch, left, place[0] * high, high, false),
            LanePositions(launch, right, place[1] * wide, wide, true)};
  }

  Elements multiply(const WarpProduct &warp) {
    SharedTile lhs(launch, left, shared, stages);
    SharedTile rhs(launch, right,
                   b.CreatePtrAdd(shared, b.getInt64(stages * left.getBytes())),
                   stages);
    auto fetchAround = [&](IndexExpr slab, function_ref<void()> meanwhile) {
      IndexExpr first = (split * slabs + slab) * depth;
      SharedTile a = lhs.getStage(slab.mod(stages)),
                 c = rhs.getStage(slab.mod(stages));
      PendingPieces lefts =
          a.fetch(kernel, {op.getLhs(), {matrix}, top, first});
      PendingPieces rights =
          c.fetch(kernel, {op.getRhs(), {matrix}, side, first});
      commitCopies(b);
      meanwhile();
      a.store(lefts);
      c.store(rights);
    };
    // Past the barrier, nobody reads the stage that is filled next.
    int64_t ahead = stages - 1;
    auto step = [&](IndexExpr slab, Elements sums) {
      awaitCopies(b, ahead - 1);
      launch.synchronize();
      auto add = [&] {
        sums = warp.addProducts(sums, lhs.getStage(slab.mod(stages)),
                                rhs.getStage(slab.mod(stages)));
      };
      if (slab.getRange().max + ahead < slabs) {
        fetchAround(slab + ahead, add);
      } else {
        commitCopies(b);
        add();
      }
      return sums;
    };
    IndexExpr zero = nest.getConstant(0), end = zero + slabs;
    nest.loop(zero, zero + ahead,
              [&](IndexExpr slab) { fetchAround(slab, [] {}); });
    Elements sums = nest.loop(zero, end - ahead, 1, warp.getZeros(), step);
    return nest.loop(end - ahead, end, 1, sums, step);
  }

  void finish(const WarpProduct &warp, const Elements &sums) {
    Memory staged = {shared, elementOf(op), rows * pitch, kVectorBytes};
    launch.synchronize();
    IndexExpr run = nest.createLanes(warp.columns.run);
    for (int64_t i = 0; i < warp.rows.count; ++i)
      for (int64_t j = 0; j < warp.columns.count; j += warp.columns.run)
        staged.store(nest, warp.rows[i] * pitch + warp.columns[j] + run,
                     warp.getRun(sums, i, j));
    launch.synchronize();

    int64_t width = std::gcd(n, kVectorBytes / kernel.work.elementBytes);
    launch.forEachInBlock(rows * columns / width, [&](IndexExpr number) {
      Index at = delinearize(number, {rows, columns / width});
      IndexExpr row = top + at[0], column = side + at[1] * width;
      nest.branch(nest.isWithin(row, 0, m) & nest.isWithin(column, 0, n), [&] {
        IndexExpr lanes = nest.createLanes(width);
        kernel.elements.substitute(
            op,
            staged.loadInBounds(nest, at[0] * pitch + at[1] * width + lanes));
        kernel.writeResults({split * (shapeOf(op)[0] / splits) + matrix,
                             clampRun(nest, row, 1, m),
                             clampRun(nest, column, width, n) + lanes},
                            shapeOf(op));
      });
    });
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  LlvmBuilder &b;
  TiledMatmulOp op;
  Multiplier multiplier;
  int64_t m, n, rows, columns, splits;
  /// Of a slab; and how many a block has, in all and in shared memory.
  int64_t depth, slabs, stages;
  SharedTile::Layout left, right;

  /// Where the block's tile is.
  IndexExpr split, matrix, top, side;
  llvm::Value *shared = nullptr;
  /// From one row of the sums in shared memory to the next.
  int64_t pitch = 0;
};
} // namespace

void emitTiledMatmul(KernelEmitter &kernel, GpuLaunch &launch) {
  MatmulEmitter(kernel, launch).emit();
}

} // namespace hloc
