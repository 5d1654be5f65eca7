// Moves matrices between memory and the registers of a warp.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Lanes.h"
#include "tools/gpusim/ptx/MatrixOperands.h"
#include "tools/gpusim/ptx/MemoryAccess.h"
#include "tools/gpusim/ptx/MemoryOperands.h"

namespace hloc::gpusim {
namespace {

constexpr unsigned kLineBytes = 16;

/// Eight lanes each name a line of one 8x8 matrix, and four others take a word
/// of it each. It is they who must be ordered after whoever wrote it.
template <bool Transposes>
void runLoadMatrix(Warp &warp, const Instruction &instruction, Mask) {
  unsigned count = instruction.mode;
  if (warp.launch->countsTraffic)
    countTraffic(warp, instruction, ~Mask{0} >> (kWarpSize - 8 * count),
                 kLineBytes);
  Footprint &footprint = warp.launch->footprints[instruction.target];
  const uint64_t *bases = warp.getRow(instruction.rows[kAddressOperand]);
  std::array<std::array<uint16_t, 8>, kWarpSize> lines;
  for (unsigned line = 0; line < 8 * count; ++line) {
    uint64_t address = bases[line] + instruction.offset;
    if (!requireAligned(warp, instruction, line, address, kLineBytes))
      return;
    if (instruction.space != Space::Shared &&
        getWindow(address) != kSharedWindow)
      return warp.fail(instruction, line, CUDA_ERROR_INVALID_ADDRESS_SPACE,
                       concat(Hex{address}, " is not in shared memory"));
    for (size_t word = 0; word < 4; ++word) {
      const uint8_t *data =
          locate<4, MemoryOp::Load>(warp, instruction, footprint,
                                    line % 8 * 4 + word, address + 4 * word);
      if (!data)
        return;
      std::memcpy(&lines[line][2 * word], data, 4);
    }
  }
  for (size_t matrix = 0; matrix < count; ++matrix) {
    auto get = [&](unsigned line, unsigned position) -> uint32_t {
      return Transposes ? lines[8 * matrix + position][line]
                        : lines[8 * matrix + line][position];
    };
    uint64_t *values = warp.getRow(instruction.rows[matrix]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      values[lane] =
          get(lane / 4, lane % 4 * 2) | get(lane / 4, lane % 4 * 2 + 1) << 16;
  }
}

/// The rows of wmma.load and wmma.store.
enum : uint8_t { BaseOperand, StrideOperand };
/// In their mode, beside the index of the fragment.
constexpr uint32_t kLinesAreContiguous = 1U << 31;

/// Each line in memory must be aligned to a lane's share of the fragment.
bool checkMatrixAddress(Warp &warp, const Instruction &instruction,
                        const Fragment &fragment) {
  const uint64_t *bases = warp.getRow(instruction.rows[BaseOperand]);
  const uint64_t *strides = warp.getRow(instruction.rows[StrideOperand]);
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    if (bases[lane] == bases[0] &&
        fromBits<uint32_t>(strides[lane] ^ strides[0]) == 0)
      continue;
    warp.fail(instruction, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
              "its address or stride differs from that of lane 0");
    return false;
  }
  unsigned bytes = fragment.getElementBytes();
  unsigned alignment =
      std::min<unsigned>(fragment.slots.size() * bytes, kLineBytes);
  uint64_t first = bases[0] + instruction.offset;
  return requireAligned(warp, instruction, 0, first, alignment) &&
         requireAligned(warp, instruction, 0, first + strides[0] * bytes,
                        alignment);
}

template <typename T, MemoryOp Op>
void runFragmentAccess(Warp &warp, const Instruction &instruction, Mask lanes) {
  const Fragment &fragment =
      warp.launch->kernel.fragments[instruction.mode & ~kLinesAreContiguous];
  if (!checkMatrixAddress(warp, instruction, fragment))
    return;
  uint64_t base = *warp.getRow(instruction.rows[BaseOperand]);
  uint64_t stride =
      fromBits<uint32_t>(*warp.getRow(instruction.rows[StrideOperand]));
  uint64_t *addresses = warp.getRow(instruction.rows[kAddressOperand]);
  for (const Fragment::Slot &slot : fragment.slots) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      uint64_t line = Fragment::getLine(slot, lane);
      uint64_t position = fragment.getPosition(slot, lane);
      addresses[lane] =
          base + sizeof(T) * (instruction.mode & kLinesAreContiguous
                                  ? line * stride + position
                                  : position * stride + line);
    }
    uint64_t *values = warp.getRow(slot.row);
    forEachAddress(warp, instruction, lanes, sizeof(T),
                   [&](Footprint &footprint, unsigned lane, uint64_t address) {
                     auto element = static_cast<T>(values[lane] >> slot.shift);
                     uint8_t *data = locate<sizeof(T), Op>(
                         warp, instruction, footprint, lane, address, &element);
                     if (data && Op == MemoryOp::Store) {
                       std::memcpy(data, &element, sizeof(T));
                     } else if (data) {
                       std::memcpy(&element, data, sizeof(T));
                       values[lane] = (slot.shift ? values[lane] : 0) |
                                      uint64_t{element} << slot.shift;
                     }
                     return data != nullptr;
                   });
  }
}

