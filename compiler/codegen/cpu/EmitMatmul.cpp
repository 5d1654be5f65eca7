// A matmul in register tiles.
//
// A tile is a few rows of the left side times one panel of the right. It stays
// in registers for all of k, so each sum is made in order and the epilogue sees
// it whole. A task is one row of tiles across a block of panels that fits in
// the L2 cache, and neighbouring tasks share that block.

#include "compiler/codegen/cpu/EmitMatmul.h"
#include "passes/layouts/RegisterTile.h"

#include <numeric>

namespace hloc {

namespace {
class MatmulEmitter {
public:
  MatmulEmitter(KernelEmitter &kernel, CpuMapping &mapping)
      : kernel(kernel), mapping(mapping), nest(kernel.nest), b(nest.b),
        op(*kernel.fusion.getBody().getOps<PackedMatmulOp>().begin()),
        m(shapeOf(op)[1]), n(shapeOf(op)[2]), k(shapeOf(op.getRhs())[2]),
        panels(shapeOf(op.getRhs())[1]), width(shapeOf(op.getRhs())[3]),
        elementBytes(getElementBytes(elementOf(op))),
        lanes(std::gcd(width, mapping.getCpu().vectorBytes / elementBytes)) {
    // Rows are spread evenly, so that no tile is much thinner than the rest.
    tiles = llvm::divideCeilSigned(
        m, getTileRows(mapping.getCpu().vectorBytes, width / lanes));
    tileRows = llvm::divideCeilSigned(m, tiles);
    tile = Memory::allocate(nest, elementOf(op), tileRows * width);
  }

  void emit() {
    int64_t batch = shapeOf(op)[0], blocks = countBlocks(batch);
    mapping.forEachTask(
        batch * blocks * tiles, kernel.work, [&](IndexExpr task) {
          Index index = delinearize(task, {batch, blocks, tiles});
          IndexExpr block = index[1];
          nest.loop(
              (block * panels).floorDiv(blocks),
              ((block + 1) * panels).floorDiv(blocks), [&](IndexExpr panel) {
                splitLast(index[2], tiles, tileRows, m,
                          [&](IndexExpr at, int64_t rows) {
                            multiplyTile(index[0], at * tileRows, rows, panel);
                          });
                finishTile(index[0], index[2], panel);
              });
        });
  }

private:
  int64_t countBlocks(int64_t batch) const {
    constexpr int64_t kWantedTasks = 16;
    int64_t fitting = std::max<int64_t>(
        mapping.getCpu().l2Bytes / 2 / (k * width * elementBytes), 1);
    return std::clamp(llvm::divideCeilSigned(kWantedTasks, batch * tiles),
                      llvm::divideCeilSigned(panels, fitting), panels);
  }

  /// `position` counts pieces of `size` that cover `total`. Emits `body` for
  /// the whole ones, and again for the last if that is short.
  void splitLast(IndexExpr position, int64_t count, int64_t size, int64_t total,
                 function_ref<void(IndexExpr, int64_t)> body) {
    int64_t whole = total / size;
    if (whole == count)
      return body(position, size);
    nest.branch(nest.isWithin(position, 0, whole), [&] {
      body(nest.bind(nest.emit(position), {0, whole - 1}), size);
    });
    nest.branch(nest.isWithin(position, whole, count),
                [&] { body(nest.getConstant(whole), total % size); });
  }

  Elements addProducts(IndexExpr matrix, IndexExpr firstRow, IndexExpr panel,
                       IndexExpr depth, Elements sums) {
    int64_t vectors = width / lanes, rows = sums.size() / vectors;
    IndexExpr lane = nest.createLanes(lanes);
    SmallVector<Lanes> right;
    for (int64_t v = 0; v < vectors; ++v)
      right.emplace_back(
          b, kernel.elements
                 .emit(op.getRhs(), {matrix, panel, depth, lane + v * lanes})
                 .value);
    for (int64_t row = 0; row < rows; ++row) {
      Element scalar =
          kernel.elements.emit(op.getLhs(), {matrix, firstRow + row, depth});
      Lanes left(b, splatTo(b, scalar.value, lanes));
      for (int64_t v = 0; v < vectors; ++v) {
        Lanes sum(b, sums[row * vectors + v].value);
        sums[row * vectors + v] = sum.isFloat() ? left.timesPlus(right[v], sum)
                                                : left * right[v] + sum;
      }
    }
    return sums;
  }

  void multiplyTile(IndexExpr matrix, IndexExpr firstRow, int64_t rows,
                    IndexExpr panel) {
    constexpr int64_t kUnrolled = 4;
    IndexExpr zero = nest.getConstant(0);
    auto addRange = [&](IndexExpr first, int64_t count, Elements sums) {
      for (int64_t i = 0; i < count; ++i)
        sums = addProducts(matrix, firstRow, panel, first + i, sums);
      return sums;
    };
    Elements sums(rows * width / lanes,
                  splatTo(b, getZero(b, elementOf(op)), lanes));
    sums = nest.loop(zero, zero + k / kUnrolled, 1, sums,
                     [&](IndexExpr step, const Elements &carried) {
                       return addRange(step * kUnrolled, kUnrolled, carried);
                     });
    sums = addRange(zero + k / kUnrolled * kUnrolled, k % kUnrolled, sums);
    IndexExpr lane = nest.createLanes(lanes);
    for (auto [i, sum] : llvm::enumerate(sums))
      tile.store(nest, lane + int64_t(i) * lanes, sum);
  }

  /// A loop over the tile's rows keeps the epilogue's code small.
  void finishTile(IndexExpr matrix, IndexExpr tileNumber, IndexExpr panel) {
    IndexExpr firstRow = tileNumber * tileRows;
    Lanes last = nest.emit(firstRow + tileRows).call(llvm::Intrinsic::smin, m);
    IndexExpr end = nest.bind(last, {1, m});
    splitLast(panel, panels, width, n, [&](IndexExpr at, int64_t columns) {
      nest.loop(firstRow, end, [&](IndexExpr row) {
        int64_t vector = mapping.getRowWidth(columns, 2 * lanes);
        nest.forEachVector(
            columns, vector, {}, [&](IndexExpr column, const Elements &) {
              kernel.elements.substitute(
                  op,
                  tile.loadInBounds(nest, (row - firstRow) * width + column));
              kernel.writeResults({matrix, row, at * width + column},
                                  shapeOf(op));
              return Elements();
            });
      });
    });
  }

  KernelEmitter &kernel;
  CpuMapping &mapping;
  LoopNest &nest;
  LlvmBuilder &b;
  PackedMatmulOp op;
  int64_t m, n, k, panels, width, elementBytes, lanes;
  int64_t tiles, tileRows;
  Memory tile;
};
} // namespace

void emitMatmulKernel(KernelEmitter &kernel, CpuMapping &mapping) {
  MatmulEmitter(kernel, mapping).emit();
}

} // namespace hloc
