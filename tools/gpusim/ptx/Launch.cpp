#include "tools/gpusim/ptx/Launch.h"

#include "tools/gpusim/core/Memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace hloc::gpusim {
namespace {

uint64_t getVolume(const Dim3 &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

Dim3 unflatten(uint64_t index, const Dim3 &size) {
  return {static_cast<uint32_t>(index % size[0]),
          static_cast<uint32_t>(index / size[0] % size[1]),
          static_cast<uint32_t>(index / size[0] / size[1])};
}

std::string describe(const Dim3 &point) {
  return concat("(", point[0], ",", point[1], ",", point[2], ")");
}

/// Visits 0..count-1 once each, in an order that the seed picks.
template <typename Visit>
void forEachShuffled(uint64_t count, Visit visit) {
  uint64_t stride = nextRandom() % count;
  while (std::gcd(stride, count) != 1)
    ++stride;
  uint64_t index = nextRandom() % count;
  for (uint64_t i = 0; i < count && visit(index); ++i)
    index = (index + stride) % count;
}

void fillRow(const Warp &warp, Row row, uint64_t value) {
  std::fill_n(warp.getRow(row), kWarpSize, value);
}

class GridRunner {
public:
  explicit GridRunner(Launch &launch)
      : launch(launch), kernel(launch.kernel), config(launch.config),
        threadCount(getVolume(config.block)),
        warpCount((threadCount + kWarpSize - 1) / kWarpSize),
        // Without barriers, warps run to their end and can share one state.
        warps(kernel.hasBarrier ? warpCount : 1),
        local(2 * warps.size() * kWarpSize * kernel.localBytes) {
    // Kept between launches; what is left in it stands for undefined values.
    static std::vector<uint64_t> &registers = *new std::vector<uint64_t>;
    size_t wordsPerWarp = size_t{kernel.rowCount} * kWarpSize;
    if (registers.size() < wordsPerWarp * warps.size())
      registers.resize(wordsPerWarp * warps.size(), nextRandom());
    for (size_t i = 0; i < warps.size(); ++i) {
      warps[i].launch = &launch;
      warps[i].registers = registers.data() + i * wordsPerWarp;
      warps[i].local = local.data() + 2 * i * kWarpSize * kernel.localBytes;
      warps[i].localWritten = warps[i].local + kWarpSize * kernel.localBytes;
      fillLaunchRows(warps[i]);
    }
    launch.warps = warps;
    for (std::vector<uint64_t> &axis : threadIndices)
      axis.resize(warpCount * kWarpSize);
    for (unsigned thread = 0; thread < threadCount; ++thread) {
      Dim3 index = unflatten(thread, config.block);
      for (unsigned axis = 0; axis < 3; ++axis)
        threadIndices[axis][thread] = index[axis];
    }
  }

  void run() {
    forEachShuffled(getVolume(config.grid), [&](uint64_t block) {
      launch.block = unflatten(block, config.grid);
      runBlock();
      return !launch.failed;
    });
  }

private:
  void fillLaunchRows(const Warp &warp) {
    for (auto [value, row] : kernel.constants)
      fillRow(warp, row, value);
    for (unsigned axis = 0; axis < 3; ++axis) {
      fillRow(warp, BlockSizeRow + axis, config.block[axis]);
      fillRow(warp, GridSizeRow + axis, config.grid[axis]);
    }
    fillRow(warp, DynamicSharedSizeRow, config.dynamicSharedBytes);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      warp.getRow(LaneRow)[lane] = lane;
      Mask self = 1U << lane;
      Mask below = self - 1;
      Row row = LaneMaskRow;
      for (Mask mask : {self, below, below | self, ~(below | self), ~below})
        warp.getRow(row++)[lane] = mask;
    }
  }

  Mask getExistingLanes(unsigned index) const {
    unsigned count = std::min(threadCount - index * kWarpSize, kWarpSize);
    return ~Mask{0} >> (kWarpSize - count);
  }

  void startWarp(Warp &warp, unsigned index) {
    warp.index = index;
    warp.firstLane = nextRandom() % kWarpSize;
    warp.live = getExistingLanes(index);
    warp.paths.assign({{0, warp.live}});
    warp.copies.clear();
    warp.committedGroups = {};
    warp.statements = {};
    fillRow(warp, WarpRow, index);
    for (unsigned axis = 0; axis < 3; ++axis) {
      fillRow(warp, BlockRow + axis, launch.block[axis]);
      std::copy_n(&threadIndices[axis][index * kWarpSize], kWarpSize,
                  warp.getRow(ThreadRow + axis));
    }
    std::fill_n(warp.localWritten, kWarpSize * kernel.localBytes, 0);
  }

  void runBlock() {
    launch.shared.startBlock();
    bool isFirstPhase = true;
    do {
      forEachShuffled(warpCount, [&](uint64_t index) {
        Warp &warp = warps[kernel.hasBarrier ? index : 0];
        if (isFirstPhase)
          startWarp(warp, index);
        runWarp(warp);
        return !launch.failed;
      });
      isFirstPhase = false;
    } while (!launch.failed && releaseBarrier());
  }

  /// Returns false when the block has ended, well or badly.
  bool releaseBarrier() {
    auto waiting =
        std::ranges::find_if(warps, [](const Warp &warp) { return warp.live; });
    if (waiting == warps.end())
      return false;
    Path first = waiting->paths.front();
    const Instruction &barrier = kernel.code[first.position];
    for (Warp &warp : warps) {
      Mask missing = getExistingLanes(warp.index);
      for (const Path &path : warp.paths)
        if (path.position == first.position)
          missing &= ~path.lanes;
      if (!missing)
        continue;
      unsigned lane = std::countr_zero(missing);
      waiting->fail(
          barrier, std::countr_zero(first.lanes), CUDA_ERROR_LAUNCH_FAILED,
          concat("divergent barrier: ",
                 launch.describeThread(warp.getThread(lane)),
                 warp.live >> lane & 1 ? " waits at another barrier"
                                       : " exited without reaching it"));
      return false;
    }
    if (barrier.run)
      barrier.run(*waiting, barrier, first.lanes);
    for (Warp &warp : warps)
      warp.paths.assign({{first.position + 1, warp.live}});
    launch.shared.synchronizeBlock();
    return true;
  }

  Launch &launch;
  const Kernel &kernel;
  const LaunchConfig &config;
  unsigned threadCount;
  unsigned warpCount;
  std::vector<Warp> warps;
  std::vector<uint8_t> local;
  std::array<std::vector<uint64_t>, 3> threadIndices;
};

} // namespace

void Footprint::record() const {
  if (begin < end)
    recordAccess(*allocation, begin, end,
                 writes ? Access::Write : Access::Read);
}

std::string Launch::describeThread(unsigned thread) const {
  return "thread " + describe(unflatten(thread, config.block));
}

void Warp::fail(const Instruction &instruction, unsigned lane, int code,
                const std::string &problem) const {
  launch->failed = true;
  reportFault(static_cast<CUresult>(code),
              concat("PTX line ", instruction.line, " (", instruction.name,
                     "), block ", describe(launch->block), ", ",
                     launch->describeThread(getThread(lane)), ": ", problem));
}

KernelCounts<uint64_t> runKernel(const Context &context, const Kernel &kernel,
                                 const LaunchConfig &config) {
  Launch launch{context,
                kernel,
                config,
                SharedMemory(kernel, config.dynamicSharedBytes),
                std::vector<Footprint>(kernel.footprintCount),
                getSettings().countsTraffic};
  GridRunner(launch).run();
  for (const Footprint &footprint : launch.footprints)
    footprint.record();
  return launch.counts;
}

} // namespace hloc::gpusim
