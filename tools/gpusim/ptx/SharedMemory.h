// A block's shared memory, which remembers who touched each cell and when.

#ifndef HLOC_TOOLS_GPUSIM_PTX_SHAREDMEMORY_H
#define HLOC_TOOLS_GPUSIM_PTX_SHAREDMEMORY_H

#include "tools/gpusim/ptx/Releases.h"

namespace hloc::gpusim {

class SharedMemory {
public:
  struct Outcome {
    enum Kind : uint8_t {
      Fine,
      OutOfBounds,
      Uninitialised,
      RacesWrite,
      RacesRead,
      CopyInFlight
    };
    Kind kind;
    uint16_t otherThread = 0;
    uint8_t *data = nullptr;
  };

  SharedMemory(const Kernel &kernel, uint64_t dynamicBytes,
               const BlockClock &clock);

  /// Checks and records an aligned access. `stored` is what a store is about
  /// to write: threads may all write the same value.
  Outcome access(uint64_t address, unsigned bytes, unsigned thread, MemoryOp op,
                 const void *stored);
  /// The thread that began an AsyncStore has waited for it.
  void finishCopy(uint64_t address, unsigned bytes);

private:
  struct Touch {
    uint64_t time = 0;
    uint32_t thread = 0;
    MemoryOp op = MemoryOp::Store;
  };
  struct Cell {
    Touch write;
    /// The latest read, and one by another thread, of another warp if any.
    Touch read;
    Touch otherRead;
  };
  struct Segment {
    Extent extent;
    std::vector<uint8_t> data;
    std::vector<Cell> cells;
  };

  inline Segment *findSegment(uint64_t address, unsigned bytes);
  inline bool isOrdered(Touch earlier, unsigned thread) const;
  inline void recordRead(Cell &cell, Touch touch) const;

  std::vector<Segment> segments;
  unsigned cellShift;
  const BlockClock &clock;
};

} // namespace hloc::gpusim

#endif
