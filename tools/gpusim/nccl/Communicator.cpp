// Asking about communicators, and ending them.

#include "tools/gpusim/nccl/Waiting.h"

#include <algorithm>

using namespace hloc::gpusim;

namespace {

/// In the order of ncclResult_t.
constexpr const char *kErrorTexts[] = {"no error",
                                       "a CUDA call failed",
                                       "a system call failed",
                                       "internal error",
                                       "invalid argument",
                                       "invalid usage",
                                       "another rank has gone",
                                       "in progress"};

bool isInGraph(const Communicator &communicator) {
  return communicator.heldByGraphs.use_count() > 1;
}

void leave(Communicator &communicator) {
  communicator.alive = false;
  Desk::getOwn(communicator.context->ordinal)
      .announce({communicator.token, communicator.isAborted});
}

/// The last of a process's ranks to leave frees them all. For that, NCCL waits
/// until the graphs with their calls are destroyed.
void awaitGraphs(const Communicator &communicator) {
  std::map<int, Communicator *> &ranks = getLocalRanks(communicator.token);
  if (std::ranges::any_of(
          ranks, [](const auto &entry) { return entry.second->alive; }))
    return;
  submitWait([&ranks] {
    for (const auto &entry : ranks)
      requireValue(
          waitOnHost([&] { return !isInGraph(*entry.second); }),
          "deadlock: it returns only when the graphs with calls of rank ",
          entry.first, " are destroyed, and no other thread has done that in ",
          describeTimeLimit());
    return ncclSuccess;
  });
}

/// With no graph left, only the meetings that are queued hold the rank's calls.
void finishCalls(const Communicator &communicator) {
  const auto &meetings = getMeetings(communicator.context->ordinal);
  while (communicator.heldByCalls.use_count() > 1 && !meetings.empty() &&
         !hasFaulted())
    runUntil(meetings.front().clock);
}

} // namespace

ncclResult_t ncclGetVersion(int *version) {
  return Nccl::call(__func__, [&] { giveResult(version, NCCL_VERSION_CODE); });
}

const char *ncclGetErrorString(ncclResult_t result) {
  return static_cast<size_t>(result) < std::size(kErrorTexts)
             ? kErrorTexts[result]
             : "unknown result";
}

const char *ncclGetLastError(ncclComm_t) {
  ApiCall call(__func__);
  return getFaultMessage().c_str();
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *error) {
  ncclResult_t status =
      onCommunicator(__func__, handle, [&](Communicator &communicator) {
        giveResult(error, communicator.asyncError);
      });
  if (status != ncclSuccess && error)
    *error = status;
  return status;
}

ncclResult_t ncclCommCount(ncclComm_t handle, int *size) {
  return onCommunicator(__func__, handle, [&](Communicator &communicator) {
    giveResult(size, communicator.getSize());
  });
}

ncclResult_t ncclCommUserRank(ncclComm_t handle, int *rank) {
  return onCommunicator(__func__, handle, [&](Communicator &communicator) {
    giveResult(rank, communicator.rank);
  });
}

ncclResult_t ncclCommCuDevice(ncclComm_t handle, int *device) {
  return onCommunicator(__func__, handle, [&](Communicator &communicator) {
    giveResult(device, communicator.context->ordinal);
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  return callAsGroup(__func__, [&] {
    auto *communicator = handle ? lookUp<Communicator>(handle) : nullptr;
    if (!communicator ||
        !requireValue(communicator->numGrouped == 0, "rank ",
                      communicator->rank,
                      " has calls in a group with no ncclGroupEnd") ||
        !requireValue(!isInGraph(*communicator),
                      "a graph still has calls of rank ", communicator->rank,
                      ", for which NCCL would wait; destroy all such graphs "
                      "first, executable or not"))
      return;
    finishCalls(*communicator);
    leave(*communicator);
    awaitGraphs(*communicator);
  });
}

ncclResult_t ncclCommAbort(ncclComm_t handle) {
  return callAsGroup(__func__, [&] {
    if (auto *communicator = handle ? lookUp<Communicator>(handle) : nullptr) {
      communicator->isAborted = true;
      leave(*communicator);
      awaitGraphs(*communicator);
    }
  });
}
