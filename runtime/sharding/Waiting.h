// How the devices' threads wait for one another.

#ifndef HLOC_RUNTIME_SHARDING_WAITING_H
#define HLOC_RUNTIME_SHARDING_WAITING_H

#include <algorithm>
#include <chrono>
#include <thread>

namespace hloc::runtime {

using Clock = std::chrono::steady_clock;

/// How soon a sleeping thread notices a cancellation.
constexpr std::chrono::milliseconds kPollPeriod(10);

/// From the option of that name.
inline Clock::duration getPeerTimeout(uint64_t nanoseconds) {
  constexpr std::chrono::seconds kDefault(300);
  return nanoseconds ? std::chrono::nanoseconds(
                           std::min<uint64_t>(nanoseconds, INT64_MAX / 2))
                     : kDefault;
}

/// Whether `isOver()` came true within about the time that waking takes. It
/// yields, since there may be more devices than processors.
template <typename Condition>
bool spinUntil(Condition isOver) {
  constexpr std::chrono::microseconds kSpinTime(200);
  if (isOver())
    return true;
  for (Clock::time_point end = Clock::now() + kSpinTime; !isOver();
       std::this_thread::yield())
    if (Clock::now() > end)
      return false;
  return true;
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_WAITING_H
