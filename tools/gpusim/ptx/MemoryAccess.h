// The checks on every load, store and atomic of a kernel.

#ifndef HLOC_TOOLS_GPUSIM_PTX_MEMORYACCESS_H
#define HLOC_TOOLS_GPUSIM_PTX_MEMORYACCESS_H

#include "tools/gpusim/ptx/Traffic.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hloc::gpusim {

/// A memory instruction keeps its address in the last row.
inline constexpr size_t kAddressOperand = 5;

struct LaneAccess {
  unsigned lane;
  uint64_t address;
  unsigned bytes;
  MemoryOp op;
  /// What a store is about to write.
  const void *stored;
};

/// Faults unless `address` is a multiple of `bytes`.
bool requireAligned(Warp &warp, const Instruction &instruction, unsigned lane,
                    uint64_t address, unsigned bytes);

/// Where the bytes are, in any space, or null after a fault.
uint8_t *locateAnywhere(Warp &warp, const Instruction &instruction,
                        LaneAccess access);

void reportRace(Warp &warp, const Instruction &instruction, LaneAccess access,
                GlobalRaces::Conflict conflict);

/// Faults if the access races with an earlier one. `data` is not yet changed.
template <MemoryOp Op>
[[gnu::always_inline]] inline bool
checkGlobalOrder(Warp &warp, const Instruction &instruction, LaneAccess access,
                 const uint8_t *data) {
  BlockOrder &order = warp.block->order;
  GlobalRaces &races = warp.launch->races;
  Ordering ordering = instruction.ordering;
  unsigned thread = warp.getThread(access.lane);
  bool changes = access.op != MemoryOp::Store ||
                 std::memcmp(data, access.stored, access.bytes) != 0;
  GlobalRaces::Conflict conflict =
      races.access<Op>(order, order.getTouch(thread, ordering.strength),
                       access.address, access.bytes, changes);
  if (conflict.earlier.block)
    reportRace(warp, instruction, access, conflict);
  else if (ordering.strength >= Strength::StrongInBlock)
    races.releases.passFlag(order, thread, access.address, access.op, ordering);
  return !conflict.earlier.block;
}

/// As locateAnywhere, but quick for the common cases: a valid access to shared
/// memory, or to the allocation that the instruction used last.
template <unsigned Bytes, MemoryOp Op>
uint8_t *locate(Warp &warp, const Instruction &instruction,
                Footprint &footprint, unsigned lane, uint64_t address,
                const void *stored = nullptr) {
  static constexpr std::array<uint8_t, Bytes> kAllWritten = [] {
    std::array<uint8_t, Bytes> flags{};
    flags.fill(1);
    return flags;
  }();
  if (instruction.space == Space::Shared && address % Bytes == 0)
    if (uint8_t *data = warp.block->shared
                            .access(static_cast<uint32_t>(address), Bytes,
                                    warp.getThread(lane), Op, stored)
                            .data)
      return data;
  uint64_t offset = address - footprint.base;
  if (offset >= footprint.size || offset + Bytes > footprint.size ||
      address % Bytes ||
      (Op != MemoryOp::Store &&
       std::memcmp(footprint.written + offset, kAllWritten.data(), Bytes) != 0))
    return locateAnywhere(warp, instruction,
                          {lane, address, Bytes, Op, stored});
  if (Op == MemoryOp::Store)
    std::memset(footprint.written + offset, 1, Bytes);
  footprint.begin = std::min(footprint.begin, offset);
  footprint.end = std::max(footprint.end, offset + Bytes);
  uint8_t *data = footprint.data + offset;
  return checkGlobalOrder<Op>(warp, instruction,
                              {lane, address, Bytes, Op, stored}, data)
             ? data
             : nullptr;
}

/// Starts at the warp's first lane, so that which of two stores to one address
/// wins, and the order of atomics, vary with the seed.
template <typename Visit>
void forEachAddress(Warp &warp, const Instruction &instruction, Mask lanes,
                    unsigned bytes, Visit visit) {
  if (warp.launch->countsTraffic)
    countTraffic(warp, instruction, lanes, bytes);
  const uint64_t *bases = warp.getRow(instruction.rows[kAddressOperand]);
  Footprint &footprint = warp.launch->footprints[instruction.target];
  unsigned first = warp.firstLane;
  int64_t offset = instruction.offset;
  for (Mask rest = std::rotr(lanes, first); rest; rest &= rest - 1) {
    unsigned lane = (std::countr_zero(rest) + first) % kWarpSize;
    if (!visit(footprint, lane, bases[lane] + offset))
      return;
  }
}

} // namespace hloc::gpusim

#endif
