// Links between the devices of one process. A receiver copies straight from the
// sender's memory.

#ifndef HLOC_RUNTIME_SHARDING_THREADLINKS_H
#define HLOC_RUNTIME_SHARDING_THREADLINKS_H

#include "runtime/sharding/Link.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace hloc::runtime {

class ThreadLinks {
public:
  explicit ThreadLinks(size_t count);

  Link &get(size_t device) { return ends[device]; }
  /// While no device runs.
  void begin();
  /// One device has returned. A wait that nobody is left to end then fails.
  void finish();
  /// Fails every wait until the next begin().
  void abort();

private:
  /// What one device has sent to another, which has yet to take it.
  struct Slot {
    const void *data;
    size_t size;
    uint32_t tag;
    std::atomic<bool> isFull = false;
  };

  class End final : public Link {
  public:
    End(ThreadLinks &links, size_t device) : links(links), device(device) {}
    Status exchange(Messages sends, Messages receives, uint32_t tag) override;

    std::condition_variable bell;
    /// Changed under the mutex.
    std::atomic<bool> isAsleep = false;

  private:
    Status await(const Slot &slot, bool isFull);

    ThreadLinks &links;
    size_t device;
  };

  Slot &getSlot(size_t from, size_t to) {
    return slots[from * ends.size() + to];
  }
  void wake(End &end);

  std::deque<End> ends;
  std::vector<Slot> slots;
  std::mutex mutex;
  /// Those that have neither returned nor fallen asleep.
  size_t numAwake = 0;
  std::atomic<bool> isAborted = false;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_THREADLINKS_H
