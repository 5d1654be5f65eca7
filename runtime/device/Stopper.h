// Ends a run early.

#ifndef HLOC_RUNTIME_DEVICE_STOPPER_H
#define HLOC_RUNTIME_DEVICE_STOPPER_H

#include "runtime/base/Error.h"

#include <atomic>

namespace hloc::runtime {

class Stopper {
public:
  /// Safe in a signal handler.
  void cancel() { isCancelled.store(true, std::memory_order_relaxed); }
  /// Fails if a cancellation is waiting.
  Status begin(const hloc_run_options &options);
  /// Of the last run, only a cancellation that came too late for it is left.
  void forget() {
    hasStopped = isWriting = false;
    deadline = 0;
    shouldStop = nullptr;
  }
  /// Fails if the run is to stop, and from then on until the next begins.
  Status poll();
  /// Whether it has stopped this run in the middle of writing variables.
  bool hasTorn() const { return hasStopped && isWriting; }

  /// Whether this run waits for the loops of GPUs, so that it can stop them.
  bool awaitsLoops = false;
  bool isWriting = false;

private:
  std::atomic<bool> isCancelled = false;
  bool hasStopped = false;
  /// On the steady clock. 0 if there is none.
  uint64_t deadline = 0;
  int (*shouldStop)(void *) = nullptr;
  void *state = nullptr;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_STOPPER_H
