// A matmul in tiles, for the types that cuBLASLt lacks.
//
// A block computes 64 x 64 results and a thread 4 x 4 of them, from slabs of
// both sides that go through shared memory. Each sum is made in order.

#include "compiler/codegen/cuda/GpuKernels.h"
#include "ir/hloc/Launches.h"
#include "ir/target/Thresholds.h"

namespace hloc {

constexpr int64_t kSide = 64, kThreadSide = 4, kSlabDepth = 16;
constexpr int64_t kThreadsAcross = kSide / kThreadSide;
/// Keeps a thread's four elements aligned, and a slab's rows in other banks.
constexpr int64_t kPitch = kSide + kThreadSide;

namespace {
class MatmulEmitter {
public:
  MatmulEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(kernel.nest), b(nest.b),
        op(getMatmul(kernel.fusion)), m(shapeOf(op)[1]), n(shapeOf(op)[2]),
        k(shapeOf(op.getRhs())[2]) {}

  void emit() {
    Shape tiles = {shapeOf(op)[0], llvm::divideCeilSigned(m, kSide),
                   llvm::divideCeilSigned(n, kSide)};
    launch.chooseThreads(kBlockSize);
    IndexExpr thread = launch.getThread(), zero = nest.getConstant(0);
    ownRow = thread.floorDiv(kThreadsAcross) * kThreadSide;
    ownColumn = thread.mod(kThreadsAcross) * kThreadSide;
    launch.forEachBlock(product(tiles), [&](IndexExpr block) {
      Index tile = delinearize(block, tiles);
      matrix = tile[0];
      top = tile[1] * kSide;
      left = tile[2] * kSide;
      lhs = launch.allocate(elementOf(op), kSlabDepth * kPitch);
      rhs = launch.allocate(elementOf(op), kSlabDepth * kPitch);
      Elements none(kThreadSide,
                    splatTo(b, getZero(b, elementOf(op)), kThreadSide));
      finish(nest.loop(zero, zero + llvm::divideCeilSigned(k, kSlabDepth), 1,
                       none, [&](IndexExpr slab, Elements sums) {
                         fillSlabs(slab * kSlabDepth);
                         launch.synchronize();
                         sums = addProducts(sums);
                         launch.synchronize();
                         return sums;
                       }));
    });
  }

private:
  /// Past the last row or column any value does, and past the depth zero.
  void fillSlabs(IndexExpr start) {
    auto fill = [&](const Memory &slab, IndexExpr depth, IndexExpr position,
                    Element element) {
      slab.store(nest, depth * kPitch + position,
                 select(b, nest.isWithin(start + depth, 0, k), element,
                        getZero(b, elementOf(op))));
    };
    for (int64_t done = 0; done < kSide * kSlabDepth; done += kBlockSize) {
      IndexExpr at = launch.getThread() + done;
      IndexExpr depth = at.mod(kSlabDepth), row = at.floorDiv(kSlabDepth);
      Index index = {matrix, top + row};
      index.append(
          delinearize(start + depth, shapeOf(op.getLhs()).drop_front(2)));
      fill(lhs, depth, row, kernel.elements.emit(op.getLhs(), index));

      depth = at.floorDiv(kSide);
      IndexExpr column = at.mod(kSide);
      fill(rhs, depth, column,
           convert(b,
                   kernel.elements.emit(op.getRhs(),
                                        {matrix, nest.getConstant(0),
                                         start + depth, left + column}),
                   elementOf(op.getRhs()), elementOf(op)));
    }
  }

  Elements addProducts(Elements sums) {
    IndexExpr lanes = nest.createLanes(kThreadSide);
    for (int64_t depth = 0; depth < kSlabDepth; ++depth) {
      Element rows = lhs.loadInBounds(nest, ownRow + lanes + depth * kPitch);
      Lanes columns(
          b, rhs.loadInBounds(nest, ownColumn + lanes + depth * kPitch).value);
      for (auto [i, element] : llvm::enumerate(sums)) {
        Lanes row(b, splatTo(b, getLane(b, rows.value, i), kThreadSide));
        Lanes sum(b, element.value);
        element =
            sum.isFloat() ? row.timesPlus(columns, sum) : row * columns + sum;
      }
    }
    return sums;
  }

  void finish(const Elements &sums) {
    int64_t width = n % kThreadSide == 0 ? kThreadSide : 1;
    auto ifInside = [&](IndexExpr position, int64_t size,
                        function_ref<void(IndexExpr)> body) {
      nest.branch(nest.isWithin(position, 0, size),
                  [&] { body(nest.bind(nest.emit(position), {0, size - 1})); });
    };
    for (int64_t j = 0; j < kThreadSide; j += width)
      ifInside((left + ownColumn + j).floorDiv(width), n / width,
               [&](IndexExpr vector) {
                 IndexExpr column = vector * width + nest.createLanes(width);
                 for (int64_t i = 0; i < kThreadSide; ++i)
                   ifInside(top + ownRow + i, m, [&](IndexExpr row) {
                     kernel.elements.substitute(
                         op,
                         width == 1 ? getLane(b, sums[i].value, j) : sums[i]);
                     kernel.writeResults({matrix, row, column}, shapeOf(op));
                   });
               });
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  LlvmBuilder &b;
  PackedMatmulOp op;
  int64_t m, n, k;
  /// Where the block's tile is, and this thread's part within it.
  IndexExpr matrix, top, left, ownRow, ownColumn;
  Memory lhs, rhs;
};
} // namespace

void emitTiledMatmul(KernelEmitter &kernel, GpuLaunch &launch) {
  MatmulEmitter(kernel, launch).emit();
}

} // namespace hloc
