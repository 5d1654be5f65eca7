// The order that releases and acquires put between threads, in any blocks.
//
// A release is a node that stands for what its thread had done or seen. A flag
// in global memory passes the node on to whoever acquires it. The graph is only
// searched when two accesses conflict, so a chain of blocks costs linear time.

#ifndef HLOC_TOOLS_GPUSIM_PTX_RELEASES_H
#define HLOC_TOOLS_GPUSIM_PTX_RELEASES_H

#include "tools/gpusim/ptx/BlockClock.h"

#include <unordered_map>

namespace hloc::gpusim {

enum class MemoryOp : uint8_t { Load, Store, Atomic, AsyncStore };

/// Who accessed global memory, when and how.
struct Touch {
  /// Its index, plus one. Zero is nobody.
  uint64_t block : 24 = 0;
  /// Since the block began.
  uint64_t time : 28 = 0;
  uint64_t thread : 10 = 0;
  Strength strength : 2 = Strength::Weak;
};

/// An index of the graph. Zero stands for nothing.
using ReleaseId = uint32_t;

/// What the threads of one running block have to do with the graph.
struct BlockOrder {
  struct Acquisition {
    Touch by;
    ReleaseId release;
  };
  struct Thread {
    /// Later strong stores pass this on.
    ReleaseId lastFence = 0;
    /// What relaxed loads have seen, which the next fence acquires.
    ReleaseId seen = 0;
  };

  void start(uint64_t index) {
    clock.startBlock();
    block = index + 1;
    threads.clear();
    acquisitions.clear();
    found.clear();
    acquired = 0;
  }
  Touch getTouch(unsigned thread, Strength strength = Strength::Weak) const {
    return {block, clock.now - clock.start, thread, strength};
  }
  bool isOrderedByBarriers(Touch earlier, Touch later) const {
    return earlier.block == later.block &&
           clock.isOrdered(clock.start + earlier.time, earlier.thread,
                           later.thread);
  }

  BlockClock clock;
  uint64_t block = 0;
  std::unordered_map<unsigned, Thread> threads;
  std::vector<Acquisition> acquisitions;
  /// All of those in one node.
  ReleaseId acquired = 0;
  /// For another block, the release of it that the last search reached.
  std::unordered_map<uint64_t, Acquisition> found;
};

class Releases {
public:
  void fence(BlockOrder &order, unsigned thread, Ordering ordering);
  /// After a strong access has been checked.
  void passFlag(BlockOrder &order, unsigned thread, uint64_t address,
                MemoryOp op, Ordering ordering);
  /// Whether a chain of releases puts `earlier` before `later`.
  bool orders(BlockOrder &order, Touch earlier, Touch later);

private:
  struct Node {
    bool covers(Touch earlier, Touch later) const;

    /// Nobody, if the node only joins its parents.
    Touch by;
    /// All that the block, and that the warp, did before these times is in it.
    uint32_t blockTime = 0, warpTime = 0;
    std::array<ReleaseId, 2> parents{};
    uint32_t lastSearch = 0;
  };

  ReleaseId release(BlockOrder &order, unsigned thread, Strength scope);
  void acquire(BlockOrder &order, unsigned thread, ReleaseId id);
  ReleaseId join(ReleaseId first, ReleaseId second);

  std::vector<Node> nodes{1};
  std::unordered_map<uint64_t, ReleaseId> flags;
  uint32_t searches = 0;
};

} // namespace hloc::gpusim

#endif
