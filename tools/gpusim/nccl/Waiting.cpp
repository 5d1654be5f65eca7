#include "tools/gpusim/nccl/Waiting.h"

#include <algorithm>
#include <utility>

namespace hloc::gpusim {
namespace {

using namespace std::chrono_literals;
using Timer = std::chrono::steady_clock;

/// Between looks for a deadlock, and between announcements on the desks.
constexpr auto kPeriod = 10ms;

struct Server {
  /// The desks that each GPU has shared a communicator with.
  std::map<int, std::set<FileAddress>> peers;
  /// Stands still while the process runs work, or is stopped.
  Timer::duration idleTime{};
};

Server &getServer() {
  static Server &server = *new Server;
  return server;
}

uint64_t getOwnIdleMs() { return getServer().idleTime / 1ms; }

bool isAwaited(int ordinal) {
  FileAddress own = Desk::getOwn(ordinal).getAddress();
  if (!Desk(own).look().transfers.empty())
    return true;
  for (FileAddress peer : getServer().peers[ordinal])
    for (const Transfer &transfer : Desk(peer).look().transfers)
      if (!transfer.isDone && transfer.peerDesk == own)
        return true;
  return false;
}

[[noreturn]] void keepServing() {
  ApiCall call("NCCL");
  Server &server = getServer();
  Timer::time_point lastAnnouncement;
  for (unsigned round = 0;; ++round) {
    uint64_t finishedBefore = countFinishedWork();
    Timer::time_point start = Timer::now();
    letOthersRun(round);
    for (const auto &[ordinal, peers] : server.peers)
      if (!getMeetings(ordinal).empty() && isAwaited(ordinal))
        advanceTo(getMeetings(ordinal).front().clock);

    Timer::time_point now = Timer::now();
    if (countFinishedWork() == finishedBefore)
      server.idleTime += std::min<Timer::duration>(now - start, 5 * kPeriod);
    else
      round = 0;
    if (now - lastAnnouncement < kPeriod)
      continue;
    lastAnnouncement = now;
    for (const auto &[ordinal, peers] : server.peers)
      Desk::getOwn(ordinal).announce(getOwnIdleMs(), hasFaulted());
  }
}

/// Whether the desk is of this process, which is ending, and has nothing to do.
bool isLeftAtExit(FileAddress desk) {
  return isExiting() &&
         std::ranges::any_of(getServer().peers, [&](const auto &entry) {
           return Desk::getOwn(entry.first).getAddress() == desk &&
                  getMeetings(entry.first).empty();
         });
}

using Views = std::map<FileAddress, DeskView>;

/// The desk, and all that it waits for directly or not.
void lookAround(FileAddress desk, Views &views) {
  if (views.contains(desk))
    return;
  const DeskView &view = views[desk] = Desk(desk).look();
  for (const Transfer &transfer : view.transfers)
    if (!transfer.isDone)
      lookAround(transfer.peerDesk, views);
}

/// Whether the transfer must wait until the peer's present meeting has ended.
bool isHeldUp(const Transfer &transfer, const DeskView &own,
              const DeskView &peer) {
  return !peer.findPair(transfer) &&
         !own.findDeparture(transfer.communicator) &&
         !peer.findDeparture(transfer.communicator);
}

/// Extends `path`, which has reached `desk`, until it is at `goal`.
bool findCycle(const Views &views, FileAddress desk, FileAddress goal,
               std::set<FileAddress> &seen, std::vector<Transfer> &path) {
  if (!seen.insert(desk).second)
    return desk == goal;
  for (const Transfer &transfer : views.at(desk).transfers) {
    if (transfer.isDone ||
        !isHeldUp(transfer, views.at(desk), views.at(transfer.peerDesk)))
      continue;
    path.push_back(transfer);
    if (findCycle(views, transfer.peerDesk, goal, seen, path))
      return true;
    path.pop_back();
  }
  return false;
}

std::string describeWait(const Transfer &transfer) {
  return concat(transfer.describe(), " waits for rank ", transfer.peer);
}

std::string describeCycle(const std::vector<Transfer> &cycle) {
  std::string text = "deadlock: ";
  std::vector<uint64_t> tokens;
  for (const Transfer &transfer : cycle)
    if (std::ranges::count(tokens, transfer.communicator) == 0)
      tokens.push_back(transfer.communicator);
  for (const Transfer &transfer : cycle) {
    auto number =
        std::ranges::find(tokens, transfer.communicator) - tokens.begin() + 1;
    text += concat(describeWait(transfer),
                   tokens.size() > 1 ? concat(" on communicator ", number) : "",
                   "; ");
  }
  if (tokens.size() == 1 &&
      std::ranges::none_of(cycle, &Signature::isCollective,
                           &Transfer::signature))
    return text + "put sends and receives that need each other between one "
                  "ncclGroupStart and ncclGroupEnd";
  return text + "all ranks must make their calls in the same order, on all "
                "communicators";
}

} // namespace

void serve(int ordinal, std::span<const Member> peers) {
  if (getServer().peers.empty())
    std::thread(keepServing).detach();
  std::set<FileAddress> &desks = getServer().peers[ordinal];
  for (const Member &peer : peers)
    // Opens the desk now, while its process is known to be there.
    desks.insert(Desk(peer.desk).getAddress());
}

bool waitOnHost(const std::function<bool()> &isOver) {
  uint64_t deadline = getOwnIdleMs() + getSettings().ncclTimeoutMs;
  for (unsigned round = 0; !hasFaulted() && !isOver(); ++round) {
    if (hasFaulted() || getOwnIdleMs() > deadline)
      return false;
    letOthersRun(round);
  }
  return !hasFaulted();
}

std::string describeTimeLimit() {
  return concat(getSettings().ncclTimeoutMs, " ms (--nccl-timeout)");
}

void DeadlockWatch::check(Desk desk) {
  if (Timer::now() - lastCheck < kPeriod)
    return;
  lastCheck = Timer::now();
  // Desks change while they are read. Two equal looks show a single moment.
  FileAddress own = desk.getAddress();
  Views views, again;
  lookAround(own, views);
  lookAround(own, again);
  if (views != again)
    return;

  for (const Transfer &transfer : views[own].transfers)
    if (!transfer.isDone)
      checkPeer(transfer, views[transfer.peerDesk]);
  std::set<FileAddress> seen;
  std::vector<Transfer> cycle;
  if (findCycle(views, own, own, seen, cycle))
    reportFault(CUDA_ERROR_LAUNCH_FAILED, describeCycle(cycle));
}

void DeadlockWatch::checkPeer(const Transfer &transfer, const DeskView &peer) {
  auto fail = [&](const auto &...why) {
    reportFault(
        CUDA_ERROR_LAUNCH_FAILED,
        concat("deadlock: ", describeWait(transfer), ", which ", why...));
  };
  auto isOverdue = [&](uint64_t idleMs) {
    uint64_t since =
        idleSince.try_emplace(transfer.peerDesk, idleMs).first->second;
    return idleMs > since + getSettings().ncclTimeoutMs;
  };
  const Departure *departure = peer.findDeparture(transfer.communicator);
  if (departure && departure->isAbort) {
    // The application may yet abort this rank too.
    ncclResult_t &error =
        getLocalRanks(transfer.communicator).at(transfer.rank)->asyncError;
    if (std::exchange(error, ncclRemoteError) == ncclSuccess)
      idleSince.erase(transfer.peerDesk);
    if (isOverdue(getOwnIdleMs()))
      fail("has been aborted for ", describeTimeLimit(), "; abort every rank");
  } else if (departure) {
    fail("has destroyed its communicator");
  } else if (peer.hasFaulted) {
    fail("has had a fault");
  } else if (!peer.isAlive || isLeftAtExit(transfer.peerDesk)) {
    fail("has exited");
  } else if (!peer.transfers.empty()) {
    // It keeps its own watch.
    idleSince.erase(transfer.peerDesk);
  } else if (isOverdue(Desk(transfer.peerDesk).getIdleMs())) {
    fail("has made no such call in ", describeTimeLimit(),
         "; a thread that drives several ranks needs ncclGroupStart and "
         "ncclGroupEnd");
  }
}

} // namespace hloc::gpusim
