#include "runtime/sharding/MpiLink.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace hloc::runtime {

using namespace std::chrono_literals;

/// MPI promises tags up to 32767, and counts bytes in an int.
constexpr int kNoticeTag = 0, kControlTag = 1, kNumTags = 32767;
constexpr size_t kMaxMessageBytes = 1 << 30;

Result<std::unique_ptr<MpiLink>>
MpiLink::open(const hloc_session_options &options) {
  Result<const Mpi *> opened = Mpi::open();
  HLOC_TRY(opened);
  const Mpi &mpi = **opened;
  auto link =
      std::make_unique<MpiLink>(mpi, getPeerTimeout(options.peer_timeout_ns));
  Mpi::Handle given = options.communicator
                          ? mpi.readCommunicator(options.communicator)
                          : mpi.world;
  if (given == mpi.noCommunicator)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the communicator is MPI_COMM_NULL; only the ranks that are in "
                "one make a session");
  HLOC_TRY(link->check(mpi.commRank(given, &link->rank)));
  HLOC_TRY(link->check(mpi.commSize(given, &link->size)));
  link->requests.reserve(2 * size_t(link->size));
  link->requests.push_back({0, -1, false});
  HLOC_TRY(link->check(
      mpi.commIdup(given, &link->communicator, &link->requests[0].handle)));
  if (Status duplicated = link->awaitRequests(); !duplicated) {
    Mpi::noteFailure();
    // MPI may still write the handle.
    std::ignore = link.release();
    return std::unexpected(std::move(duplicated.error()));
  }
  HLOC_TRY(
      link->check(mpi.commSetErrhandler(link->communicator, mpi.errorsReturn)));
  HLOC_TRY(link->check(mpi.irecv(&link->heard, sizeof(Notice), mpi.byte,
                                 mpi.anySource, kNoticeTag, link->communicator,
                                 &link->listener)));
  link->isListening = true;
  return link;
}

MpiLink::~MpiLink() {
  int isOver = 0;
  if (mpi.finalized(&isOver) != 0 || isOver)
    return;
  requests.clear();
  if (isListening)
    requests.push_back({listener, -1, true});
  dropRequests();
  if (communicator && !hasAborted)
    mpi.commFree(&communicator);
}

Status MpiLink::check(int result) const {
  if (result == 0)
    return {};
  char text[1024] = {};
  int length = 0;
  mpi.errorString(result, text, &length);
  return fail(HLOC_ERROR_PEER_FAILED, "MPI has failed on rank %d: %s", rank,
              text);
}

Status MpiLink::listen() {
  int hasCome = 0;
  Mpi::Report report;
  if (isListening)
    HLOC_TRY(check(mpi.test(&listener, &hasCome, &report)));
  isListening &= !hasCome;
  hasHeard |= hasCome != 0;
  if (hasHeard)
    return fail(HLOC_ERROR_PEER_FAILED, "rank %" PRId64 " has failed: %s",
                heard.rank, heard.cause);
  return {};
}

void MpiLink::abort(const char *cause) {
  // A send may outlast the link.
  static Notice said;
  if (std::exchange(hasAborted, true))
    return;
  Mpi::noteFailure();
  if (hasHeard)
    return;
  said.rank = rank;
  std::snprintf(said.cause, sizeof(said.cause), "%s", cause);
  for (int64_t peer = 0; peer < size; ++peer)
    if (peer != rank)
      std::ignore = post({peer, &said, sizeof(said)}, false, kNoticeTag);
  dropRequests();
}

Status MpiLink::post(const Message &message, bool isReceive, int tag) {
  for (size_t done = 0; done < message.size; done += kMaxMessageBytes) {
    char *data = static_cast<char *>(message.data) + done;
    int count = int(std::min(message.size - done, kMaxMessageBytes));
    int peer = int(message.peer);
    Request request = {0, peer, isReceive};
    HLOC_TRY(check(isReceive ? mpi.irecv(data, count, mpi.byte, peer, tag,
                                         communicator, &request.handle)
                             : mpi.isend(data, count, mpi.byte, peer, tag,
                                         communicator, &request.handle)));
    requests.push_back(request);
  }
  return {};
}

