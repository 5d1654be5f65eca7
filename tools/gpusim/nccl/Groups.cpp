// Groups. A call outside of one is a group by itself. At a group's end, its
// calls for each GPU are queued as one meeting.

#include "tools/gpusim/nccl/Communicator.h"

#include <utility>

namespace hloc::gpusim {
namespace {

struct Group {
  unsigned depth = 0;
  std::vector<Call> calls;
  std::vector<std::function<ncclResult_t()>> waits;
};

/// These have no destructors, since static destructors may still call NCCL.
thread_local Group *openGroup = nullptr;
thread_local uint64_t threadNumber = 0;

struct EndOfThread {
  ~EndOfThread() {
    if (!openGroup)
      return;
    ApiCall call("ncclGroupStart");
    reportFault(CUDA_ERROR_ILLEGAL_STATE,
                "the thread ended with no ncclGroupEnd");
  }
};

/// Any call may block until the peer makes its own, so one thread must not
/// make the two in turn.
void requireOtherThread(const Transfer &transfer, const LineCounts &own) {
  auto &ranks = getLocalRanks(transfer.communicator);
  auto peer = ranks.find(transfer.peer);
  if (peer == ranks.end() || transfer.peer == transfer.rank)
    return;
  const LineCounts &other = peer->second->lines[{
      transfer.rank, !transfer.isOutgoing, transfer.signature.isCollective()}];
  if (other.called >= own.called && other.thread == own.thread &&
      other.group != own.group)
    reportFault(CUDA_ERROR_INVALID_VALUE,
                concat("one thread calls for rank ", transfer.peer,
                       " and then makes ", transfer.describe(),
                       ", though the first call may block; put both between "
                       "one ncclGroupStart and ncclGroupEnd"));
}

void listTransfers(Call &call, uint64_t groupNumber) {
  Communicator &communicator = *call.communicator;
  const Signature &signature = call.signature;
  const CallPattern &pattern = signature.getPattern();
  auto add = [&](int peer, bool isOutgoing) {
    LineCounts &counts =
        communicator.lines[{peer, isOutgoing, signature.isCollective()}];
    ++counts.called;
    counts.thread = threadNumber;
    counts.group = groupNumber;
    bool isEmpty =
        (pattern.onlyFromRoot && communicator.rank != signature.root) ||
        (pattern.onlyToRoot && peer != signature.root);
    uint64_t size = isOutgoing && !isEmpty ? signature.getPartSize() : 0;
    call.transfers.push_back(
        {.communicator = communicator.token,
         .rank = communicator.rank,
         .peer = peer,
         .peerDesk = communicator.members[peer].desk,
         .isOutgoing = isOutgoing,
         .captureNumber = call.stream->capture ? ++counts.captured : 0,
         .signature = signature,
         .offset = pattern.scatters ? peer * size : 0,
         .size = size});
    requireOtherThread(call.transfers.back(), counts);
  };
  if (!signature.isCollective())
    return add(call.peer, signature.kind == CallKind::Send);
  for (int peer = 0; peer < communicator.getSize(); ++peer)
    for (bool isOutgoing : {true, false})
      add(peer, isOutgoing);
}

/// The calls of a group run in no order, on all of their streams at once.
void requireIndependent(const Call &call, const Call &other) {
  auto overlap = [](const Region &left, const Region &right) {
    return left && right && left.overlaps(right);
  };
  if (overlap(call.output, other.input) || overlap(call.output, other.output))
    reportFault(CUDA_ERROR_INVALID_VALUE,
                concat(call.signature.describe(), " writes memory that ",
                       other.signature.describe(), " uses in the same group"));
  requireValue(
      call.stream->capture == other.stream->capture,
      "a group's streams on one GPU must be in one capture, or all in none");
}

void waitFor(Stream &waiter, Stream &stream) {
  if (&waiter == &stream)
    return;
  if (stream.capture)
    waiter.captureFrontier.insert(stream.captureFrontier.begin(),
                                  stream.captureFrontier.end());
  else
    mergeClock(waiter.clock, updateClock(stream));
}

void enqueueMeeting(std::vector<Call> given) {
  auto calls = std::make_shared<const std::vector<Call>>(std::move(given));
  const Call &first = calls->front();
  auto held = std::make_shared<std::set<std::shared_ptr<void>>>();
  for (const Call &call : *calls) {
    for (const Call &other : *calls)
      if (&other != &call)
        requireIndependent(call, other);
    held->insert(call.communicator->heldByGraphs);
    waitFor(*first.stream, *call.stream);
  }
  if (!first.stream->capture && !first.onHost)
    count(HostCall::DirectWork);
  enqueue(*first.stream,
          Work{.name = concat(calls->size() > 1 ? "the group with " : "",
                              first.signature.getPattern().name, " on rank ",
                              first.communicator->rank),
               .meet = [calls] { return beginMeeting(calls); },
               .heldByGraphs = held});
  for (const Call &call : *calls)
    waitFor(*call.stream, *first.stream);
}

void startGroup() {
  static uint64_t numThreads = 0;
  if (threadNumber == 0)
    threadNumber = ++numThreads;
  if (!openGroup)
    openGroup = new Group;
  ++openGroup->depth;
}

ncclResult_t endGroup() {
  if (--openGroup->depth != 0)
    return ncclSuccess;
  std::unique_ptr<Group> group(std::exchange(openGroup, nullptr));
  static uint64_t numGroups = 0;
  ++numGroups;
  std::map<int, std::vector<Call>> byGpu;
  for (Call &call : group->calls) {
    --call.communicator->numGrouped;
    listTransfers(call, numGroups);
    byGpu[call.stream->context->ordinal].push_back(std::move(call));
  }
  for (auto &[ordinal, calls] : byGpu)
    enqueueMeeting(std::move(calls));
  ncclResult_t status = ncclSuccess;
  for (const auto &wait : group->waits)
    if (!hasFaulted())
      status = std::max(status, wait());
  return status;
}

} // namespace

void submit(Call call) {
  ++call.communicator->numGrouped;
  call.held = call.communicator->heldByCalls;
  openGroup->calls.push_back(std::move(call));
}

void submitWait(std::function<ncclResult_t()> wait) {
  openGroup->waits.push_back(std::move(wait));
}

ncclResult_t callAsGroup(const char *name, const std::function<void()> &body) {
  return Nccl::call(name, [&] {
    startGroup();
    body();
    return endGroup();
  });
}

} // namespace hloc::gpusim

using namespace hloc::gpusim;

ncclResult_t ncclGroupStart() {
  [[maybe_unused]] thread_local EndOfThread endOfThread;
  return Nccl::call(__func__, startGroup);
}

ncclResult_t ncclGroupEnd() {
  return Nccl::call(__func__, [] {
    return requireValue(openGroup, "the thread has no ncclGroupStart to match")
               ? endGroup()
               : ncclInvalidUsage;
  });
}
