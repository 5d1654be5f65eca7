// Making communicators. An id names a place in its maker's lobby, which is a
// file to which each rank appends its arrival.

#include "tools/gpusim/nccl/Waiting.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unistd.h>

using namespace hloc::gpusim;

namespace {

struct Id {
  FileAddress lobby;
  /// Of an arrival with no rank, which ncclGetUniqueId appended.
  uint64_t offset = 0;
  uint64_t token = 0;
};

struct Arrival {
  uint64_t token = 0;
  int rank = -1, size = 0;
  Member member;
};

/// Returns the offset.
uint64_t append(const SharedFile &lobby, const Arrival &arrival) {
  std::lock_guard lock(lobby);
  uint64_t offset = lobby.getSize();
  lobby.write(offset, arrival);
  return offset;
}

Id createId() {
  static const SharedFile *lobby = nullptr;
  // A child of fork has its own.
  if (!lobby || lobby->getAddress().process != getpid())
    lobby = &SharedFile::create();
  FileAddress address = lobby->getAddress();
  uint64_t token = mixBits(mixBits(mixBits(address.inode) + address.process) +
                           lobby->getSize());
  return {address, append(*lobby, {token}), token};
}

void giveCommunicator(ncclComm_t *out, Context &context, uint64_t token,
                      int rank, std::vector<Member> members) {
  auto &communicator = createObject<Communicator>(&context);
  communicator.token = token;
  communicator.rank = rank;
  communicator.members = std::move(members);
  getLocalRanks(token)[rank] = &communicator;
  serve(context.ordinal, communicator.members);
  giveHandle(out, communicator);
}

/// Adds those from `offset` on, and moves that past them.
void readArrivals(const Id &id, const Arrival &own, uint64_t &offset,
                  std::map<int, Member> &members) {
  const SharedFile &lobby = SharedFile::open(id.lobby);
  std::lock_guard lock(lobby);
  for (; offset < lobby.getSize(); offset += sizeof(Arrival)) {
    auto arrival = lobby.read<Arrival>(offset);
    if (arrival.token != id.token)
      continue;
    requireValue(arrival.size == own.size, "rank ", own.rank, " counts ",
                 own.size, " ranks, and rank ", arrival.rank, " counts ",
                 arrival.size);
    requireValue(!members.contains(arrival.rank), "rank ", arrival.rank,
                 " joins twice; each communicator needs an id of its own");
    for (const auto &[rank, member] : members)
      requireValue(member.physicalGpu != arrival.member.physicalGpu, "ranks ",
                   std::min(rank, arrival.rank), " and ",
                   std::max(rank, arrival.rank), " are both on GPU ",
                   member.physicalGpu, "; each rank needs a GPU of its own");
    members[arrival.rank] = arrival.member;
  }
}

void awaitArrivals(ncclComm_t *out, Context &context, const Id &id,
                   const Arrival &own) {
  std::map<int, Member> byRank;
  uint64_t offset = id.offset + sizeof(Arrival);
  if (!waitOnHost([&] {
        readArrivals(id, own, offset, byRank);
        return std::ssize(byRank) == own.size;
      })) {
    int missing = 0;
    while (byRank.contains(missing))
      ++missing;
    return reportFault(CUDA_ERROR_TIMEOUT,
                       concat("deadlock: rank ", own.rank, " waits for rank ",
                              missing, ", which has not joined in ",
                              describeTimeLimit(),
                              "; a thread that drives several ranks needs "
                              "ncclGroupStart and ncclGroupEnd"));
  }
  std::vector<Member> members;
  members.reserve(byRank.size());
  for (const auto &[rank, member] : byRank)
    members.push_back(member);
  giveCommunicator(out, context, id.token, own.rank, std::move(members));
}

void join(ncclComm_t *out, Context &context, const Id &id, int size, int rank) {
  const SharedFile &lobby = SharedFile::open(id.lobby);
  if (!requireValue(out, "the pointer for the result is null") ||
      !requireValue(rank >= 0 && rank < size, "the rank is ", rank,
                    ", but there are ", size, " ranks") ||
      !requireValue(id.offset < lobby.getSize() &&
                        lobby.read<Arrival>(id.offset).token == id.token,
                    "the id is not from ncclGetUniqueId in a process that "
                    "still runs, on this machine and as this user") ||
      !requireNoCaptureInProgress())
    return;
  Arrival own = {
      id.token,
      rank,
      size,
      {Desk::getOwn(context.ordinal).getAddress(), context.physicalGpu}};
  append(lobby, own);
  serve(context.ordinal, {});
  submitWait([=, &context] {
    awaitArrivals(out, context, id, own);
    return ncclSuccess;
  });
}

struct Choice {
  int color, key;
};

/// `gathered` has each rank's Choice.
void giveChild(ncclComm_t *out, const Communicator &parent, uint64_t token,
               const Bytes &gathered) {
  std::vector<Choice> choices(parent.getSize());
  std::memcpy(choices.data(), gathered.data(), gathered.size());
  Choice own = choices[parent.rank];
  if (own.color == NCCL_SPLIT_NOCOLOR)
    return;
  std::map<std::pair<int, int>, Member> byKey;
  for (int rank = 0; rank < parent.getSize(); ++rank)
    if (choices[rank].color == own.color)
      byKey[{choices[rank].key, rank}] = parent.members[rank];
  std::vector<Member> members;
  members.reserve(byKey.size());
  for (const auto &[key, member] : byKey)
    members.push_back(member);
  giveCommunicator(
      out, *parent.context, mixBits(token + own.color),
      std::distance(byKey.begin(), byKey.find({own.key, parent.rank})),
      std::move(members));
}

} // namespace

