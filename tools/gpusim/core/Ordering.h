// Finds accesses from different streams that nothing orders. Each piece of
// work carries a vector clock, and each allocation the ranges touched since
// the machine was last idle.

#ifndef HLOC_TOOLS_GPUSIM_CORE_ORDERING_H
#define HLOC_TOOLS_GPUSIM_CORE_ORDERING_H

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

namespace hloc::gpusim {

struct Allocation;
struct Stream;

enum class Access : uint8_t { Read, Write };

/// For each stream, how many of its pieces of work come before.
using Clock = std::map<Stream *, uint64_t>;

/// Where one piece of work stands among all the others.
struct WorkOrder {
  Stream *stream = nullptr;
  /// Includes the work itself.
  Clock clock;
  /// How much work had finished, on all streams, when this was queued.
  uint64_t finishedAtEnqueue = 0;
};

struct AccessHistory {
  struct Entry {
    uint64_t positionInStream;
    uint64_t finishedBefore;
    std::string_view workName;
  };
  using Range = std::tuple<uint64_t, uint64_t, Access>;

  std::map<Stream *, std::map<Range, Entry>> byStream;
  uint64_t busyPeriod = 0;
};

void noteEnqueued(WorkOrder &order);
/// `order` and the current Activity's name must last until noteFinished.
void noteStarted(const WorkOrder &order);
void noteFinished();
/// On all streams.
uint64_t countFinishedWork();

/// Notes that the running work touches bytes [begin, end), and faults if that
/// conflicts with unordered work.
void recordAccess(Allocation &allocation, uint64_t begin, uint64_t end,
                  Access access);

} // namespace hloc::gpusim

#endif
