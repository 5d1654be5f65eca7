// The tensor cores' products, for `mma` and `wmma` alike.
//
// The manual leaves the rounding of f32 sums open. Cards truncate them, so
// each instruction's sum is formed in double and then rounded toward zero.

#include "tools/gpusim/ptx/Lanes.h"
#include "tools/gpusim/ptx/MatrixOperands.h"

#include <limits>

namespace hloc::gpusim {
namespace {

/// Double holds every element, and every product that is not of two doubles.
using Matrix = std::array<std::array<double, kMaxMatrixSide>, kMaxMatrixSide>;

const std::vector<float> &getHalfValues() {
  static const std::vector<float> &values = []() -> std::vector<float> & {
    auto &table = *new std::vector<float>(1 << 16);
    for (unsigned bits = 0; bits < table.size(); ++bits)
      table[bits] = static_cast<float>(widen(fromBits<Half>(bits)));
    return table;
  }();
  return values;
}

/// The right operand's lines are columns, so it is read `transposed`.
void read(const Warp &warp, const Fragment &fragment, Matrix &matrix,
          bool transposed = false) {
  auto readAs = [&](auto convert) {
    size_t count = fragment.lines * fragment.length / kWarpSize;
    for (const Fragment::Slot &slot : std::span(fragment.slots).first(count)) {
      const uint64_t *values = warp.getRow(slot.row);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        unsigned line = Fragment::getLine(slot, lane);
        unsigned position = fragment.getPosition(slot, lane);
        (transposed ? matrix[position][line] : matrix[line][position]) =
            convert(values[lane] >> slot.shift);
      }
    }
  };
  switch (fragment.element) {
  case MatrixElement::S8:
    return readAs([](uint64_t bits) { return static_cast<int8_t>(bits); });
  case MatrixElement::U8:
    return readAs([](uint64_t bits) { return static_cast<uint8_t>(bits); });
  case MatrixElement::F16:
    return readAs([table = getHalfValues().data()](uint64_t bits) {
      return table[bits & 0xffff];
    });
  case MatrixElement::BF16:
    return readAs([](uint64_t bits) { return fromBits<float>(bits << 16); });
  case MatrixElement::TF32:
    // What no `cvt` has rounded away is ignored.
    return readAs(
        [](uint64_t bits) { return fromBits<float>(bits & ~0x1fff); });
  case MatrixElement::F32:
    return readAs([](uint64_t bits) { return fromBits<float>(bits); });
  case MatrixElement::S32:
    return readAs([](uint64_t bits) { return static_cast<int32_t>(bits); });
  case MatrixElement::F64:
    return readAs([](uint64_t bits) { return fromBits<double>(bits); });
  }
}

uint64_t truncateToF32(double sum) {
  auto nearest = narrow<float>(sum);
  return toBits(nearest) -
         (std::isfinite(nearest) && std::abs(nearest) > std::abs(sum));
}

void write(const Warp &warp, const Fragment &fragment, const Matrix &matrix,
           bool saturates) {
  auto writeAs = [&](auto convert) {
    for (const Fragment::Slot &slot : fragment.slots) {
      uint64_t *values = warp.getRow(slot.row);
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        values[lane] = (slot.shift ? values[lane] : 0) |
                       convert(matrix[Fragment::getLine(slot, lane)]
                                     [fragment.getPosition(slot, lane)])
                           << slot.shift;
    }
  };
  switch (fragment.element) {
  case MatrixElement::F16:
    return writeAs([](double sum) { return toBits(Half::round(sum)); });
  case MatrixElement::S32:
    return writeAs([&](double sum) {
      auto exact = static_cast<int64_t>(sum);
      return toBits(static_cast<int32_t>(
          saturates ? std::clamp<int64_t>(exact, INT32_MIN, INT32_MAX)
                    : exact));
    });
  case MatrixElement::F64:
    return writeAs([](double sum) { return toBits(sum); });
  default:
    return writeAs([](double sum) { return truncateToF32(sum); });
  }
}

template <typename MultiplyAdd>
void accumulate(const Matrix &left, const Matrix &right, Matrix &sums,
                MatrixShape shape, MultiplyAdd multiplyAdd) {
  for (unsigned row = 0; row < shape.m; ++row) {
    for (unsigned first = 0; first < shape.n; first += 8) {
      std::array<double, 8> part;
      std::copy_n(&sums[row][first], part.size(), part.begin());
      for (unsigned k = 0; k < shape.k; ++k)
        for (unsigned i = 0; i < part.size(); ++i)
          part[i] = multiplyAdd(left[row][k], right[k][first + i], part[i]);
      std::ranges::copy(part, &sums[row][first]);
    }
  }
}

/// The fragments are D, A, B and C, from `target` on.
void runProduct(Warp &warp, const Instruction &instruction, Mask) {
  const Fragment *operands = &warp.launch->kernel.fragments[instruction.target];
  MatrixShape shape{operands[1].lines, operands[2].lines, operands[1].length};
  Matrix left, right, sums;
  read(warp, operands[1], left);
  read(warp, operands[2], right, /*transposed=*/true);
  read(warp, operands[3], sums);
  if (operands[1].element == MatrixElement::F64)
    accumulate(left, right, sums, shape,
               [](double a, double b, double c) { return std::fma(a, b, c); });
  else
    accumulate(left, right, sums, shape,
               [](double a, double b, double c) { return a * b + c; });
  write(warp, operands[0], sums, instruction.mode);

  constexpr Cost kByWidth[] = {Cost::MmaInt8, Cost::MmaHalf, Cost::MmaTf32,
                               Cost::MmaF64};
  warp.launch
      ->counts[kByWidth[std::countr_zero(operands[1].getElementBytes())]] +=
      uint64_t{shape.m} * shape.n * shape.k;
}

void decodeProduct(Decoder &decoder, bool isWmma) {
  MatrixShape shape = takeMatrixShape(decoder);
  // `wmma` has the layouts in memory here, which its loads have dealt with.
  bool isLeftByRows = takeIsRowMajor(decoder);
  bool isRightByRows = takeIsRowMajor(decoder);
  if (!isWmma && (!isLeftByRows || isRightByRows))
    decoder.refuse("only .row.col is simulated");
  decoder.take("rn");

  std::array<std::optional<MatrixElement>, 4> types;
  for (auto &type : types)
    type = takeMatrixElement(decoder);
  if (isWmma && !types[2])
    types = {types[0], MatrixElement::F16, MatrixElement::F16, types[1]};
  constexpr MatrixRole kRoles[] = {MatrixRole::Accumulator, MatrixRole::Left,
                                   MatrixRole::Right, MatrixRole::Accumulator};
  emitWaitForWholeWarp(decoder);
  uint32_t first = addFragment(decoder, 0, shape, kRoles[0], types[0]);
  for (size_t i = 1; i < types.size(); ++i)
    addFragment(decoder, i, shape, kRoles[i], types[i]);
  bool saturates = types[0] == MatrixElement::S32 && decoder.take("satfinite");
  decoder.emit(runProduct, {}, saturates).target = first;
}

void decodeWmma(Decoder &decoder) {
  int action = decoder.takeOneOf({"load", "store", "mma"});
  if (action == 2)
    decodeProduct(decoder, /*isWmma=*/true);
  else
    decodeFragmentAccess(decoder, /*stores=*/action == 1);
}

constexpr Opcode kOpcodes[] = {
    {"ldmatrix", decodeLoadMatrix},
    {"mma", [](Decoder &decoder) { decodeProduct(decoder, /*isWmma=*/false); }},
    {"wmma", decodeWmma},
};

} // namespace

std::span<const Opcode> getMatrixOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