template <MemoryOp Op>
Handler getFragmentAccess(unsigned bytes) {
  constexpr Handler kByWidth[] = {
      runFragmentAccess<uint8_t, Op>, runFragmentAccess<uint16_t, Op>,
      runFragmentAccess<uint32_t, Op>, runFragmentAccess<uint64_t, Op>};
  return kByWidth[std::countr_zero(bytes)];
}

} // namespace

void decodeLoadMatrix(Decoder &decoder) {
  int width = decoder.takeOneOf({"x1", "x2", "x4"});
  const std::vector<Term> &results = decoder.getOperand(0).terms;
  if (width < 0 || results.size() != 1U << width || !decoder.take("m8n8") ||
      !decoder.take("b16"))
    return decoder.refuse("only 1, 2 or 4 matrices of .m8n8.b16 are simulated");
  Space space = takeSpace(decoder);
  Decoder::Address address = decoder.getAddress(1);
  emitWaitForWholeWarp(decoder);
  Instruction &load = decoder.emit(decoder.take("trans") ? runLoadMatrix<true>
                                                         : runLoadMatrix<false>,
                                   {}, results.size());
  for (size_t i = 0; i < results.size(); ++i)
    load.rows[i] = decoder.resolveResult(results[i]);
  setAddress(decoder, load, space, address, 4);
}

void decodeFragmentAccess(Decoder &decoder, bool stores) {
  int letter = decoder.takeOneOf({"a", "b", "c", "d"});
  auto role = static_cast<MatrixRole>(std::clamp(letter, 0, 2));
  bool areLinesContiguous =
      takeIsRowMajor(decoder) != (role == MatrixRole::Right);
  MatrixShape shape = takeMatrixShape(decoder);
  uint32_t index = addFragment(decoder, stores ? 1 : 0, shape, role,
                               takeMatrixElement(decoder));
  const Fragment &fragment = decoder.getKernel().fragments[index];
  unsigned bytes = fragment.getElementBytes();
  Row stride = decoder.getOperandCount() > 2
                   ? decoder.getSource(2, kBits32)
                   : decoder.getConstant(areLinesContiguous ? fragment.length
                                                            : fragment.lines);
  Space space = takeSpace(decoder);
  Decoder::Address address = decoder.getAddress(stores ? 0 : 1);
  Row base = std::exchange(address.base, decoder.createRow());
  emitWaitForWholeWarp(decoder);
  Instruction &access = decoder.emit(
      stores ? getFragmentAccess<MemoryOp::Store>(bytes)
             : getFragmentAccess<MemoryOp::Load>(bytes),
      {base, stride}, index | (areLinesContiguous ? kLinesAreContiguous : 0));
  setAddress(decoder, access, space, address, bytes);
}

} // namespace hloc::gpusim
