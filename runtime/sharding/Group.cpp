// Keeps a group's devices and ranks in step, and ends all if one fails.

#include "runtime/sharding/Group.h"

#include <cinttypes>
#include <unistd.h>

namespace hloc::runtime {

Group::Group(const GroupServices &services,
             std::shared_ptr<const LocalModel> given)
    : services(services), model(std::move(given)),
      numDevices(std::max<int64_t>(model->whole->getArtifact().num_devices, 1)),
      process(getpid()) {}

Group::~Group() {
  if (process == getpid())
    return;
  // The child of a fork has neither their threads nor their connections.
  std::ignore = crew.release();
  std::ignore = ranks.release();
}

hloc_session *Group::getLocal(size_t index, size_t *device) {
  if (index >= locals.size())
    return nullptr;
  if (device)
    *device = locals[index].member->number;
  return &locals[index].handle;
}

size_t Group::getMemorySize(const char *device) const {
  size_t size = 0;
  for (const Local &local : locals)
    size += hloc_session_memory_size(&local.handle, device);
  return size;
}

const char *Group::describeLaunches() {
  return catchHeapFull([&]() -> Result<const char *> {
           launchLog.clear();
           for (Local &local : locals)
             if (const char *lines = hloc_session_launch_log(&local.handle))
               launchLog += lines;
           if (!locals[0].member->getPlans().empty())
             launchLog += format("collectives: %s\n", usesNccl ? "NCCL"
                                                      : ranks  ? "MPI"
                                                               : "host memory");
           return launchLog.c_str();
         })
      .value_or(nullptr);
}

Status Group::checkUsable() {
  if (ranks && ranks->isBroken())
    return fail(HLOC_ERROR_PEER_FAILED,
                "an earlier failure has parted the ranks; make new sessions");
  if (process == getpid())
    return {};
  if (ranks || usesNccl)
    return fail(
        HLOC_ERROR_DEVICE_FAILURE,
        "this process was forked from the one that made the session, and "
        "has none of its connections");
  std::ignore = crew.release();
  return startCrew();
}

Status Group::agree(Call call, int64_t detail, Status &&own) {
  constexpr int kDetailShift = 8;
  if (!ranks)
    return std::move(own);
  auto range =
      ranks->findRange((detail << kDetailShift | int64_t(call)) << 1 | !own);
  HLOC_TRY(range);
  if (range->first >> 1 != range->second >> 1)
    return fail(
        HLOC_ERROR_INVALID_ARGUMENT,
        "the ranks make different calls; all must run the same entry point "
        "in the same way, and get, save and load the same variables");
  if ((range->second & 1) == 0)
    return {};
  Packet packet;
  if (!own) {
    packet.put(own.error().getCode());
    packet.putText(own.error().getMessage());
  }
  auto all = ranks->share(std::move(packet));
  HLOC_TRY(all);
  isFailureAgreed = true;
  HLOC_TRY(own);
  auto cause = std::ranges::find_if(*all, &Packet::hasMore);
  auto code = cause->take<hloc_status_code>();
  return fail(code, "%s (on rank %td)", cause->takeText().c_str(),
              cause - all->begin());
}

void Group::giveUp(const Error &cause) {
  if (ranks)
    ranks->abort(cause.getMessage());
}

Result<std::vector<Packet>> Group::share(std::vector<Packet> own) {
  return ranks ? ranks->share(std::move(own[0])) : std::move(own);
}

void Group::noteFailure(Error error) {
  std::lock_guard lock(failureMutex);
  if (!hasFailed.exchange(true))
    failure = std::move(error);
  if (threads)
    threads->abort();
}

Status Group::poll() {
  Status status = stopper.poll();
  if (status && ranks)
    status = ranks->listen();
  if (status)
    return {};
  noteFailure(fail(status.error().getCode(), "%s", status.error().getMessage())
                  .error());
  return status;
}

Status Group::onEach(const std::function<Status(Local &)> &task) {
  caller = std::this_thread::get_id();
  hasFailed = isStopAgreed = false;
  for (Local &local : locals) {
    local.isDone = local.isParked = false;
    local.member->numQueued = 0;
  }
  if (threads)
    threads->begin();
  std::function<void(size_t)> work = [&](size_t index) {
    Local &local = locals[index];
    Status status = catchHeapFull([&] { return task(local); });
    if (!status)
      noteFailure(fail(status.error().getCode(), "%s (on device %" PRId64 ")",
                       status.error().getMessage(), local.member->number)
                      .error());
    if (!status && local.member->isQueued)
      local.member->gpu->drain();
    if (threads)
      threads->finish();
    local.isDone = true;
  };
  crew->start(work);
  if (locals[0].member->isQueued)
    watchGpus();
  while (!crew->await())
    std::ignore = poll();
  return hasFailed ? std::unexpected(std::move(*failure)) : Status();
}

} // namespace hloc::runtime
