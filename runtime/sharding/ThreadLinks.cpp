#include "runtime/sharding/ThreadLinks.h"

#include "runtime/sharding/Waiting.h"

namespace hloc::runtime {

static std::unexpected<Error> failMismatch() {
  return fail(
      HLOC_ERROR_PEER_FAILED,
      "the devices do not all reach the same collectives; each one in a "
      "loop or a branch needs a condition that its whole group shares");
}

ThreadLinks::ThreadLinks(size_t count) : slots(count * count) {
  for (size_t device = 0; device < count; ++device)
    ends.emplace_back(*this, device);
}

void ThreadLinks::begin() {
  if (isAborted.exchange(false))
    for (Slot &slot : slots)
      slot.isFull = false;
  numAwake = ends.size();
}

void ThreadLinks::finish() {
  std::lock_guard lock(mutex);
  --numAwake;
}

void ThreadLinks::abort() {
  isAborted = true;
  for (End &end : ends)
    wake(end);
}

void ThreadLinks::wake(End &end) {
  if (!end.isAsleep)
    return;
  std::lock_guard lock(mutex);
  numAwake += end.isAsleep.exchange(false);
  end.bell.notify_one();
}

Status ThreadLinks::End::await(const Slot &slot, bool isFull) {
  auto isOver = [&] { return slot.isFull == isFull || links.isAborted; };
  while (!spinUntil(isOver)) {
    HLOC_TRY(poll());
    std::unique_lock lock(links.mutex);
    isAsleep = true;
    --links.numAwake;
    bool isWoken =
        isOver() || bell.wait_for(lock, kPollPeriod, [&] { return !isAsleep; });
    // Each of the others has looked, and sleeps too.
    bool isStuck = !isWoken && links.numAwake == 0;
    links.numAwake += isAsleep.exchange(false);
    if (isStuck)
      return failMismatch();
  }
  if (links.isAborted)
    return fail(HLOC_ERROR_PEER_FAILED, "another device has failed");
  return {};
}

Status ThreadLinks::End::exchange(Messages sends, Messages receives,
                                  uint32_t tag) {
  for (const Message &message : sends) {
    Slot &slot = links.getSlot(device, message.peer);
    slot.data = message.data;
    slot.size = message.size;
    slot.tag = tag;
    slot.isFull = true;
    links.wake(links.ends[message.peer]);
  }
  for (const Message &message : receives) {
    Slot &slot = links.getSlot(message.peer, device);
    HLOC_TRY(await(slot, /*isFull=*/true));
    if (slot.tag != tag || slot.size != message.size)
      return failMismatch();
    std::memcpy(message.data, slot.data, slot.size);
    slot.isFull = false;
    links.wake(links.ends[message.peer]);
  }
  for (const Message &message : sends)
    HLOC_TRY(await(links.getSlot(device, message.peer), /*isFull=*/false));
  return {};
}

} // namespace hloc::runtime
