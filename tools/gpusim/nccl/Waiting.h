// Ranks that wait for others: keeping them going, and telling when it is in
// vain.

#ifndef HLOC_TOOLS_GPUSIM_NCCL_WAITING_H
#define HLOC_TOOLS_GPUSIM_NCCL_WAITING_H

#include "tools/gpusim/nccl/Communicator.h"

namespace hloc::gpusim {

/// Streams are lazy, and their host may be waiting for something else. So from
/// now on a thread runs the GPU's work when one of `peers` waits for it.
void serve(int ordinal, std::span<const Member> peers);

/// Waits without the machine's lock. False after a fault or the time limit.
bool waitOnHost(const std::function<bool()> &isOver);
/// For a message that says that the limit has passed.
std::string describeTimeLimit();

/// Watches over one meeting.
class DeadlockWatch {
public:
  /// Faults if the meeting on the desk can never end, or has waited too long.
  void check(Desk desk);

private:
  void checkPeer(const Transfer &transfer, const DeskView &peer);

  /// For each idle peer, what its clock read when it was first seen so.
  std::map<FileAddress, uint64_t> idleSince;
  std::chrono::steady_clock::time_point lastCheck =
      std::chrono::steady_clock::now();
};

} // namespace hloc::gpusim

#endif
