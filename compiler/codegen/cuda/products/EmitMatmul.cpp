// A matmul in tiles.
//
// A block goes through its piece of k in slabs. While its warps multiply one,
// the next few are on their way to shared memory. The sums then pass through
// that too, so that the epilogue is one short loop along rows.
//
// Where the number of rows varies, the kernel has a second, thin tile for runs
// that have few.

#include "compiler/codegen/cuda/products/Products.h"
#include "compiler/codegen/cuda/products/WarpProduct.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/ProductTiles.h"
#include "ir/target/Thresholds.h"

#include <numeric>

namespace hloc {

using llvm::divideCeilSigned;

namespace {
class MatmulEmitter {
public:
  MatmulEmitter(KernelEmitter &kernel, GpuLaunch &launch, TiledMatmulOp op,
                int64_t rows, int64_t columns)
      : kernel(kernel), launch(launch), nest(kernel.nest), b(nest.b), op(op),
        multiplier(elementOf(op.getLhs()), op.getTensorCores()),
        m(shapeOf(op)[1]), n(shapeOf(op)[2]), rows(rows), columns(columns),
        splits(op.getTile()[2]),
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
    Limits limits = kernel.getLimits();
    matrices = Domain(nest, shapeOf(op.getLhs())[0], limits, m * n);
    // Rows that are copied side by side must be neighbours.
    neededRows = Domain(nest, m, limits, n);
    if (!op.getLhsDepthLast())
      neededRows = neededRows.flatten();
    neededColumns = Domain(nest, n, limits).flatten();
    neededDepth = Domain(nest, op.getDepth(), getLimits(op, kSummedLimitsAttr));

    // Blocks that run together cover a squarish part, which shares the most.
    Domain down(divideCeilSigned(m, rows));
    band = neededRows.isWhole() ? std::gcd(down.bounds[0], 8) : 1;
    down.ends[0] = neededRows.count().ceilDiv(rows);
    order = Domain(splits) * matrices * down.inPieces(0, band) *
            neededColumns.inPieces(0, columns) * band;
  }

  Size countBlocks() const { return order.count(); }
  Size countRows() const { return neededRows.count(); }

  /// Gives the rows and the columns of a warp.
  std::pair<int64_t, int64_t> cutAmongWarps() {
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
    return {high, wide};
  }

  void emit(IndexExpr block, int64_t high, int64_t wide) {
    Index place = delinearize(launch.getThread().floorDiv(kWarpSize),
                              {rows / high, columns / wide});
    WarpProduct warp(launch, elementOf(op),
                     LanePositions(launch, left, place[0] * high, high, false),
                     LanePositions(launch, right, place[1] * wide, wide, true));
    Index at = order.locate(nest, block);
    ArrayRef<IndexExpr> tile = ArrayRef(at).take_back(3);
    split = at[0];
    matrix = linearize(nest.indices, ArrayRef(at).drop_front().drop_back(3),
                       matrices.bounds);
    top = (tile[0] * band + tile[2]) * rows;
    side = tile[1] * columns;
    // The padding puts the rows that are stored together in other banks.
    pitch =
        columns + std::max<int64_t>(4 * warp.columns.run / warp.rows.run, 4);
    launch.withSharedMemory([&] {
      shared = launch.allocate(
          std::max(stages * (left.getBytes() + right.getBytes()),
                   rows * pitch * multiplier.sumBytes));
      finish(warp, multiply(warp));
    });
  }

private:
  TileSource getSource(Value value, bool isDepthLast, const Domain &positions,
                       IndexExpr first, IndexExpr firstDepth) const {
    return {value,
            {matrix},
            first,
            firstDepth,
            isDepthLast ? positions : neededDepth,
            isDepthLast ? neededDepth.count() : positions.bounds[0]};
  }

  Elements multiply(const WarpProduct &warp) {
    SharedTile lhs(launch, left, shared, stages);
    SharedTile rhs(launch, right,
                   b.CreatePtrAdd(shared, b.getInt64(stages * left.getBytes())),
                   stages);
    IndexExpr zero = nest.getConstant(0), begin = split * slabs,
              end = zero + slabs;
    if (!neededDepth.isWhole()) {
      Size all = neededDepth.count().ceilDiv(depth);
      begin = nest.getShare(split, all, splits);
      end = nest.getShare(split + 1, all, splits) - begin;
    }
    auto fetchAround = [&](IndexExpr slab, function_ref<void()> meanwhile) {
      IndexExpr first = (begin + slab) * depth;
      SharedTile a = lhs.getStage(slab.mod(stages)),
                 c = rhs.getStage(slab.mod(stages));
      PendingPieces lefts =
          a.fetch(kernel, getSource(op.getLhs(), left.isDepthLast, neededRows,
                                    top, first));
      PendingPieces rights =
          c.fetch(kernel, getSource(op.getRhs(), right.isDepthLast,
                                    neededColumns, side, first));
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
      if (!neededDepth.isWhole() || slab.getRange().max + ahead < slabs) {
        fetchAround(slab + ahead, add);
      } else {
        commitCopies(b);
        add();
      }
      return sums;
    };
    nest.loop(zero, zero + ahead,
              [&](IndexExpr slab) { fetchAround(slab, [] {}); });
    if (!neededDepth.isWhole()) {
      Elements sums = nest.loop(zero, end, 1, warp.getZeros(), step);
      awaitCopies(b, 0);
      return sums;
    }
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
      nest.branch(
          nest.isBelow(row, countRows()) & nest.isWithin(column, 0, n), [&] {
            IndexExpr lanes = nest.createLanes(width);
            kernel.elements.substitute(
                op, staged.loadInBounds(nest,
                                        at[0] * pitch + at[1] * width + lanes));
            kernel.writeResults({split * (shapeOf(op)[0] / splits) + matrix,
                                 clampInto(nest, row, neededRows),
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
  Domain matrices, neededRows, neededColumns, neededDepth, order;
  int64_t band;

  /// Where the block's tile is.
  IndexExpr split, matrix, top, side;
  llvm::Value *shared = nullptr;
  /// From one row of the sums in shared memory to the next.
  int64_t pitch = 0;
};
} // namespace

void emitTiledMatmul(KernelEmitter &kernel, GpuLaunch &launch) {
  LoopNest &nest = kernel.nest;
  TiledMatmulOp op = *kernel.fusion.getBody().getOps<TiledMatmulOp>().begin();
  int64_t rows = op.getTile()[0], columns = op.getTile()[1];
  MatmulEmitter full(kernel, launch, op, rows, columns);
  auto [high, wide] = full.cutAmongWarps();
  int64_t warps = rows / high * columns / wide;
  launch.chooseThreads(warps * kWarpSize);
  if (full.countRows().isFixed() || rows <= kMinTiledSide)
    return launch.forEachBlock(full.countBlocks(), [&](IndexExpr block) {
      full.emit(block, high, wide);
    });

  Multiplier unit(elementOf(op.getLhs()), op.getTensorCores());
  MatmulEmitter thin(kernel, launch, op, unit.rowUnit, warps * unit.columnUnit);
  Size isFull = full.countRows().isAtLeast(kMinTiledSide + 1);
  Size blocks =
      (isFull * full.countBlocks()).max((1 - isFull) * thin.countBlocks());
  launch.forEachBlock(blocks, [&](IndexExpr block) {
    Lanes takesFull = nest.emit(nest.emit(isFull)).differs(0);
    nest.branch(takesFull, [&] { full.emit(block, high, wide); });
    nest.branch(~takesFull,
                [&] { thin.emit(block, unit.rowUnit, unit.columnUnit); });
  });
}

} // namespace hloc
