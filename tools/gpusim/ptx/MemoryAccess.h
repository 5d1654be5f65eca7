// The checks on every load, store and atomic of a kernel.

#ifndef HLOC_TOOLS_GPUSIM_PTX_MEMORYACCESS_H
#define HLOC_TOOLS_GPUSIM_PTX_MEMORYACCESS_H

#include "tools/gpusim/ptx/Launch.h"

#include <algorithm>
#include <cstring>

namespace hloc::gpusim {

/// A memory instruction keeps its address in the last row.
inline constexpr size_t kAddressOperand = 5;
/// In Instruction::mode: a call's arguments may hold unwritten padding.
inline constexpr uint32_t kMayBeUnwritten = 1;

struct LaneAccess {
  unsigned lane;
  uint64_t address;
  unsigned bytes;
  MemoryOp op;
  /// What a store is about to write.
  const void *stored;
};

/// Where the bytes are, in any space, or null after a fault.
uint8_t *locateAnywhere(Warp &warp, const Instruction &instruction,
                        LaneAccess access);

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
    if (uint8_t *data = warp.launch->shared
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
  return footprint.data + offset;
}

} // namespace hloc::gpusim

#endif