std::map<int, Communicator *> &hloc::gpusim::getLocalRanks(uint64_t token) {
  static auto &ranks = *new std::map<uint64_t, std::map<int, Communicator *>>;
  return ranks[token];
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *out) {
  return Nccl::call(__func__, [&] {
    Id id = createId();
    ncclUniqueId bytes = {};
    std::memcpy(bytes.internal, &id, sizeof(id));
    giveResult(out, bytes);
  });
}

ncclResult_t ncclCommInitRank(ncclComm_t *out, int size, ncclUniqueId bytes,
                              int rank) {
  return callAsGroup(__func__, [&] {
    Id id;
    std::memcpy(static_cast<void *>(&id), bytes.internal, sizeof(id));
    if (Context *context = requireCurrentContext())
      join(out, *context, id, size, rank);
  });
}

ncclResult_t ncclCommInitAll(ncclComm_t *out, int size, const int *devices) {
  // As the CUDA runtime does, this keeps the primary contexts for good.
  std::vector<CUcontext> contexts;
  for (int rank = 0; rank < size; ++rank)
    if (CUcontext context = nullptr;
        cuInit(0) == CUDA_SUCCESS &&
        cuDevicePrimaryCtxRetain(&context, devices ? devices[rank] : rank) ==
            CUDA_SUCCESS)
      contexts.push_back(context);
    else
      break;
  return callAsGroup(__func__, [&] {
    if (!requireValue(out && size > 0,
                      "there is no room for any communicator") ||
        !requireValue(std::ssize(contexts) == size, "there is no GPU for rank ",
                      contexts.size()))
      return;
    Id id = createId();
    for (int rank = 0; rank < size; ++rank)
      join(out + rank, *lookUp<Context>(contexts[rank]), id, size, rank);
  });
}

ncclResult_t ncclCommSplit(ncclComm_t handle, int color, int key,
                           ncclComm_t *out, ncclConfig_t *configuration) {
  return callAsGroup(__func__, [&] {
    auto *parent = lookUp<Communicator>(handle);
    giveResult(out, nullptr);
    if (hasFaulted() ||
        !requireValue(color >= 0 || color == NCCL_SPLIT_NOCOLOR, color,
                      " is no color") ||
        !requireValue(!configuration, "a configuration is not simulated") ||
        !requireNoCaptureInProgress())
      return;
    // As a collective, it is checked against the other ranks' calls.
    Choice choice = {color, key};
    auto bytes = std::as_bytes(std::span(&choice, 1));
    auto data = std::make_shared<Bytes>(bytes.begin(), bytes.end());
    Stream &stream = createStream(*parent->context, /*blocking=*/false);
    submit({.communicator = parent,
            .stream = &stream,
            .signature = {CallKind::Split, sizeof(Choice)},
            .onHost = data});
    submitWait(
        [=, &stream, token = mixBits(parent->token + ++parent->numSplits)] {
          runUntil(stream.clock);
          stream.alive = false;
          if (hasFaulted() || parent->isAborted)
            return ncclInternalError;
          giveChild(out, *parent, token, *data);
          return ncclSuccess;
        });
  });
}
