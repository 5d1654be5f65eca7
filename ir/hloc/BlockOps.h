// The ops that the threads of a GPU's block do together, and how each cuts up
// its work. Passes size states by that, and emitters follow it.

#ifndef HLOC_IR_HLOC_BLOCKOPS_H
#define HLOC_IR_HLOC_BLOCKOPS_H

#include "ir/hloc/Launches.h"

#define GET_OP_CLASSES
#include "ir/BlockOps.h.inc"

namespace hloc {

/// How many leading operands of a kernel's root are overwritten in place, each
/// by the result of its number.
size_t countOverwrittenOperands(Operation *root);
/// The op that gives a kernel's first result; null if that is an operand.
Operation *getRootOp(FusionOp fusion);

/// The threads of a block, in all of these but a stencil.
constexpr int64_t kTileThreads = 256;
/// Each of those looks after one value of a digit.
constexpr int64_t kRadixBits = 8, kRadix = kTileThreads;
/// The consecutive elements of one thread: one load, of the usual types.
constexpr int64_t kScanRun = 4;

/// The 32-bit words in one element of each.
int64_t countWords(ValueRange inputs);

/// A line is a few neighbouring columns, over the whole length. A tile of it
/// goes to some warps, a warp takes its part in steps, and in each step a
/// thread has a run of consecutive positions in one column.
struct ScanLayout {
  ScanLayout(ValueRange inputs, ArrayRef<int64_t> tile);

  /// The threads of a tile that have one column.
  int64_t getMembers() const { return membersInWarp * warps; }
  /// The state holds a counter of tickets, and then for each line the totals of
  /// its tiles, of each getMembers() of those, and so on. These are how many
  /// totals each level has.
  Shape countTotals() const;
  /// Null if no state is needed.
  RankedTensorType getStateType(MLIRContext *context) const;

  int64_t outer, length, inner, words;
  int64_t columns, membersInWarp, warps, steps;
  int64_t tileLength, tiles, lines;
};

/// A block takes one tile of a row.
struct RadixLayout {
  RadixLayout(ValueRange inputs, int64_t items);

  /// A row of the state holds the count of each value of its digit for each row
  /// of keys, then as many words for each tile, and last a counter of tickets.
  /// Null if no state is needed.
  RankedTensorType getStateType(MLIRContext *context, int64_t digits) const;
  /// The length of a row, once each tile has only `count` elements left.
  int64_t countSelected(int64_t count) const;

  int64_t rows, length;
  /// The elements for each thread.
  int64_t items;
  int64_t tileLength, tiles;
};

/// With a reach of one and three steps, along one dimension:
///
///   buffer  . . . . . . . . . .    loaded
///   cells     . . . . . . . .      computed in each step
///   core          . . . .          still right after the last, and stored
struct StencilLayout {
  Shape getBuffer() const;
  Shape getCore() const;
  /// A thread computes a run of cells along this dimension.
  int64_t getRunDim() const;

  Shape low, high, cells;
  int64_t steps = 1, run = 1;
};
StencilLayout getLayout(StencilOp op);

} // namespace hloc

#endif // HLOC_IR_HLOC_BLOCKOPS_H
