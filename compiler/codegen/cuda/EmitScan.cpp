// A scan in one pass over its input, in the tiles of ScanLayout.
//
// A block scans its tile in registers, publishes the total, and looks back for
// what comes before. The usual look-back takes whatever prefix happens to be
// ready, which lets timing choose the roundings. Here the totals form a fixed
// tree. With a radix of 10, tile 372 begins with
//
//   [0, 300) from 3 totals of level 2, [300, 370) from 7 of level 1, and
//   [370, 372) from 2 of level 0,
//
// and the last tile under each node publishes it. So no block waits on a chain
// longer than the tree is deep. Each word is published together with a mark,
// which makes fences needless.

#include "compiler/codegen/cuda/GpuKernels.h"
#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "ir/hloc/BlockOps.h"

namespace hloc {

namespace {
class ScanEmitter {
public:
  ScanEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(launch.nest), b(nest.b),
        op(cast<ScanOp>(kernel.getRootOp())),
        layout(op.getInputs(), op.getTile()) {}

  void emit() {
    int64_t threadsForLine = layout.getMembers() * layout.columns;
    int64_t linesInBlock = launch.chooseThreads(kBlockSize) / threadsForLine;
    IndexExpr thread = launch.getThread();
    column = thread.mod(layout.columns);
    member = thread.floorDiv(layout.columns).mod(layout.getMembers());
    inWarp = member.mod(layout.membersInWarp);
    warp = member.floorDiv(layout.membersInWarp);
    int64_t across = layout.lines / layout.outer;
    int64_t blocks =
        llvm::divideCeilSigned(layout.lines, linesInBlock) * layout.tiles;
    launch.forEachBlock(blocks, [&](IndexExpr block) {
      if (op.getState()) {
        Index at = delinearize(
            takeTicket(launch, kernel.outputs[0], nest.getConstant(0), blocks),
            {layout.outer, layout.tiles, across});
        tile = at[1];
        line = at[0] * across + at[2];
      } else {
        tile = nest.getConstant(0);
        line = block * linesInBlock + thread.floorDiv(threadsForLine);
      }
      // Threads past the end repeat the last line or column, and store nothing.
      IndexExpr known = nest.keepBelow(line, layout.lines);
      IndexExpr wanted = known.mod(across) * layout.columns + column;
      outer = known.floorDiv(across);
      inner = nest.keepBelow(wanted, layout.inner);
      isReal = nest.isWithin(line, 0, layout.lines) &
               nest.isWithin(wanted, 0, layout.inner);
      scanTile();
    });
  }

private:
  using Run = SmallVector<Elements, kScanRun>;

  Elements combine(Elements earlier, Elements later) {
    if (op.getIsBackward())
      std::swap(earlier, later);
    earlier.append(later);
    return kernel.elements.emitRegion(op.getBody(), earlier);
  }

  Elements combineIf(Lanes condition, const Elements &earlier,
                     const Elements &later) {
    return select(b, condition, combine(earlier, later), earlier);
  }

  Lanes isAtLeast(IndexExpr number, int64_t least) {
    return ~nest.isWithin(number, 0, least);
  }

  /// Visits this thread's run in one step, as one vector if it can. `first` is
  /// the number in the run of the piece's first element.
  void forEachPiece(
      int64_t step,
      function_ref<void(const Index &, Lanes isInside, int64_t first)> visit) {
    int64_t width =
        layout.inner == 1 && layout.length % kScanRun == 0 ? kScanRun : 1;
    int64_t pieces = layout.length / width;
    IndexExpr run = ((tile * layout.warps + warp) * layout.steps + step) *
                        layout.membersInWarp +
                    inWarp;
    for (int64_t first = 0; first < kScanRun; first += width) {
      IndexExpr piece = run * (kScanRun / width) + first;
      IndexExpr known = nest.keepBelow(piece, pieces);
      if (op.getIsBackward())
        known = known * -1 + (pieces - 1);
      visit({outer, known * width + nest.createLanes(width), inner},
            nest.isWithin(piece, 0, pieces), first);
    }
  }

