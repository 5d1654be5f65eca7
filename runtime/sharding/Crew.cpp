#include "runtime/sharding/Crew.h"

#include "runtime/sharding/Waiting.h"

#include <system_error>

namespace hloc::runtime {

Crew::Crew(size_t first, size_t count, void (*prologue)())
    : first(first), count(count) {
  threads.reserve(count);
  try {
    for (size_t index = first; index < count; ++index)
      threads.emplace_back([=, this] {
        prologue();
        serve(index);
      });
  } catch (const std::exception &) {
    return;
  }
}

Crew::~Crew() {
  {
    std::lock_guard lock(mutex);
    task = nullptr;
    ++numRounds;
  }
  started.notify_all();
  for (std::thread &thread : threads)
    thread.join();
}

void Crew::serve(size_t index) {
  for (size_t served = 0;; ++served) {
    auto hasStarted = [&] { return numRounds != served; };
    if (!spinUntil(hasStarted)) {
      std::unique_lock lock(mutex);
      started.wait(lock, hasStarted);
    }
    if (!task)
      return;
    (*task)(index);
    if (--numBusy == 0) {
      std::lock_guard lock(mutex);
      done.notify_one();
    }
  }
}

void Crew::start(const std::function<void(size_t)> &work) {
  {
    std::lock_guard lock(mutex);
    task = &work;
    numBusy = threads.size();
    ++numRounds;
  }
  started.notify_all();
  for (size_t index = 0; index < first; ++index)
    work(index);
}

bool Crew::await() {
  auto isDone = [&] { return numBusy == 0; };
  if (spinUntil(isDone))
    return true;
  std::unique_lock lock(mutex);
  return done.wait_for(lock, kPollPeriod, isDone);
}

} // namespace hloc::runtime
