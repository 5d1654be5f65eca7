// Loop kernels whose input lies across their lanes. They go tile by tile, so
// that both the loads and the stores are of whole vectors.

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "ir/target/Thresholds.h"

#include "llvm/Analysis/VectorUtils.h"

namespace hloc {

bool ElementEmitter::isTransposed(IndexExpr offset) {
  if (!tileLine || tileLine.isConstant() ||
      offset.getStride(tileLine.getAtom()) != 1 ||
      std::abs(nest.getLaneStride(offset).value_or(0)) <= 1)
    return false;
  return nest.getScopeOf(offset - tileLine)->depth <
         nest.getScopeOf(tileLine)->depth;
}

/// Interleaving the two halves log2(n) times transposes n vectors of n lanes.
static void transposeSquare(LlvmBuilder &b,
                            SmallVector<llvm::Value *> &vectors) {
  size_t side = vectors.size();
  SmallVector<int, 16> mask = llvm::createInterleaveMask(side, 2);
  for (size_t done = 1; done < side; done *= 2) {
    SmallVector<llvm::Value *> next;
    for (size_t i = 0; i < side; ++i)
      next.push_back(
          b.CreateShuffleVector(vectors[i / 2], vectors[(side + i) / 2],
                                ArrayRef(mask).slice(i % 2 * side, side)));
    vectors = next;
  }
}

ElementEmitter::Scoped ElementEmitter::loadTransposed(const Memory &input,
                                                      IndexExpr offset) {
  int64_t lines = tileLine.getRange().max + 1, width = nest.getWidth(offset);
  int64_t side = llvm::PowerOf2Ceil(std::max(lines, width));
  Memory tile = Memory::allocate(nest, input.element, side * side);
  IndexExpr corner = offset - tileLine, lanes;
  {
    LoopNest::Visit visit(nest, nest.getScopeOf(corner));
    IndexExpr first = nest.getFirstLane(corner) + nest.createLanes(lines);
    auto widen = [&](llvm::Value *part) {
      return b.CreateShuffleVector(
          splatTo(b, part, lines),
          llvm::createSequentialMask(0, lines, side - lines));
    };
    SmallVector<llvm::Value *> reals, imags;
    for (int64_t lane = 0; lane < side; ++lane) {
      Element vector =
          lane < width
              ? input.load(nest, first + lane * *nest.getLaneStride(offset))
              : getZero(b, input.element);
      vector = vector.map(widen);
      reals.push_back(vector.value);
      imags.push_back(vector.imag);
    }
    transposeSquare(b, reals);
    if (imags[0])
      transposeSquare(b, imags);
    for (int64_t line = 0; line < lines; ++line)
      tile.store(nest, nest.createLanes(side) + line * side,
                 {reals[line], imags[line]});
    lanes = nest.createLanes(width);
  }
  LoopNest::Visit visit(nest, nest.getScopeOf(tileLine));
  return {tile.load(nest, tileLine * side + lanes), nest.getScope()};
}

void emitTransposingKernel(KernelEmitter &kernel, ArrayRef<int64_t> domain,
                           int64_t dim, int64_t side) {
  LoopNest &nest = kernel.nest;
  int64_t whole = domain[dim] / side, rest = domain[dim] % side;
  Domain runs = kernel.limit(domain);
  Size tiles = runs.ends[dim].isFixed()
                   ? whole
                   : runs.ends[dim].ceilDiv(side).min(whole);
  runs.bounds[dim] = llvm::divideCeilSigned(whole, kTilesInRun);
  runs.ends[dim] = tiles.ceilDiv(kTilesInRun);
  kernel.mapping.forEachElement(runs, side, kernel.work, [&](Index index) {
    IndexExpr run = index[dim], zero = nest.getConstant(0);
    auto emitTile = [&](IndexExpr first, int64_t lines) {
      nest.loop(zero, zero + lines, [&](IndexExpr line) {
        kernel.elements.setTileLine(line);
        index[dim] = first + line;
        kernel.writeResults(index, domain);
      });
    };
    nest.loop(nest.getShare(run, tiles, runs.ends[dim]),
              nest.getShare(run + 1, tiles, runs.ends[dim]),
              [&](IndexExpr tile) { emitTile(tile * side, side); });
    if (rest != 0)
      nest.branch(nest.isWithin(run, 0, 1),
                  [&] { emitTile(zero + whole * side, rest); });
  });
}

} // namespace hloc
