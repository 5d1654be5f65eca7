// What keeps sessions usable in the child of a fork(), which has only the
// thread that forked. The Python module uses this too, so it keeps to C++20.

#ifndef HLOC_RUNTIME_BASE_FORKS_H
#define HLOC_RUNTIME_BASE_FORKS_H

#include <atomic>
#include <cstdint>

namespace hloc::runtime {

/// How many forks lie between the first process and this one.
uint32_t countForks();

/// While one lives, a fork() in another thread waits. For work that a child
/// must not find half done. It may be nested, and must not wait for a Turn.
class ForkDelay {
public:
  ForkDelay();
  ForkDelay(const ForkDelay &) = delete;
  ~ForkDelay();
};

/// For a thread that works only while another holds a ForkDelay for it. One of
/// its own could wait behind a fork, which waits for that thread.
void borrowForkDelay();

/// From now on that wait comes before the fork handlers of every library that
/// is loaded, and not only of those loaded before the runtime.
void delayForksFirst();

/// A mutex that is free in a child, whichever thread held it in the parent.
class Turn {
public:
  void lock();
  void unlock();

private:
  /// 0, or the holder's countForks() and two flags.
  std::atomic<uint32_t> state = 0;
};

void futex(std::atomic<uint32_t> &word, int operation, uint32_t value);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_BASE_FORKS_H
