#include "tools/gpusim/ptx/SharedMemory.h"

#include <cstring>
#include <span>

namespace hloc::gpusim {

SharedMemory::SharedMemory(const Kernel &kernel, uint64_t dynamicBytes,
                           const BlockClock &clock)
    : cellShift(std::countr_zero(kernel.sharedGranule)), clock(clock) {
  auto add = [&](Extent extent) {
    segments.push_back({extent, std::vector<uint8_t>(extent.size),
                        std::vector<Cell>((extent.size >> cellShift) + 1)});
  };
  for (Extent extent : kernel.sharedVariables)
    add(extent);
  if (dynamicBytes)
    add({kDynamicSharedOffset, dynamicBytes});
}

bool SharedMemory::isOrdered(Touch earlier, unsigned thread) const {
  return clock.isOrdered(earlier.time, earlier.thread, thread);
}

void SharedMemory::recordRead(Cell &cell, Touch touch) const {
  bool keepsOtherWarp =
      cell.otherRead.time >= clock.lastBarrier &&
      cell.read.thread / kWarpSize == touch.thread / kWarpSize &&
      cell.otherRead.thread / kWarpSize != touch.thread / kWarpSize;
  if (cell.read.thread != touch.thread && !keepsOtherWarp)
    cell.otherRead = cell.read;
  cell.read = touch;
}

SharedMemory::Segment *SharedMemory::findSegment(uint64_t address,
                                                 unsigned bytes) {
  for (Segment &segment : segments)
    if (address >= segment.extent.offset &&
        address + bytes <= segment.extent.offset + segment.extent.size)
      return &segment;
  return nullptr;
}

void SharedMemory::finishCopy(uint64_t address, unsigned bytes) {
  Segment &segment = *findSegment(address, bytes);
  Cell *cells = &segment.cells[(address - segment.extent.offset) >> cellShift];
  for (Cell &cell : std::span(cells, bytes >> cellShift))
    cell.write = {clock.now, cell.write.thread, MemoryOp::Store};
}

SharedMemory::Outcome SharedMemory::access(uint64_t address, unsigned bytes,
                                           unsigned thread, MemoryOp op,
                                           const void *stored) {
  Segment *segment = findSegment(address, bytes);
  if (!segment)
    return {Outcome::OutOfBounds};
  uint64_t offset = address - segment->extent.offset;
  uint8_t *data = &segment->data[offset];

  Touch touch{clock.now, thread, op};
  for (unsigned i = 0; i < bytes >> cellShift; ++i) {
    Cell &cell = segment->cells[(offset >> cellShift) + i];
    if (cell.write.time < clock.start) {
      if (op == MemoryOp::Load || op == MemoryOp::Atomic)
        return {Outcome::Uninitialised};
    } else if (cell.write.op == MemoryOp::AsyncStore) {
      return {Outcome::CopyInFlight, static_cast<uint16_t>(cell.write.thread)};
    }
    if (!isOrdered(cell.write, thread) &&
        !(op == cell.write.op &&
          (op == MemoryOp::Atomic || std::memcmp(data, stored, bytes) == 0)))
      return {Outcome::RacesWrite, static_cast<uint16_t>(cell.write.thread)};
    if (op == MemoryOp::Load) {
      recordRead(cell, touch);
      continue;
    }
    for (Touch read : {cell.read, cell.otherRead})
      if (!isOrdered(read, thread))
        return {Outcome::RacesRead, static_cast<uint16_t>(read.thread)};
    cell.write = touch;
  }
  return {Outcome::Fine, 0, data};
}

} // namespace hloc::gpusim
