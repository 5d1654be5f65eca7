#include "tools/gpusim/nccl/Desk.h"

#include "tools/gpusim/core/Machine.h"

#include <algorithm>
#include <mutex>

namespace hloc::gpusim {
namespace {

struct Header {
  uint64_t numTransfers = 0, numDepartures = 0;
  uint64_t idleMs = 0;
  bool hasFaulted = false;
};

/// The file is sparse: the room between its sections costs nothing.
constexpr uint64_t kTransfersAt = sizeof(Header);
constexpr uint64_t kDeparturesAt = uint64_t{1} << 36;
constexpr uint64_t kDataAt = uint64_t{2} << 36;

} // namespace

bool Transfer::pairsWith(const Transfer &other) const {
  return communicator == other.communicator && rank == other.peer &&
         peer == other.rank && isOutgoing != other.isOutgoing &&
         place == other.place &&
         signature.isCollective() == other.signature.isCollective();
}

std::string Transfer::describe() const {
  return concat("rank ", rank, "'s ", signature.describe());
}

std::optional<size_t> DeskView::findPair(const Transfer &transfer) const {
  for (size_t i = 0; i < transfers.size(); ++i)
    if (transfers[i].pairsWith(transfer))
      return i;
  return std::nullopt;
}

const Departure *DeskView::findDeparture(uint64_t communicator) const {
  auto found =
      std::ranges::find(departures, communicator, &Departure::communicator);
  return found == departures.end() ? nullptr : &*found;
}

Desk Desk::getOwn(int ordinal) {
  static std::array<const SharedFile *, kMaxGpus> files;
  if (!files[ordinal])
    files[ordinal] = &SharedFile::create();
  return Desk(files[ordinal]->getAddress());
}

DeskView Desk::look() const {
  std::lock_guard lock(*file);
  return lookWhileLocked();
}

DeskView Desk::lookWhileLocked() const {
  auto header = file->read<Header>(0);
  DeskView view = {std::vector<Transfer>(header.numTransfers),
                   std::vector<Departure>(header.numDepartures),
                   file->isCreatorAlive(), header.hasFaulted};
  file->readBytes(kTransfersAt,
                  std::as_writable_bytes(std::span(view.transfers)));
  file->readBytes(kDeparturesAt,
                  std::as_writable_bytes(std::span(view.departures)));
  return view;
}

uint64_t Desk::getIdleMs() const {
  std::lock_guard lock(*file);
  return file->read<Header>(0).idleMs;
}

std::optional<Transfer> Desk::take(const Transfer &receive, Desk receiver,
                                   size_t index, Bytes &data) const {
  std::lock_guard lock(*file);
  DeskView view = lookWhileLocked();
  std::optional<size_t> paired = view.findPair(receive);
  // The data of an aborted call may be garbage.
  if (!paired || view.findDeparture(receive.communicator))
    return std::nullopt;
  const Transfer &send = view.transfers[*paired];
  data.resize(send.size);
  file->readBytes(kDataAt + send.offset, data);
  // In this order, so that a receive is never seen to wait for a sender that
  // has gone on.
  receiver.tickOff(index);
  tickOff(*paired);
  return send;
}

void Desk::putData(uint64_t offset, std::span<const std::byte> data) const {
  file->writeBytes(kDataAt + offset, data);
}

void Desk::putTransfers(std::span<const Transfer> transfers) const {
  std::lock_guard lock(*file);
  file->writeBytes(kTransfersAt, std::as_bytes(transfers));
  file->write<uint64_t>(offsetof(Header, numTransfers), transfers.size());
}

// One byte needs no lock, and so nobody holds those of two desks.
void Desk::tickOff(size_t index) const {
  file->write(kTransfersAt + index * sizeof(Transfer) +
                  offsetof(Transfer, isDone),
              true);
}

void Desk::announce(Departure departure) const {
  std::lock_guard lock(*file);
  auto header = file->read<Header>(0);
  file->write(kDeparturesAt + header.numDepartures++ * sizeof(Departure),
              departure);
  file->write(0, header);
}

void Desk::announce(uint64_t idleMs, bool hasFaulted) const {
  std::lock_guard lock(*file);
  file->write(offsetof(Header, idleMs), idleMs);
  file->write(offsetof(Header, hasFaulted), hasFaulted);
}

} // namespace hloc::gpusim
