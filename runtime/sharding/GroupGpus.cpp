// Ends a run on GPUs that NCCL connects. A GPU waits for its peers in a kernel,
// where only an abort reaches it, and after that they cannot run again. So the
// devices of one process first try to stop after the same collective.

#include "runtime/sharding/Group.h"

namespace hloc::runtime {

void Group::abortGpus() {
  isNcclAborted = true;
  for (Local &local : locals)
    local.member->gpu->abort();
}

/// Even one that has finished counts: a small send ends without its receive,
/// and the next run would get its data.
bool Group::isAnyLeftWaiting() const {
  int64_t most = 0;
  for (const Local &local : locals)
    most = std::max<int64_t>(most, local.member->numQueued);
  return std::ranges::any_of(locals, [&](const Local &local) {
    return local.isDone && local.member->numQueued < most;
  });
}

bool Group::mayStop(Local &local) {
  constexpr std::chrono::microseconds kNap(100);
  int64_t count = local.member->numQueued;
  for (; usesNccl && !ranks && !isNcclAborted;
       std::this_thread::sleep_for(kNap)) {
    std::lock_guard lock(failureMutex);
    if (isStopAgreed)
      return true;
    local.isParked = std::ranges::all_of(
        locals, [&](Local &other) { return other.member->numQueued <= count; });
    if (!local.isParked)
      return false;
    isStopAgreed = std::ranges::all_of(locals, [&](Local &other) {
      return other.isDone ||
             (other.isParked && other.member->numQueued == count);
    });
  }
  return true;
}

/// Ranks keep asking one another whether all are done, so that silence shows.
void Group::watchGpus() {
  constexpr std::chrono::seconds kGrace(2);
  std::optional<Clock::time_point> failedAt, firstDoneAt;
  for (bool isOver = false; !isOver;) {
    isOver = crew->await();
    bool isAnyDone = std::ranges::any_of(locals, &Local::isDone);
    Status status = hasFailed ? Status() : poll();
    for (Local &local : locals)
      if (status && !hasFailed)
        status = local.member->gpu->checkHealth();
    if (ranks && status && !hasFailed) {
      auto range = ranks->findRange(isOver);
      isOver = range && range->first != 0;
      isAnyDone = range && range->second != 0;
      if (!range)
        status = std::unexpected(std::move(range.error()));
    }
    if (isAnyDone && !firstDoneAt)
      firstDoneAt = Clock::now();
    if (status && !isOver && firstDoneAt &&
        Clock::now() > *firstDoneAt + peerTimeout)
      status = fail(
          HLOC_ERROR_PEER_FAILED,
          "a GPU still works long after another has finished: it waits in a "
          "collective that the other did not reach; if it is only slow, "
          "raise --peer-timeout");
    if (!status)
      noteFailure(std::move(status.error()));
    if (!hasFailed)
      continue;
    failedAt = failedAt.value_or(Clock::now());
    std::lock_guard lock(failureMutex);
    giveUp(*failure);
    // After a stop the GPUs are well, and may have much queued work to finish.
    bool isStop = failure->getCode() == HLOC_ERROR_STOPPED;
    if (ranks || isAnyLeftWaiting() ||
        (!isOver && Clock::now() > *failedAt + (isStop ? peerTimeout : kGrace)))
      abortGpus();
  }
}

} // namespace hloc::runtime