  unsigned getLaneOf(unsigned number, unsigned width) {
    return op.getIsBackward() ? width - 1 - number : number;
  }

  /// What lies past the end of a line comes into no total that is stored.
  Run load(int64_t step) {
    Run run;
    forEachPiece(step, [&](const Index &index, Lanes, int64_t) {
      Elements piece = llvm::map_to_vector<2>(op.getInputs(), [&](Value input) {
        return kernel.elements.emit(input, index);
      });
      for (unsigned i = 0, width = nest.getWidth(index); i < width; ++i)
        run.push_back(getLane(b, piece, getLaneOf(i, width)));
    });
    return run;
  }

  void store(int64_t step, const Run &run) {
    ArrayRef<Memory> outputs = kernel.outputs.drop_front(bool(op.getState()));
    forEachPiece(step, [&](const Index &index, Lanes isInside, int64_t first) {
      unsigned width = nest.getWidth(index);
      isInside = isInside.wrap(isReal) & isInside;
      if (Value mask = op.getWanted()) {
        llvm::Value *wanted = kernel.elements.emit(mask, index).value;
        isInside = isInside & isInside.wrap(getWidth(wanted) == 1
                                                ? wanted
                                                : b.CreateOrReduce(wanted));
      }
      nest.branch(isInside, [&] {
        IndexExpr offset = linearize(
            nest.indices, index, {layout.outer, layout.length, layout.inner});
        for (auto [i, output] : llvm::enumerate(outputs)) {
          Elements lanes;
          for (unsigned lane = 0; lane < width; ++lane)
            lanes.push_back(run[first + getLaneOf(lane, width)][i]);
          output.store(nest, offset, joinLanes(b, lanes));
        }
      });
    });
  }

  Elements shiftUp(const Elements &elements, int64_t gap) {
    return shuffle(b, elements, Shuffle::Up, b.getInt32(gap * layout.columns));
  }

  Elements scanWarp(Elements total) {
    for (int64_t gap = 1; gap < layout.membersInWarp; gap *= 2)
      total = select(b, isAtLeast(inWarp, gap),
                     combine(shiftUp(total, gap), total), total);
    return total;
  }

  /// What member `number` of this warp has for this column.
  Elements getFromMember(const Elements &elements, IndexExpr number) {
    if (layout.membersInWarp == 1)
      return elements;
    IndexExpr thread = launch.getThread() + (number - inWarp) * layout.columns;
    return shuffle(b, elements, Shuffle::From,
                   nest.emit(thread).resize(32, false) & (kWarpSize - 1));
  }

  /// What each warp of the tile has for this column.
  SmallVector<Elements> gatherWarps(const Elements &own) {
    if (layout.warps == 1)
      return {own};
    Exchange all(launch, own, kBlockSize / layout.membersInWarp);
    IndexExpr slot =
        launch.getThread().floorDiv(kWarpSize) * layout.columns + column;
    all.put(nest.isWithin(inWarp, 0, 1), slot, own);
    return llvm::map_to_vector(llvm::seq(layout.warps), [&](int64_t other) {
      return all.get(slot + (warp * -1 + other) * layout.columns);
    });
  }

  /// The total of what the first `count` members have, unless that is 0.
  Elements reduceMembers(Elements own, IndexExpr count) {
    for (int64_t gap = 1; gap < layout.membersInWarp; gap *= 2)
      own = combineIf(
          nest.emit(member + gap) < nest.emit(count), own,
          shuffle(b, own, Shuffle::Xor, b.getInt32(gap * layout.columns)));
    SmallVector<Elements> warps = gatherWarps(own);
    Elements total = warps[0];
    for (int64_t other = 1; other < layout.warps; ++other)
      total = combineIf(isAtLeast(count, other * layout.membersInWarp + 1),
                        total, warps[other]);
    return total;
  }

