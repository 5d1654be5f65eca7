// Each GPU of a process has a desk, on which it lays out its present meeting:
// a list of transfers, and the data that it sends. A receiver takes the data
// and ticks the transfer off on both desks. The meeting ends when all of its
// transfers are ticked off, so a send waits for its receive.

#ifndef HLOC_TOOLS_GPUSIM_NCCL_DESK_H
#define HLOC_TOOLS_GPUSIM_NCCL_DESK_H

#include "tools/gpusim/nccl/SharedFile.h"
#include "tools/gpusim/nccl/Signature.h"

#include <optional>

namespace hloc::gpusim {

/// One direction, between two ranks, of one call.
struct Transfer {
  bool operator==(const Transfer &) const = default;
  /// Transfers pair up by their place in line, whatever the calls were.
  bool pairsWith(const Transfer &other) const;
  std::string describe() const;

  uint64_t communicator = 0;
  int rank = 0, peer = 0;
  FileAddress peerDesk;
  bool isOutgoing = false;
  bool isDone = false;
  /// Counts from 1, apart for collectives and for sends and receives.
  uint64_t place = 0;
  /// The same among captured calls, in the order of capture. Otherwise 0.
  uint64_t captureNumber = 0;
  Signature signature;
  /// Of the data, among all that the sender lays out.
  uint64_t offset = 0, size = 0;
};

struct Departure {
  bool operator==(const Departure &) const = default;

  uint64_t communicator = 0;
  bool isAbort = false;
};

/// A desk at one moment.
struct DeskView {
  bool operator==(const DeskView &) const = default;
  /// The index of the transfer that pairs with a peer's.
  std::optional<size_t> findPair(const Transfer &transfer) const;
  const Departure *findDeparture(uint64_t communicator) const;

  std::vector<Transfer> transfers;
  /// The communicators that the GPU has left.
  std::vector<Departure> departures;
  bool isAlive = false, hasFaulted = false;
};

class Desk {
public:
  /// Of a GPU of this process.
  static Desk getOwn(int ordinal);
  explicit Desk(FileAddress address) : file(&SharedFile::open(address)) {}

  FileAddress getAddress() const { return file->getAddress(); }
  DeskView look() const;
  /// For how long, in all, the owner's process has done nothing on any GPU.
  uint64_t getIdleMs() const;

  /// If a send on this desk pairs with receive number `index` of `receiver`,
  /// takes its data, ticks both off and returns the send.
  std::optional<Transfer> take(const Transfer &receive, Desk receiver,
                               size_t index, Bytes &data) const;

  /// The rest are for the owner. The data comes before the transfers.
  void putData(uint64_t offset, std::span<const std::byte> data) const;
  void putTransfers(std::span<const Transfer> transfers) const;
  void tickOff(size_t index) const;
  void announce(Departure departure) const;
  void announce(uint64_t idleMs, bool hasFaulted) const;

private:
  DeskView lookWhileLocked() const;

  const SharedFile *file;
};

} // namespace hloc::gpusim

#endif
