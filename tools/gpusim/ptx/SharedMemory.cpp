#include "tools/gpusim/ptx/SharedMemory.h"

#include "tools/gpusim/ptx/Lanes.h"

#include <cstring>

namespace hloc::gpusim {

SharedMemory::SharedMemory(const Kernel &kernel, uint64_t dynamicBytes)
    : cellShift(std::countr_zero(kernel.sharedGranule)) {
  auto add = [&](Extent extent) {
    segments.push_back({extent, std::vector<uint8_t>(extent.size),
                        std::vector<Cell>((extent.size >> cellShift) + 1)});
  };
  for (Extent extent : kernel.sharedVariables)
    add(extent);
  if (dynamicBytes)
    add({kDynamicSharedOffset, dynamicBytes});
}

void SharedMemory::synchronizeLanes(unsigned warp, Mask lanes) {
  lastMeeting.resize(
      std::max<size_t>(lastMeeting.size(), (warp + 1) * kWarpSize));
  ++now;
  forEachLane(lanes, [&](unsigned lane) {
    forEachLane(lanes, [&](unsigned other) {
      lastMeeting[warp * kWarpSize + lane][other] = now;
    });
  });
}

bool SharedMemory::isOrdered(Touch earlier, unsigned thread) const {
  if (earlier.time < lastBarrier || earlier.thread == thread)
    return true;
  return earlier.thread / kWarpSize == thread / kWarpSize &&
         thread < lastMeeting.size() &&
         earlier.time < lastMeeting[thread][earlier.thread % kWarpSize];
}

void SharedMemory::recordRead(Cell &cell, Touch touch) const {
  bool keepsOtherWarp =
      cell.otherRead.time >= lastBarrier &&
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
    cell.write = {now, cell.write.thread, MemoryOp::Store};
}

SharedMemory::Outcome SharedMemory::access(uint64_t address, unsigned bytes,
                                           unsigned thread, MemoryOp op,
                                           const void *stored) {
  Segment *segment = findSegment(address, bytes);
  if (!segment)
    return {Outcome::OutOfBounds};
  uint64_t offset = address - segment->extent.offset;
  uint8_t *data = &segment->data[offset];

  Touch touch{now, thread, op};
  for (unsigned i = 0; i < bytes >> cellShift; ++i) {
    Cell &cell = segment->cells[(offset >> cellShift) + i];
    if (cell.write.time < blockStart) {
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
