#include "tools/gpusim/ptx/Launch.h"

#include "tools/gpusim/core/Memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>

namespace hloc::gpusim {
namespace {

/// More than a warp's lanes, each of which may look back at one block.
constexpr uint64_t kMaxInterleavedBlocks = 48;

uint64_t getVolume(const Dim3 &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

Dim3 unflatten(uint64_t index, const Dim3 &size) {
  return {static_cast<uint32_t>(index % size[0]),
          static_cast<uint32_t>(index / size[0] % size[1]),
          static_cast<uint32_t>(index / size[0] / size[1])};
}

std::string describePoint(const Dim3 &point) {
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
        // Otherwise warps run to their end, and can share one state.
        keepsWarps(kernel.hasBarrier || kernel.polls) {
    uint64_t blockCount = std::min(
        getVolume(config.grid),
        kernel.polls ? 2 + nextRandom() % (kMaxInterleavedBlocks - 1) : 1);
    size_t statesPerBlock = keepsWarps ? warpCount : 1;
    size_t wordsPerWarp = size_t{kernel.rowCount} * kWarpSize;
    // Kept between launches; what is left in it stands for undefined values.
    static std::vector<uint64_t> &registers = *new std::vector<uint64_t>;
    if (size_t words = wordsPerWarp * statesPerBlock * blockCount;
        registers.size() < words)
      registers.resize(words, nextRandom());
    uint64_t *nextRegisters = registers.data();
    size_t localPerWarp = kWarpSize * kernel.localBytes;
    while (blocks.size() < blockCount) {
      Block &block = blocks.emplace_back(kernel, config.dynamicSharedBytes);
      block.local.resize(2 * statesPerBlock * localPerWarp);
      for (size_t i = 0; i < statesPerBlock; ++i) {
        uint8_t *local = block.local.data() + 2 * i * localPerWarp;
        block.warps.push_back(
            {&launch, &block, nextRegisters, local, local + localPerWarp});
        nextRegisters += wordsPerWarp;
        fillLaunchRows(block.warps.back());
      }
    }
    for (std::vector<uint64_t> &axis : threadIndices)
      axis.resize(warpCount * kWarpSize);
    for (unsigned thread = 0; thread < threadCount; ++thread) {
      Dim3 index = unflatten(thread, config.block);
      for (unsigned axis = 0; axis < 3; ++axis)
        threadIndices[axis][thread] = index[axis];
    }
  }

  void run() {
    std::vector<Block *> idle, running;
    for (Block &block : blocks)
      idle.push_back(&block);
    auto advanceAny = [&] {
      size_t chosen = running.size() > 1 ? nextRandom() % running.size() : 0;
      if (advance(*running[chosen]))
        return;
      launch.idlePolls = 0;
      idle.push_back(running[chosen]);
      running.erase(running.begin() + chosen);
    };
    forEachShuffled(getVolume(config.grid), [&](uint64_t index) {
      Block &block = *running.emplace_back(idle.back());
      idle.pop_back();
      block.index = unflatten(index, config.grid);
      block.order.start(index);
      block.hasBegun = false;
      while (idle.empty() && !launch.failed)
        advanceAny();
      return !launch.failed;
    });
    while (!running.empty() && !launch.failed)
      advanceAny();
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
      fillRow(warp, BlockRow + axis, warp.block->index[axis]);
      std::copy_n(&threadIndices[axis][index * kWarpSize], kWarpSize,
                  warp.getRow(ThreadRow + axis));
    }
    std::fill_n(warp.localWritten, kWarpSize * kernel.localBytes, 0);
  }

  /// Gives each warp a turn. Returns false when the block has ended.
  bool advance(Block &block) {
    bool isPolling = false;
    forEachShuffled(warpCount, [&](uint64_t index) {
      Warp &warp = block.warps[keepsWarps ? index : 0];
      if (!block.hasBegun)
        startWarp(warp, index);
      isPolling |= !runWarp(warp);
      return !launch.failed;
    });
    block.hasBegun = true;
    return !launch.failed && (isPolling || releaseBarrier(block));
  }

  /// Returns false when the block has ended, well or badly.
  bool releaseBarrier(Block &block) {
    std::vector<Warp> &warps = block.warps;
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
    block.order.clock.synchronizeBlock();
    return true;
  }

  Launch &launch;
  const Kernel &kernel;
  const LaunchConfig &config;
  unsigned threadCount;
  unsigned warpCount;
  bool keepsWarps;
  std::deque<Block> blocks;
  std::array<std::vector<uint64_t>, 3> threadIndices;
};

} // namespace

void Footprint::record() const {
  if (begin < end)
    recordAccess(*allocation, begin, end,
                 writes ? Access::Write : Access::Read);
}

std::string Launch::describeThread(unsigned thread) const {
  return "thread " + describePoint(unflatten(thread, config.block));
}

std::string Launch::describe(Touch touch) const {
  return concat("block ",
                describePoint(unflatten(touch.block - 1, config.grid)), ", ",
                describeThread(touch.thread));
}

void Warp::fail(const Instruction &instruction, unsigned lane, int code,
                const std::string &problem) const {
  launch->failed = true;
  reportFault(static_cast<CUresult>(code),
              concat("PTX line ", instruction.line, " (", instruction.name,
                     "), block ", describePoint(block->index), ", ",
                     launch->describeThread(getThread(lane)), ": ", problem));
}

KernelCounts<uint64_t> runKernel(const Context &context, const Kernel &kernel,
                                 const LaunchConfig &config) {
  Launch launch{context, kernel, config,
                std::vector<Footprint>(kernel.footprintCount),
                getSettings().countsTraffic};
  GridRunner(launch).run();
  for (const Footprint &footprint : launch.footprints)
    footprint.record();
  return launch.counts;
}

} // namespace hloc::gpusim
