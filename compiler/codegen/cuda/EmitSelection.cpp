// Radix selection. A block holds a tile in registers, and finds the last key
// that stays digit by digit, from the highest: it counts the values among the
// keys that agree so far, and takes the one in which the wanted count ends.

#include "compiler/codegen/cuda/RadixTile.h"

namespace hloc {

namespace {
/// The keys below `key` stay, and the first `ties` of those equal to it.
struct Cut {
  Lanes key, ties;
};
} // namespace

static Cut findCut(const RadixTile &tile, ArrayRef<Lanes> keys, int64_t digits,
                   Lanes wanted) {
  LoopNest &nest = tile.nest;
  Memory counts = tile.allocateCounts(digits);
  Lanes prefix = keys[0].like(0);
  for (int64_t digit = digits - 1; digit >= 0; --digit) {
    for (auto [item, key] : llvm::enumerate(keys)) {
      Lanes agrees = tile.isInRow(tile.getPlace(item));
      if (digit + 1 < digits)
        agrees =
            agrees & key.shiftInZeros((digit + 1) * kRadixBits).equals(prefix);
      nest.branch(agrees, [&] { tile.countDigit(counts, key, digit); });
    }
    tile.launch.synchronize();
    Lanes count = tile.read(counts, tile.thread + digit * kRadix);
    Lanes rest = wanted - sumEarlierThreads(tile.launch, count);
    Elements found = {nest.emit(tile.thread).resize(32, false), rest};
    Exchange shared(tile.launch, found, 1);
    shared.put((rest > 0) & (rest <= count), nest.getConstant(0), found);
    found = shared.get(nest.getConstant(0));
    prefix = (prefix << kRadixBits) |
             prefix.wrap(found[0].value).resize(prefix.getBits(), false);
    wanted = wanted.wrap(found[1].value);
  }
  return {prefix, wanted};
}

static void selectInTile(const RadixTile &tile, SelectLeastOp op) {
  LoopNest &nest = tile.nest;
  const RadixLayout &layout = tile.layout;
  int64_t count = op.getCount();
  SmallVector<Elements> items;
  SmallVector<Lanes> keys;
  for (int64_t item : tile.getItems()) {
    items.push_back(tile.load(op.getInputs(), item));
    keys.push_back(tile.getKey(op.getKey(), items.back()));
  }
  Lanes left = nest.emit(tile.tile * -layout.tileLength + layout.length);
  Cut cut = findCut(tile, keys, op.getDigits(),
                    left.call(llvm::Intrinsic::smin, count).resize(32, false));

  // One word counts the lesser keys in its upper half, and ties in its lower.
  constexpr int kHalf = 16;
  struct Rank {
    Lanes isLess, isTie, earlier;
  };
  SmallVector<Rank> ranks;
  Lanes inWarp = cut.ties.like(0);
  for (auto [item, key] : llvm::enumerate(keys)) {
    Lanes isInRow = tile.isInRow(tile.getPlace(item));
    Lanes isLess = isInRow & key.isBelowUnsigned(cut.key);
    Lanes isTie = isInRow & key.equals(cut.key);
    Lanes less = vote(isLess), ties = vote(isTie);
    ranks.push_back({isLess, isTie,
                     inWarp + (countEarlierVotes(less) << kHalf) +
                         countEarlierVotes(ties)});
    inWarp = inWarp + (less.call(llvm::Intrinsic::ctpop) << kHalf) +
             ties.call(llvm::Intrinsic::ctpop);
  }
  Lanes earlierWarps = sumEarlierWarps(tile.launch, inWarp);
  IndexExpr first = tile.row * layout.countSelected(count) + tile.tile * count;
  for (auto [rank, item] : llvm::zip(ranks, items)) {
    Lanes earlier = earlierWarps + rank.earlier;
    Lanes ties = earlier & ((1 << kHalf) - 1);
    nest.branch(rank.isLess | (rank.isTie & (ties < cut.ties)), [&] {
      Lanes place = earlier.shiftInZeros(kHalf) +
                    ties.call(llvm::Intrinsic::smin, cut.ties);
      IndexExpr offset = first + tile.bind(place, count);
      for (auto [output, element] : llvm::zip(tile.kernel.outputs, item))
        output.store(nest, offset, element);
    });
  }
}

void emitSelectionKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  auto op = cast<SelectLeastOp>(kernel.getRootOp());
  RadixLayout layout(op.getInputs(), op.getItems());
  launch.chooseThreads(kBlockSize);
  launch.forEachBlock(layout.rows * layout.tiles, [&](IndexExpr block) {
    selectInTile({kernel, launch, layout, block}, op);
  });
}

} // namespace hloc
