// The state of a running kernel. Blocks run one after another and warps from
// barrier to barrier, both in an order that the seed picks. If the kernel polls
// memory, several blocks take turns, so that they find each other unfinished.

#ifndef HLOC_TOOLS_GPUSIM_PTX_LAUNCH_H
#define HLOC_TOOLS_GPUSIM_PTX_LAUNCH_H

#include "tools/gpusim/core/ControlBlock.h"
#include "tools/gpusim/ptx/GlobalRaces.h"
#include "tools/gpusim/ptx/SharedMemory.h"

#include <span>

namespace hloc::gpusim {

struct Allocation;
struct Block;
struct Context;
struct Launch;

using Dim3 = std::array<uint32_t, 3>;

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes;
  std::vector<uint8_t> parameters;
};

/// Runs the whole grid, or until a fault.
KernelCounts<uint64_t> runKernel(const Context &context, const Kernel &kernel,
                                 const LaunchConfig &config);

/// The allocation that one instruction last used, and the part of it used.
/// It spares each access a search, and feeds the check of stream order.
struct Footprint {
  Allocation *allocation = nullptr;
  uint64_t base = 0;
  uint64_t size = 0;
  uint8_t *data = nullptr;
  uint8_t *written = nullptr;
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  bool writes = false;

  void record() const;
};

/// Lanes of a warp that are at the same instruction.
struct Path {
  enum State : uint8_t { Ready, AtBarrier, Converging };
  uint32_t position;
  Mask lanes;
  State state = Ready;
};

/// A cp.async that its thread has not waited for.
struct PendingCopy {
  uint32_t address, bytes, lane, group;
};

struct Warp {
  uint64_t *getRow(Row row) const {
    return registers + size_t{row} * kWarpSize;
  }
  unsigned getThread(unsigned lane) const { return index * kWarpSize + lane; }
  /// Reports a fault in one thread. `code` is a CUresult.
  void fail(const Instruction &instruction, unsigned lane, int code,
            const std::string &problem) const;

  Launch *launch = nullptr;
  Block *block = nullptr;
  /// Row by row. A value fills its 64 bits as a C++ conversion would.
  uint64_t *registers = nullptr;
  /// Lane by lane, with a flag for each byte that has been written.
  uint8_t *local = nullptr;
  uint8_t *localWritten = nullptr;
  unsigned index = 0;
  /// The lane whose memory access goes first.
  unsigned firstLane = 0;
  /// The lanes that exist and have not exited.
  Mask live = 0;
  std::vector<Path> paths;
  std::vector<PendingCopy> copies;
  std::array<uint32_t, kWarpSize> committedGroups{};
  /// The statements that each lane has run, when they are counted.
  std::array<uint64_t, kWarpSize> statements{};
};

/// Runs until every lane has exited or waits. Returns false if it stopped
/// before that, after polling.
bool runWarp(Warp &warp);

/// A place in which one block after another runs.
struct Block {
  Block(const Kernel &kernel, uint64_t dynamicSharedBytes)
      : shared(kernel, dynamicSharedBytes, order.clock) {}
  Block(const Block &) = delete;

  BlockOrder order;
  SharedMemory shared;
  Dim3 index{};
  std::vector<Warp> warps;
  std::vector<uint8_t> local;
  bool hasBegun = false;
};

struct Launch {
  const Context &context;
  const Kernel &kernel;
  const LaunchConfig &config;
  std::vector<Footprint> footprints;
  bool countsTraffic;
  KernelCounts<uint64_t> counts;
  GlobalRaces races;
  /// The polls since a thread last changed memory or a block ended.
  uint64_t idlePolls = 0;
  bool failed = false;

  std::string describeThread(unsigned thread) const;
  std::string describe(Touch touch) const;
};

} // namespace hloc::gpusim

#endif
