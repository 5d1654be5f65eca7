// Remembers who has touched each part of global memory during one launch.

#ifndef HLOC_TOOLS_GPUSIM_PTX_GLOBALRACES_H
#define HLOC_TOOLS_GPUSIM_PTX_GLOBALRACES_H

#include "tools/gpusim/ptx/Releases.h"

#include <span>

namespace hloc::gpusim {

class GlobalRaces {
public:
  struct Conflict {
    /// Nobody, if there is no conflict.
    Touch earlier;
    bool wrote = false;
  };

  /// Checks and records an aligned access. Threads may all store the value that
  /// one of them has stored, which `changes` tells.
  template <MemoryOp Op>
  Conflict access(BlockOrder &order, Touch touch, uint64_t address,
                  unsigned bytes, bool changes) {
    for (Cell &cell : getCells(address, bytes)) {
      if (conflicts(order, cell.write, touch) &&
          (changes || cell.write.strength != Strength::Weak))
        return {cell.write, true};
      if constexpr (Op == MemoryOp::Load) {
        recordRead(order, cell, touch);
      } else {
        for (Touch read : {cell.read, cell.otherRead})
          if (conflicts(order, read, touch))
            return {read, false};
        cell.write = touch;
      }
    }
    return {};
  }

  Releases releases;

private:
  static constexpr unsigned kPageBytes = 2048;

  struct Cell {
    Touch write;
    /// The latest read, and of those before it the least ordered.
    Touch read, otherRead;
  };
  /// Its cells are as wide as the narrowest access to it has been.
  struct Page {
    unsigned cellShift = 0;
    std::vector<Cell> cells;
  };
  struct RecentPage {
    uint64_t number = UINT64_MAX;
    Page *page = nullptr;
  };

  std::span<Cell> getCells(uint64_t address, unsigned bytes) {
    uint64_t number = address / kPageBytes;
    RecentPage &slot = recent[number % recent.size()];
    if (slot.number != number || bytes >> slot.page->cellShift == 0)
      slot = {number, &preparePage(number, bytes)};
    unsigned shift = slot.page->cellShift;
    return {&slot.page->cells[address % kPageBytes >> shift], bytes >> shift};
  }
  Page &preparePage(uint64_t number, unsigned bytes);

  bool conflicts(BlockOrder &order, Touch earlier, Touch later) {
    return earlier.block && isUnordered(order, earlier, later);
  }
  bool isUnordered(BlockOrder &order, Touch earlier, Touch later);

  static void recordRead(const BlockOrder &order, Cell &cell, Touch touch) {
    // Such a read forbids every write, so no other adds anything.
    if (cell.read.strength == Strength::ReadOnly)
      return;
    auto getDistance = [&](Touch other) {
      if (other.block != touch.block)
        return other.block ? 3 : 0;
      if (order.isOrderedByBarriers(other, touch))
        return 0;
      return other.thread / kWarpSize == touch.thread / kWarpSize ? 1 : 2;
    };
    if (cell.read.block && getDistance(cell.read) > getDistance(cell.otherRead))
      cell.otherRead = cell.read;
    cell.read = touch;
  }

  std::unordered_map<uint64_t, Page> pages;
  /// A prime number of them, so that strides of a power of two spread out.
  std::array<RecentPage, 251> recent;
};

} // namespace hloc::gpusim

#endif
