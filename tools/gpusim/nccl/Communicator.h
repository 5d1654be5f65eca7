// A rank's handle, and the calls that are made on it.

#ifndef HLOC_TOOLS_GPUSIM_NCCL_COMMUNICATOR_H
#define HLOC_TOOLS_GPUSIM_NCCL_COMMUNICATOR_H

#include "tools/gpusim/libraries/Library.h"
#include "tools/gpusim/nccl/Desk.h"

namespace hloc::gpusim {

using Nccl = Library<ncclSuccess, ncclInvalidUsage>;

struct Member {
  FileAddress desk;
  int physicalGpu = 0;
};

/// The transfers with one peer, in one direction, that keep their order.
struct Line {
  auto operator<=>(const Line &) const = default;

  int peer = 0;
  bool isOutgoing = false, isCollective = false;
};

struct LineCounts {
  uint64_t called = 0, captured = 0, begun = 0;
  /// The thread and the group that made the latest call.
  uint64_t thread = 0, group = 0;
};

struct Communicator : Object {
  static constexpr std::string_view kKind = "communicator";
  int getSize() const { return members.size(); }

  /// The same on all ranks.
  uint64_t token = 0;
  int rank = 0;
  std::vector<Member> members;
  std::map<Line, LineCounts> lines;
  uint64_t numSplits = 0;
  /// Calls that wait for the end of their group.
  size_t numGrouped = 0;
  bool isAborted = false;
  ncclResult_t asyncError = ncclSuccess;
  /// These are only counted.
  std::shared_ptr<void> heldByGraphs = std::make_shared<char>();
  std::shared_ptr<void> heldByCalls = std::make_shared<char>();
};

/// The ranks of a communicator that are in this process, alive or not.
std::map<int, Communicator *> &getLocalRanks(uint64_t token);

/// `body` takes the communicator, whose context need not be current.
template <typename Body>
ncclResult_t onCommunicator(const char *name, ncclComm_t handle, Body body) {
  return Nccl::call(name, [&] {
    if (auto *communicator = lookUp<Communicator>(handle))
      body(*communicator);
  });
}

struct Call {
  Communicator *communicator = nullptr;
  Stream *stream = nullptr;
  Signature signature;
  /// Of a send or a receive.
  int peer = 0;
  /// Empty if there is none.
  Region input, output;
  /// In place of both, for ncclCommSplit.
  std::shared_ptr<Bytes> onHost;
  /// All but their places and the offset of the call's data.
  std::vector<Transfer> transfers;
  std::shared_ptr<void> held;
};

/// These are put off until the thread's group ends, if it has one. `wait` runs
/// once all the group's calls are queued.
void submit(Call call);
void submitWait(std::function<ncclResult_t()> wait);
/// As Nccl::call, for a `body` that submits.
ncclResult_t callAsGroup(const char *name, const std::function<void()> &body);

/// Begins the calls of one GPU and one group.
Resume beginMeeting(std::shared_ptr<const std::vector<Call>> calls);

} // namespace hloc::gpusim

#endif
