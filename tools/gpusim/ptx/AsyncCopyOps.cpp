// cp.async. A copy may write its destination at any time from its start until
// its thread waits for it, so nothing may touch those bytes meanwhile. After
// the wait it counts as a store by that thread, which others need a barrier
// for.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Lanes.h"
#include "tools/gpusim/ptx/MemoryAccess.h"
#include "tools/gpusim/ptx/MemoryOperands.h"

namespace hloc::gpusim {
namespace {

/// The bytes travel in rows 0 and 1, and this one says how many are read.
constexpr size_t kSizeOperand = 2;
using Payload = std::array<uint64_t, 2>;

template <unsigned Bytes>
void runReadSource(Warp &warp, const Instruction &instruction, Mask lanes) {
  const uint64_t *sizes = warp.getRow(instruction.rows[kSizeOperand]);
  uint64_t *low = warp.getRow(instruction.rows[0]);
  uint64_t *high = warp.getRow(instruction.rows[1]);
  Mask reading = 0;
  forEachLane(lanes, [&](unsigned lane) {
    low[lane] = high[lane] = 0;
    auto size = fromBits<uint32_t>(sizes[lane]);
    if (size > Bytes)
      warp.fail(instruction, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                concat("it reads ", size, " bytes to copy ", Bytes));
    else if (size > 0)
      reading |= 1U << lane;
  });
  forEachAddress(warp, instruction, reading, Bytes,
                 [&](Footprint &footprint, unsigned lane, uint64_t address) {
                   Payload payload{};
                   auto *bytes = reinterpret_cast<uint8_t *>(payload.data());
                   auto copy = [&]<unsigned Size>(unsigned offset) {
                     const uint8_t *data = locate<Size, MemoryOp::Load>(
                         warp, instruction, footprint, lane, address + offset);
                     return data && std::memcpy(bytes + offset, data, Size);
                   };
                   auto size = fromBits<uint32_t>(sizes[lane]);
                   bool isFine =
                       requireAligned(warp, instruction, lane, address, Bytes);
                   if (size == Bytes)
                     isFine = isFine && copy.template operator()<Bytes>(0);
                   for (unsigned i = 0; i < size % Bytes; ++i)
                     isFine = isFine && copy.template operator()<1>(i);
                   low[lane] = payload[0];
                   high[lane] = payload[1];
                   return isFine;
                 });
}

template <unsigned Bytes>
void runStartCopy(Warp &warp, const Instruction &instruction, Mask lanes) {
  forEachAddress(warp, instruction, lanes, Bytes,
                 [&](Footprint &footprint, unsigned lane, uint64_t address) {
                   uint8_t *data = locate<Bytes, MemoryOp::AsyncStore>(
                       warp, instruction, footprint, lane, address);
                   if (!data)
                     return false;
                   Payload payload = {warp.getRow(instruction.rows[0])[lane],
                                      warp.getRow(instruction.rows[1])[lane]};
                   std::memcpy(data, payload.data(), Bytes);
                   warp.copies.push_back({static_cast<uint32_t>(address), Bytes,
                                          lane, warp.committedGroups[lane]});
                   return true;
                 });
}

void runCommit(Warp &warp, const Instruction &, Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) { ++warp.committedGroups[lane]; });
}

void runWait(Warp &warp, const Instruction &instruction, Mask lanes) {
  uint64_t mayRemain = *warp.getRow(instruction.rows[0]);
  std::erase_if(warp.copies, [&](const PendingCopy &copy) {
    if (!(lanes >> copy.lane & 1) ||
        copy.group + mayRemain >= warp.committedGroups[copy.lane])
      return false;
    warp.block->shared.finishCopy(copy.address, copy.bytes);
    return true;
  });
}

Row getSourceSize(Decoder &decoder, unsigned bytes) {
  if (decoder.getOperandCount() < 4)
    return decoder.getConstant(bytes);
  Row given = decoder.getSource(3, kBits32);
  if (!decoder.isPredicate(3))
    return given;
  return decoder.compute(lift<uint32_t, bool>([](bool ignores, Mode whole) {
                           return ignores ? 0 : whole.value;
                         }),
                         {given}, bytes);
}

void decodeCopy(Decoder &decoder) {
  Space to = takeSpace(decoder), from = takeSpace(decoder);
  uint64_t bytes =
      evaluateNumber(decoder.getOperand(2).terms[0], kBits32).value_or(0);
  if (to != Space::Shared || from != Space::Global ||
      (bytes != 4 && bytes != 8 && bytes != 16))
    return decoder.refuse(
        "it must copy 4, 8 or 16 bytes from global to shared memory");
  constexpr Handler kReads[] = {runReadSource<4>, runReadSource<8>,
                                runReadSource<16>};
  constexpr Handler kStarts[] = {runStartCopy<4>, runStartCopy<8>,
                                 runStartCopy<16>};
  Row size = getSourceSize(decoder, bytes);
  Row low = decoder.createRow(), high = decoder.createRow();
  Decoder::Address destination = decoder.getAddress(0);
  Decoder::Address source = decoder.getAddress(1);
  setAddress(decoder, decoder.emit(kReads[bytes / 8], {low, high, size}), from,
             source, bytes);
  setAddress(decoder, decoder.emit(kStarts[bytes / 8], {low, high}), to,
             destination, bytes);
}

void decodeAsync(Decoder &decoder) {
  if (!decoder.take("async") || decoder.take("bulk") ||
      decoder.take("mbarrier"))
    return decoder.refuse("only cp.async with groups is simulated");
  if (decoder.take("commit_group")) {
    decoder.emit(runCommit, {});
  } else if (decoder.take("wait_group")) {
    decoder.emit(runWait, {decoder.getSource(0, kBits32)});
  } else if (decoder.take("wait_all")) {
    decoder.emit(runCommit, {});
    decoder.emit(runWait, {decoder.getConstant(0)});
  } else {
    decodeCopy(decoder);
  }
}

constexpr Opcode kOpcodes[] = {{"cp", decodeAsync}};

} // namespace

std::span<const Opcode> getAsyncCopyOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
