#include "runtime/device/Stopper.h"

#include <algorithm>
#include <chrono>

namespace hloc::runtime {

static uint64_t readClock() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

Status Stopper::begin(const hloc_run_options &options) {
  forget();
  HLOC_TRY(poll());
  if (options.timeout_ns != 0)
    deadline = readClock() + std::min<uint64_t>(options.timeout_ns, INT64_MAX);
  shouldStop = options.should_stop;
  state = options.stop_state;
  awaitsLoops = !options.async || deadline != 0 || shouldStop;
  return {};
}

Status Stopper::poll() {
  bool isLate = deadline != 0 && readClock() > deadline;
  if (isCancelled.load(std::memory_order_relaxed))
    isCancelled = false;
  else if (!hasStopped && !isLate && !(shouldStop && shouldStop(state)))
    return {};
  hasStopped = true;
  return fail(HLOC_ERROR_STOPPED, "the run %s%s",
              isLate ? "ran out of time" : "was cancelled",
              isWriting ? " after it began to write variables, which have no "
                          "value now; load or set them again"
                        : "");
}

} // namespace hloc::runtime
