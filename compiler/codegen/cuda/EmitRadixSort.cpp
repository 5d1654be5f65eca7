// A stable radix sort from the lowest digit up, after Adinets and Merrill's
// Onesweep. One kernel counts all the digits. Then each digit takes one pass:
// a block ranks its tile, learns from the earlier tiles how many of each value
// they hold, and moves its elements through shared memory, so that those with
// one value are stored together. A row that is one tile stays on the chip for
// all its digits.
//
// Only counts pass between blocks, so their order changes nothing.

#include "compiler/codegen/cuda/RadixTile.h"

namespace hloc {

void emitRadixCountKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  auto op = cast<RadixCountOp>(kernel.getRootOp());
  RadixLayout layout(op.getKeys(), op.getItems());
  ArrayRef<int64_t> state = shapeOf(op.getState());
  LoopNest &nest = launch.nest;
  launch.chooseThreads(kBlockSize);
  launch.forEachBlock(layout.rows * layout.tiles, [&](IndexExpr block) {
    RadixTile tile(kernel, launch, layout, block);
    auto keys = llvm::map_to_vector(tile.getItems(), [&](int64_t item) {
      return Lanes(nest.b, tile.load(op.getKeys(), item)[0].value);
    });
    Memory counts = tile.allocateCounts(state[0]);
    for (auto [item, key] : llvm::enumerate(keys))
      nest.branch(tile.isInRow(tile.getPlace(item)), [&] {
        for (int64_t digit = 0; digit < state[0]; ++digit)
          tile.countDigit(counts, key, digit);
      });
    launch.synchronize();
    for (int64_t digit = 0; digit < state[0]; ++digit) {
      Lanes count = tile.read(counts, tile.thread + digit * kRadix);
      nest.branch(count.differs(0), [&] {
        updateAtomically(nest, kernel.outputs[0],
                         tile.row * kRadix + tile.thread + digit * state[1],
                         llvm::AtomicRMWInst::Add, count);
      });
    }
  });
}

namespace {
/// What a tile publishes for each value is a count, above one of these marks.
enum Mark { kOfTile = 1, kUpToTile = 2 };
constexpr int kMarkBits = 2;

class MoveEmitter : RadixTile {
public:
  MoveEmitter(const RadixTile &tile, RadixMoveOp op)
      : RadixTile(tile), b(nest.b), op(op),
        counters(allocateWords(kBlockSize / kWarpSize * kRadix)) {
    int64_t widest = 0;
    for (Value input : op.getInputs())
      widest = std::max(widest, getElementBytes(elementOf(input)));
    stage = launch.allocate(widest * layout.tileLength);
    for (int64_t item : getItems())
      items.push_back(load(op.getInputs(), item));
  }

  void sortOnChip(IndexExpr first, IndexExpr end) {
    size_t count = op.getInputs().size();
    auto flatten = [&] {
      Elements all;
      for (const Elements &item : items)
        all.append(item);
      return all;
    };
    auto unflatten = [&](ArrayRef<Element> all) {
      for (auto [i, item] : llvm::enumerate(items))
        item.assign(all.slice(i * count, count));
    };
    unflatten(nest.loop(
        first, end, 1, flatten(), [&](IndexExpr digit, const Elements &all) {
          unflatten(all);
          rank(digit, [](Lanes) {});
          for (size_t input = 0; input < count; ++input) {
            Memory staged = putInOrder(input);
            for (auto [i, item] : llvm::enumerate(items))
              item[input] = staged.loadInBounds(nest, getPlace(i));
            launch.synchronize();
          }
          return flatten();
        }));
    for (auto [i, item] : llvm::enumerate(items))
      nest.branch(isInRow(getPlace(i)), [&] {
        for (auto [output, element] : llvm::zip(kernel.outputs, item))
          output.store(nest, row * layout.length + getPlace(i), element);
      });
  }

  /// `state` is where this digit's row of it begins.
  void moveByDigit(IndexExpr digit, IndexExpr state) {
    const Memory &words = kernel.outputs[0];
    IndexExpr own =
        state + (row * layout.tiles + tile + layout.rows) * kRadix + thread;
    Lanes inRow = read(words, state + row * kRadix + thread);
    auto [count, start] = rank(digit, [&](Lanes count) {
      publish(nest, words, own, (count << kMarkBits) | int(kOfTile));
    });
    Memory values = launch.allocate(IntegerType::get(op.getContext(), 8),
                                    layout.tileLength);
    for (auto [place, value] : llvm::zip(places, digits))
      values.store(nest, place, value.resize(8, false));
    Lanes earlier = lookBack(own);
    publish(nest, words, own,
            ((earlier + count) << kMarkBits) | int(kUpToTile));

    // From a place in the sorted tile to one in the row.
    Memory shifts = allocateWords(kRadix);
    shifts.store(nest, thread,
                 sumEarlierThreads(launch, inRow) + earlier - start);
    SmallVector<IndexExpr> targets;
    for (auto [input, output] : llvm::enumerate(kernel.outputs.drop_front())) {
      if (input != 0)
        launch.synchronize();
      Memory staged = putInOrder(input);
      for (int64_t item : getItems()) {
        IndexExpr place = thread + item * kBlockSize;
        // A comparator that computes with a NaN may give other bits here than
        // were counted. The row then has no order, but nothing leaves it.
        if (input == 0)
          targets.push_back(
              bind((read(shifts, bind(read(values, place), kRadix)) +
                    nest.emit(place).resize(32, false))
                       .call(llvm::Intrinsic::umin, layout.length - 1),
                   layout.length));
        nest.branch(isInRow(place), [&] {
          output.store(nest, row * layout.length + targets[item],
                       staged.loadInBounds(nest, place));
        });
      }
    }
  }

private:
  /// The threads of the warp that have this value. It takes a vote on each bit,
  /// which is quicker than `match` when the values differ.
  Lanes findPeers(Lanes value) {
    Lanes peers = value.like(-1);
    for (int bit = 0; bit < kRadixBits; ++bit) {
      Lanes isSet = (value & (1 << bit)).differs(0), votes = vote(isSet);
      peers = peers & (~votes).unless(isSet, votes);
    }
    return peers;
  }