  /// Extends `carry` over all the tiles before this one.
  Elements lookBack(Elements carry, Elements total) {
    Shape counts = layout.countTotals();
    int64_t radix = layout.getMembers();
    IndexExpr level = line * llvm::sum_of(counts), node = tile;
    auto mapEntry = [&](IndexExpr entry,
                        function_ref<Lanes(IndexExpr, Lanes)> access) {
      IndexExpr word = (level + entry) * layout.words;
      return mapWords(b, total, [&](Lanes own) {
        return access(
            std::exchange(word, word + 1) * layout.columns + column + 1, own);
      });
    };
    const Memory &state = kernel.outputs[0];
    Lanes publishes = nest.isWithin(member, 0, 1);
    SmallVector<std::pair<Lanes, Elements>> parts;
    for (int64_t count : counts) {
      nest.branch(publishes, [&] {
        mapEntry(node, [&](IndexExpr offset, Lanes own) {
          publish(nest, state, offset,
                  own.resize(64, false) | (int64_t{1} << 32));
          return own;
        });
      });
      IndexExpr digit = node.mod(radix);
      Elements sibling =
          nest.branch(nest.emit(member) < nest.emit(digit), total, [&] {
            return mapEntry(
                node - digit + member, [&](IndexExpr offset, Lanes) {
                  return awaitWord(nest, state, offset).resize(32, false);
                });
          });
      parts.emplace_back(isAtLeast(digit, 1), reduceMembers(sibling, digit));
      total = combine(parts.back().second, total);
      publishes = publishes & isAtLeast(digit, radix - 1);
      level = level + count;
      node = node.floorDiv(radix);
    }
    for (auto &[exists, part] : llvm::reverse(parts))
      carry = combineIf(exists, carry, part);
    return carry;
  }

  void scanTile() {
    SmallVector<Run, 0> runs;
    for (int64_t step = 0; step < layout.steps; ++step)
      runs.push_back(load(step));

    // For each step, the totals of the earlier members and of the whole warp.
    SmallVector<Elements> earlier, whole;
    Elements total;
    for (Run &run : runs) {
      for (int64_t i = 1; i < kScanRun; ++i)
        run[i] = combine(run[i - 1], run[i]);
      Elements scanned = scanWarp(run.back());
      earlier.push_back(layout.membersInWarp == 1 ? scanned
                                                  : shiftUp(scanned, 1));
      whole.push_back(
          getFromMember(scanned, nest.getConstant(layout.membersInWarp - 1)));
      total = total.empty() ? whole.back() : combine(total, whole.back());
    }

    SmallVector<Elements> warps = gatherWarps(total);
    Elements earlierWarps = total = warps[0];
    for (int64_t other = 1; other < layout.warps; ++other) {
      earlierWarps = select(b, isAtLeast(warp, other), total, earlierWarps);
      total = combine(total, warps[other]);
    }
    Elements carry = llvm::map_to_vector<2>(op.getInits(), [&](Value init) {
      return kernel.elements.emit(init, {});
    });
    if (op.getState())
      carry = lookBack(carry, total);
    carry = combineIf(isAtLeast(warp, 1), carry, earlierWarps);

    for (auto [step, run] : llvm::enumerate(runs)) {
      Elements before = combineIf(isAtLeast(inWarp, 1), carry, earlier[step]);
      for (Elements &element : run)
        element = combine(before, element);
      store(step, run);
      carry = combine(carry, whole[step]);
    }
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  LlvmBuilder &b;
  ScanOp op;
  ScanLayout layout;
  /// This thread's place in its tile. A member is `inWarp` of `warp`.
  IndexExpr column, member, inWarp, warp;
  IndexExpr line, tile;
  /// Its place in the inputs, and whether it has one.
  IndexExpr outer, inner;
  llvm::Value *isReal = nullptr;
};
} // namespace

void emitScanKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  ScanEmitter(kernel, launch).emit();
}

} // namespace hloc