Status MpiLink::awaitRequests() {
  constexpr auto kBusyTime = 10ms;
  constexpr auto kNap = 100us;
  for (Clock::time_point since = Clock::now(); !requests.empty();) {
    int isDone = 0;
    Mpi::Report report;
    HLOC_TRY(check(mpi.test(&requests.back().handle, &isDone, &report)));
    if (isDone) {
      requests.pop_back();
      since = Clock::now();
      continue;
    }
    HLOC_TRY(listen());
    HLOC_TRY(poll());
    Clock::duration waited = Clock::now() - since;
    if (int64_t peer = requests.back().peer; waited > timeout)
      return fail(
          HLOC_ERROR_PEER_FAILED,
          "%s has not answered rank %d for %.3g s: it has stopped, or makes "
          "other calls; if it is only slow, raise --peer-timeout",
          peer < 0 ? "a rank" : format("rank %" PRId64, peer).c_str(), rank,
          double(waited / 1.0s));
    waited > kBusyTime ? std::this_thread::sleep_for(kNap)
                       : std::this_thread::yield();
  }
  return {};
}

/// So that MPI writes to no buffer any more.
void MpiLink::dropRequests() {
  constexpr auto kGrace = 1s;
  for (Request &request : requests)
    if (request.isReceive)
      mpi.cancel(&request.handle);
  Clock::time_point end = Clock::now() + kGrace;
  for (Request &request : requests) {
    int isDone = 0;
    Mpi::Report report;
    while (mpi.test(&request.handle, &isDone, &report) == 0 && !isDone &&
           request.isReceive && Clock::now() < end)
      std::this_thread::yield();
    if (!isDone && !request.isReceive)
      mpi.requestFree(&request.handle);
  }
  requests.clear();
}

Status MpiLink::exchange(Messages sends, Messages receives, uint32_t tag) {
  int own = int(kControlTag + tag % kNumTags);
  Status status = catchHeapFull([&]() -> Status {
    for (const Message &message : receives)
      HLOC_TRY(post(message, true, own));
    for (const Message &message : sends)
      HLOC_TRY(post(message, false, own));
    return awaitRequests();
  });
  if (!status)
    dropRequests();
  return status;
}

Result<std::pair<int64_t, int64_t>> MpiLink::findRange(int64_t value) {
  std::pair range = {value, value}, other = range;
  // Each round doubles the ranks that one has heard of.
  for (int64_t distance = 1; distance < size; distance *= 2) {
    Message send = {(rank + distance) % size, &range, sizeof(range)};
    Message receive = {(rank - distance + size) % size, &other, sizeof(other)};
    HLOC_TRY(exchange({&send, 1}, {&receive, 1}, 0));
    range = {std::min(range.first, other.first),
             std::max(range.second, other.second)};
  }
  return range;
}

Result<std::vector<Packet>> MpiLink::share(Packet own) {
  auto lengths = findRange(std::ssize(own.bytes));
  HLOC_TRY(lengths);
  Packet framed;
  framed.putText(own.bytes);
  framed.bytes.resize(sizeof(size_t) + lengths->second);
  std::vector<Packet> all(size, framed);
  std::vector<Message> sends, receives;
  for (int64_t peer = 0; peer < size && lengths->second != 0; ++peer)
    if (peer != rank) {
      sends.push_back({peer, framed.bytes.data(), framed.bytes.size()});
      receives.push_back({peer, all[peer].bytes.data(), framed.bytes.size()});
    }
  HLOC_TRY(exchange(sends, receives, 0));
  for (Packet &packet : all)
    packet = Packet(packet.takeText());
  return all;
}

} // namespace hloc::runtime
