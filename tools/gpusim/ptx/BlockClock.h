// Tells which accesses of a block's threads are ordered. Lanes of one warp are
// not assumed to run in step: only barriers order them.

#ifndef HLOC_TOOLS_GPUSIM_PTX_BLOCKCLOCK_H
#define HLOC_TOOLS_GPUSIM_PTX_BLOCKCLOCK_H

#include "tools/gpusim/ptx/Kernel.h"

#include <bit>

namespace hloc::gpusim {

/// It runs on from one block to the next, so that nothing need be cleared.
struct BlockClock {
  void startBlock() { start = lastBarrier = ++now; }
  void synchronizeBlock() { lastBarrier = ++now; }
  void synchronizeLanes(unsigned warp, Mask lanes) {
    lastMeeting.resize(
        std::max<size_t>(lastMeeting.size(), size_t{warp + 1} * kWarpSize));
    ++now;
    for (Mask rest = lanes; rest; rest &= rest - 1) {
      auto &times = lastMeeting[warp * kWarpSize + std::countr_zero(rest)];
      for (unsigned other = 0; other < kWarpSize; ++other)
        times[other] = lanes >> other & 1 ? now : times[other];
    }
  }

  /// Whether what thread `other` did at `time` comes before what `thread` does.
  bool isOrdered(uint64_t time, unsigned other, unsigned thread) const {
    if (time < lastBarrier || other == thread)
      return true;
    return other / kWarpSize == thread / kWarpSize &&
           thread < lastMeeting.size() &&
           time < lastMeeting[thread][other % kWarpSize];
  }

  uint64_t now = 0, start = 0, lastBarrier = 0;
  /// When each thread last met each lane of its warp. Empty until one does.
  std::vector<std::array<uint64_t, kWarpSize>> lastMeeting;
};

} // namespace hloc::gpusim

#endif
