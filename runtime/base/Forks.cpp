#include "runtime/base/Forks.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hloc::runtime {

/// Delays read it and a fork writes it, ahead of the delays that come later.
static pthread_rwlock_t gate =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static uint32_t numForks = 0;
static thread_local unsigned numDelays = 0;
/// The handlers may be registered several times. The outermost act.
static thread_local unsigned numHandlers = 0;

uint32_t countForks() { return numForks; }

ForkDelay::ForkDelay() {
  if (numDelays++ == 0)
    pthread_rwlock_rdlock(&gate);
}

ForkDelay::~ForkDelay() {
  if (--numDelays == 0)
    pthread_rwlock_unlock(&gate);
}

void borrowForkDelay() { numDelays = 1; }

static void closeGate() {
  if (numHandlers++ != 0)
    return;
  // A callback may fork, and must not wait for its own run.
  if (numDelays != 0)
    pthread_rwlock_unlock(&gate);
  pthread_rwlock_wrlock(&gate);
}

template <bool IsChild>
static void openGate() {
  if (--numHandlers != 0)
    return;
  if (IsChild) {
    ++numForks;
    gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  } else {
    pthread_rwlock_unlock(&gate);
  }
  if (numDelays != 0)
    pthread_rwlock_rdlock(&gate);
}

[[gnu::constructor]] void delayForksFirst() {
  pthread_atfork(closeGate, openGate<false>, openGate<true>);
}

void futex(std::atomic<uint32_t> &word, int operation, uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

constexpr uint32_t kHeld = 1, kAwaited = 2;

void Turn::lock() {
  uint32_t held = numForks << 2 | kHeld, awaited = held | kAwaited;
  if (uint32_t free = 0; state.compare_exchange_strong(free, held))
    return;
  while ((state.exchange(awaited) | kAwaited) == awaited)
    futex(state, FUTEX_WAIT_PRIVATE, awaited);
}

void Turn::unlock() {
  if (state.exchange(0) & kAwaited)
    futex(state, FUTEX_WAKE_PRIVATE, 1);
}

} // namespace hloc::runtime
