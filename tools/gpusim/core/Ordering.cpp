#include "tools/gpusim/core/Ordering.h"

#include "tools/gpusim/core/Memory.h"

namespace hloc::gpusim {
namespace {

struct Progress {
  uint64_t enqueued = 0;
  uint64_t finished = 0;
  uint64_t busyPeriod = 0;
  const WorkOrder *running = nullptr;
  /// Histories outlive the work that they name.
  std::set<std::string, std::less<>> names;
};

Progress &getProgress() {
  static Progress &progress = *new Progress;
  return progress;
}

std::string_view internName(std::string_view name) {
  auto &names = getProgress().names;
  auto found = names.find(name);
  return found != names.end() ? *found : *names.emplace(name).first;
}

/// Work runs only when the host waits for it, so whatever had finished when
/// `order` was queued is ordered before it through the host.
bool precedes(Stream *stream, const AccessHistory::Entry &entry,
              const WorkOrder &order) {
  auto known = order.clock.find(stream);
  return entry.finishedBefore < order.finishedAtEnqueue ||
         (known != order.clock.end() &&
          known->second >= entry.positionInStream);
}

const char *getVerb(Access access) {
  return access == Access::Write ? "writes" : "reads";
}

} // namespace

void noteEnqueued(WorkOrder &order) {
  Progress &progress = getProgress();
  order.finishedAtEnqueue = progress.finished;
  if (progress.enqueued++ == progress.finished)
    ++progress.busyPeriod;
}

void noteStarted(const WorkOrder &order) { getProgress().running = &order; }

void noteFinished() {
  getProgress().running = nullptr;
  ++getProgress().finished;
}

uint64_t countFinishedWork() { return getProgress().finished; }

void recordAccess(Allocation &allocation, uint64_t begin, uint64_t end,
                  Access access) {
  Progress &progress = getProgress();
  const WorkOrder &order = *progress.running;
  AccessHistory &history = allocation.history;
  if (history.busyPeriod != progress.busyPeriod)
    history = {{}, progress.busyPeriod};
  allocation.queuedWrites += access == Access::Write;

  for (const auto &[stream, entries] : history.byStream) {
    if (stream == order.stream)
      continue;
    for (const auto &[range, entry] : entries) {
      auto [otherBegin, otherEnd, otherAccess] = range;
      if (otherBegin >= end || begin >= otherEnd ||
          (access == Access::Read && otherAccess == Access::Read) ||
          precedes(stream, entry, order))
        continue;
      reportFault(CUDA_ERROR_LAUNCH_FAILED,
                  concat("unordered access from two streams: this ",
                         getVerb(access), " offset ",
                         std::max(begin, otherBegin), " of ",
                         allocation.describe(), ", which ", entry.workName, " ",
                         getVerb(otherAccess),
                         " on another stream; order them with an event"));
      return;
    }
  }
  history.byStream[order.stream][{begin, end, access}] = {
      order.clock.at(order.stream), progress.finished,
      internName(Activity::getCurrent())};
}

} // namespace hloc::gpusim