  /// Finds the `digits` and the `places` of the items. For the value that this
  /// thread looks after, gives how many have it, and the place of the first.
  std::pair<Lanes, Lanes> rank(IndexExpr digit,
                               function_ref<void(Lanes)> onCount) {
    for (int64_t done = 0; done < kRadix; done += kWarpSize)
      counters.store(nest, warp * kRadix + thread.mod(kWarpSize) + done,
                     b.getInt32(0));
    synchronizeWarp(b);
    SmallVector<Lanes> ranks;
    SmallVector<IndexExpr> slots;
    for (auto [i, item] : llvm::enumerate(items)) {
      Lanes key = getKey(op.getKey(), item);
      Lanes shift = nest.emit(digit * kRadixBits).resize(key.getBits(), false);
      // What lies past the end of the row stays there.
      Lanes value = (key.shiftInZeros(shift).resize(32, false) & (kRadix - 1))
                        .unless(~isInRow(getPlace(i)), kRadix - 1);
      digits.push_back(value);
      slots.push_back(warp * kRadix + bind(value, kRadix));
      Lanes peers = findPeers(value), earlier = countEarlierVotes(peers);
      Lanes before = read(counters, slots.back());
      synchronizeWarp(b);
      nest.branch(earlier.equals(0), [&] {
        counters.store(nest, slots.back(),
                       before + peers.call(llvm::Intrinsic::ctpop));
      });
      synchronizeWarp(b);
      ranks.push_back(before + earlier);
    }
    launch.synchronize();

    SmallVector<Lanes> sums = {{b, b.getInt32(0)}};
    for (int64_t other = 0; other < kBlockSize / kWarpSize; ++other)
      sums.push_back(sums.back() + read(counters, thread + other * kRadix));
    Lanes count = sums.pop_back_val();
    onCount(count);
    Lanes start = sumEarlierThreads(launch, count);
    for (auto [other, sum] : llvm::enumerate(sums))
      counters.store(nest, thread + other * kRadix, start + sum);
    launch.synchronize();
    for (auto [slot, inWarp] : llvm::zip(slots, ranks))
      places.push_back(bind(read(counters, slot) + inWarp, layout.tileLength));
    return {count, start};
  }

  /// How many elements of the earlier tiles have this thread's value.
  Lanes lookBack(IndexExpr own) {
    Lanes tiles = nest.emit(tile).resize(32, false);
    return tiles.wrap(
        nest.loopWhile(
                {tiles.like(0), tiles.like(1)},
                [&](Elements state) -> llvm::Value * {
                  return tiles.wrap(state[1].value) <= tiles;
                },
                [&](Elements state) {
                  Lanes sum(b, state[0].value), back(b, state[1].value);
                  Lanes word =
                      awaitWord(nest, kernel.outputs[0],
                                own - bind(back, layout.tiles) * kRadix);
                  Lanes isLast = (word & int(kUpToTile)).differs(0);
                  return Elements{sum + word.shiftInZeros(kMarkBits),
                                  back.unless(isLast, tiles) + 1};
                })[0]
            .value);
  }

  /// It ends with a barrier.
  Memory putInOrder(size_t input) {
    Memory staged = {stage, elementOf(op.getInputs()[input]), layout.tileLength,
                     kVectorBytes};
    for (auto [place, item] : llvm::zip(places, items))
      staged.store(nest, place, item[input]);
    launch.synchronize();
    return staged;
  }

  LlvmBuilder &b;
  RadixMoveOp op;
  /// For each warp and each value.
  Memory counters;
  /// Room for one input's elements.
  llvm::Value *stage;
  SmallVector<Elements> items;
  SmallVector<Lanes> digits;
  SmallVector<IndexExpr> places;
};
} // namespace

void emitRadixMoveKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  auto op = cast<RadixMoveOp>(kernel.getRootOp());
  RadixLayout layout(op.getInputs(), op.getItems());
  LoopNest &nest = launch.nest;
  int64_t blocks = layout.rows * layout.tiles;
  launch.chooseThreads(kBlockSize);
  launch.forEachBlock(blocks, [&](IndexExpr block) {
    auto getDigit = [&](int64_t i, int64_t most) {
      return kernel.elements.emitStart(op.getDigits(), nest.getConstant(i),
                                       {0, most});
    };
    if (!op.getState()) {
      IndexExpr first = getDigit(0, 64 / kRadixBits - 1);
      return MoveEmitter({kernel, launch, layout, block}, op)
          .sortOnChip(first, getDigit(1, 64 / kRadixBits));
    }
    ArrayRef<int64_t> state = shapeOf(op.getState());
    IndexExpr digit = getDigit(0, state[0] - 1);
    block = takeTicket(launch, kernel.outputs[0], (digit + 1) * state[1] - 1,
                       blocks);
    MoveEmitter({kernel, launch, layout, block}, op)
        .moveByDigit(digit, digit * state[1]);
  });
}

} // namespace hloc
