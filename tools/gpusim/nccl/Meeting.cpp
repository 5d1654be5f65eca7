// Running the calls that one GPU has in one group, when its stream gets there.

#include "tools/gpusim/nccl/Communicator.h"
#include "tools/gpusim/nccl/Waiting.h"

#include <algorithm>

namespace hloc::gpusim {
namespace {

void requireAgreement(const Transfer &receive, const Transfer &send) {
  auto fail = [&](const auto &...message) {
    reportFault(CUDA_ERROR_LAUNCH_FAILED, concat(message...));
  };
  if (receive.signature.getCounterpart() != send.signature)
    fail("mismatched calls: ", receive.describe(), " meets ", send.describe());
  else if ((receive.captureNumber == 0) != (send.captureNumber == 0))
    fail((send.captureNumber ? send : receive).describe(),
         " was captured in a graph, and ",
         (send.captureNumber ? receive : send).describe(),
         " was not; capture it on all ranks or on none");
  else if (receive.captureNumber != send.captureNumber)
    fail(receive.describe(), " is of its capture ", receive.captureNumber,
         ", but meets ", send.describe(), " of capture ", send.captureNumber,
         "; ranks must capture together, and launch the graphs that they "
         "captured together");
}

class Meeting {
public:
  explicit Meeting(std::shared_ptr<const std::vector<Call>> given)
      : calls(std::move(given)),
        desk(Desk::getOwn(calls->front().stream->context->ordinal)) {
    uint64_t offset = 0;
    for (const Call &call : *calls) {
      std::span<const std::byte> data = readInput(call);
      desk.putData(offset, data);
      for (Transfer transfer : call.transfers) {
        Line line = {transfer.peer, transfer.isOutgoing,
                     call.signature.isCollective()};
        transfer.place = ++call.communicator->lines[line].begun;
        transfer.offset += offset;
        transfers.push_back(transfer);
        communicators.push_back(call.communicator);
      }
      offset += data.size();
    }
    received.resize(transfers.size());
    if (!hasFaulted())
      desk.putTransfers(transfers);
  }

  bool resume() {
    for (size_t i = 0; i < transfers.size() && !hasFaulted(); ++i)
      if (communicators[i]->isAborted)
        desk.tickOff(i);
      else if (!transfers[i].isDone && !transfers[i].isOutgoing)
        if (auto send = Desk(transfers[i].peerDesk)
                            .take(transfers[i], desk, i, received[i]))
          requireAgreement(transfers[i], *send);
    if (hasFaulted())
      return false;
    transfers = desk.look().transfers;
    if (!std::ranges::all_of(transfers, &Transfer::isDone)) {
      watch.check(desk);
      return false;
    }
    desk.putTransfers({});
    size_t next = 0;
    for (const Call &call : *calls) {
      std::vector<Bytes> parts;
      for (const Transfer &transfer : call.transfers)
        if (Bytes &part = received[next++]; !transfer.isOutgoing)
          parts.push_back(std::move(part));
      finish(call, parts);
    }
    return true;
  }

private:
  static std::span<const std::byte> readInput(const Call &call) {
    const Region &input = call.input;
    if (call.onHost)
      return *call.onHost;
    if (!input || call.communicator->isAborted || !input.begin(Access::Read) ||
        !input.requireWritten(0, input.getSize()))
      return {};
    return std::as_bytes(std::span(input.getData(), input.getSize()));
  }

  static Bytes join(const Call &call, const std::vector<Bytes> &parts) {
    if (call.signature.getPattern().reduces)
      return reduce(call.signature, parts);
    Bytes all;
    for (const Bytes &part : parts)
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  static void finish(const Call &call, const std::vector<Bytes> &parts) {
    bool isAborted = call.communicator->isAborted;
    if (call.onHost) {
      *call.onHost = join(call, parts);
      return;
    }
    if (!isAborted)
      countLibraryCall(call.signature.getPattern().name);
    // The input has been in use until now.
    if ((call.input && !call.input.begin(Access::Read)) || !call.output ||
        !call.output.begin(Access::Write))
      return;
    // The work that follows an aborted call still runs, and reads garbage.
    Bytes result = isAborted ? Bytes(call.output.getSize(), std::byte{0xff})
                             : join(call, parts);
    call.output.write(0, result.data(), result.size());
  }

  std::shared_ptr<const std::vector<Call>> calls;
  Desk desk;
  /// These three go together.
  std::vector<Transfer> transfers;
  std::vector<const Communicator *> communicators;
  std::vector<Bytes> received;
  DeadlockWatch watch;
};

} // namespace

Resume beginMeeting(std::shared_ptr<const std::vector<Call>> calls) {
  return [meeting = std::make_shared<Meeting>(std::move(calls))] {
    return meeting->resume();
  };
}

} // namespace hloc::gpusim
