// Integer arithmetic. What wraps is computed in 64 bits whatever its type,
// because whoever reads a register takes only the bits of its own type.

#include "tools/gpusim/ptx/Decoder.h"
#include "tools/gpusim/ptx/Lanes.h"

namespace hloc::gpusim {
namespace {

using U64 = uint64_t;

template <typename T>
using Wide = std::conditional_t<
    sizeof(T) == 8,
    std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

template <typename Function>
Handler liftBinary(Type type, Function) {
  return forInteger(type,
                    []<typename T>(T) { return lift<T, T, T>(Function()); });
}

/// Adds or subtracts rows[1] and rows[2] through the carry flag, where rows[3]
/// is the carry in and rows[4] takes the carry out.
template <typename T, bool Subtract>
void runCarry(Warp &warp, const Instruction &instruction, Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    auto at = [&](unsigned i) -> U64 & {
      return warp.getRow(instruction.rows[i])[lane];
    };
    Wide<T> left = static_cast<T>(at(1));
    Wide<T> right = Wide<T>{static_cast<T>(at(2))} + (at(3) & 1);
    Wide<T> total = Subtract ? left - right : left + right;
    at(0) = static_cast<T>(total);
    at(4) = static_cast<U64>(total >> (8 * sizeof(T))) & 1;
  });
}

template <bool Subtract>
void emitSum(Decoder &decoder, Type type, Row left, Row right, bool carriesIn) {
  Row result = decoder.getResult(0);
  bool carriesOut = decoder.take("cc");
  if (carriesIn || carriesOut) {
    decoder.emit(type.bits == 64 ? runCarry<U64, Subtract>
                                 : runCarry<uint32_t, Subtract>,
                 {result, left, right,
                  carriesIn ? CarryRow : decoder.getConstant(0),
                  carriesOut ? CarryRow : SinkRow});
  } else if (type.bits == 32 && decoder.take("sat")) {
    decoder.emit(lift<int32_t, int32_t, int32_t>([](int64_t a, int64_t b) {
                   return std::clamp<int64_t>(Subtract ? a - b : a + b,
                                              INT32_MIN, INT32_MAX);
                 }),
                 {result, left, right});
  } else {
    decoder.emit(lift<U64, U64, U64>(
                     [](U64 a, U64 b) { return Subtract ? a - b : a + b; }),
                 {result, left, right});
  }
}

template <bool Subtract, bool CarriesIn>
void decodeSum(Decoder &decoder) {
  Type type = decoder.takeType();
  emitSum<Subtract>(decoder, type, decoder.getSource(1, type),
                    decoder.getSource(2, type), CarriesIn);
}

Handler takeProduct(Decoder &decoder, Type type) {
  if (decoder.take("lo"))
    return lift<U64, U64, U64>([](U64 a, U64 b) { return a * b; });
  if (decoder.take("hi"))
    return liftBinary(type, []<typename T>(T a, T b) {
      return Wide<T>{a} * b >> (8 * sizeof(T));
    });
  if (!decoder.take("wide"))
    return nullptr;
  return forInteger(type, []<typename T>(T) {
    return lift<U64, T, T>([](T a, T b) { return Wide<T>{a} * b; });
  });
}

/// The low 32 bits of the product of 24-bit operands, or bits 16 to 47.
Handler takeProduct24(Decoder &decoder, Type type) {
  bool isHigh = decoder.takeOneOf({"lo", "hi"}) == 1;
  auto pick = [&]<typename T>(T) {
    constexpr auto kMultiply = [](T a, T b) {
      return Wide<T>{static_cast<T>(a << 8) >> 8} *
             (static_cast<T>(b << 8) >> 8);
    };
    return isHigh ? lift<T, T, T>([](T a, T b) {
      return decltype(kMultiply)()(a, b) >> 16;
    })
                  : lift<T, T, T>(kMultiply);
  };
  return type.kind == Type::Signed ? pick(int32_t{}) : pick(uint32_t{});
}

void emitBinary(Decoder &decoder, Type type, Handler handler) {
  decoder.emit(handler, {decoder.getResult(0), decoder.getSource(1, type),
                         decoder.getSource(2, type)});
}

template <auto TakeProduct>
void decodeMultiply(Decoder &decoder) {
  Type type = decoder.takeType();
  emitBinary(decoder, type, TakeProduct(decoder, type));
}

template <auto TakeProduct, bool CarriesIn>
void decodeMultiplyAdd(Decoder &decoder) {
  Type type = decoder.takeType();
  Row product =
      decoder.compute(TakeProduct(decoder, type),
                      {decoder.getSource(1, type), decoder.getSource(2, type)});
  emitSum<false>(decoder, type, product, decoder.getSource(3, type), CarriesIn);
}

template <typename Function>
void decodeBinary(Decoder &decoder) {
  Type type = decoder.takeType();
  emitBinary(decoder, type, liftBinary(type, Function()));
}

/// PTX leaves the result of dividing by zero open. This one is unlike any that
/// a program might hope for.
constexpr U64 kUnspecified = 0x5a5a5a5a5a5a5a5a;

struct Divide {
  template <typename T>
  U64 operator()(T a, T b) const {
    if (std::is_signed_v<T> && b == static_cast<T>(-1))
      return -static_cast<U64>(a);
    return b == 0 ? kUnspecified : a / b;
  }
};

struct Remainder {
  template <typename T>
  U64 operator()(T a, T b) const {
    if (std::is_signed_v<T> && b == static_cast<T>(-1))
      return 0;
    return b == 0 ? kUnspecified : a % b;
  }
};

template <bool IsMaximum>
void decodeExtremum(Decoder &decoder) {
  Type type = decoder.takeType();
  emitBinary(decoder, type, liftBinary(type, [](auto a, auto b) {
               return IsMaximum ? std::max(a, b) : std::min(a, b);
             }));
  if (decoder.take("relu"))
    decoder.emit(
        lift<int32_t, int32_t>([](int32_t a) { return std::max(a, 0); }),
        {decoder.getResult(0), decoder.getResult(0)});
}

template <bool IsAbsolute>
void decodeNegate(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forInteger(type, []<typename T>(T) {
    return lift<T, T>([](T a) {
      auto bits = static_cast<U64>(a);
      return IsAbsolute && a > 0 ? bits : -bits;
    });
  });
  decoder.emit(handler, {decoder.getResult(0), decoder.getSource(1, type)});
}

void decodeAbsoluteDifference(Decoder &decoder) {
  Type type = decoder.takeType();
  Row difference =
      decoder.compute(liftBinary(type,
                                 [](auto a, auto b) {
                                   return static_cast<U64>(std::max(a, b)) -
                                          static_cast<U64>(std::min(a, b));
                                 }),
                      {decoder.getSource(1, type), decoder.getSource(2, type)});
  emitSum<false>(decoder, type, difference, decoder.getSource(3, type), false);
}

/// Bits 0 and 1 of the mode say whether the bytes of `a` and `b` are signed.
uint32_t dotBytes(uint32_t a, uint32_t b, uint32_t sum, Mode mode) {
  auto getByte = [](uint32_t word, unsigned shift, bool isSigned) {
    int byte = static_cast<int>(word >> shift & 0xff);
    return isSigned && byte > 127 ? byte - 256 : byte;
  };
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum +=
        getByte(a, shift, mode.value & 1) * getByte(b, shift, mode.value & 2);
  return sum;
}

void decodeDotProduct(Decoder &decoder) {
  uint32_t signs = decoder.takeType().kind == Type::Signed;
  signs |= decoder.takeType().kind == Type::Signed ? 2 : 0;
  decoder.emit(lift<uint32_t, uint32_t, uint32_t, uint32_t>(
                   [](uint32_t a, uint32_t b, uint32_t c, Mode mode) {
                     return dotBytes(a, b, c, mode);
                   }),
               {decoder.getResult(0), decoder.getSource(1, kBits32),
                decoder.getSource(2, kBits32), decoder.getSource(3, kBits32)},
               signs);
}

constexpr Opcode kOpcodes[] = {
    {"abs", decodeNegate<true>},
    {"add", decodeSum<false, false>},
    {"addc", decodeSum<false, true>},
    {"div", decodeBinary<Divide>},
    {"dp4a", decodeDotProduct},
    {"mad", decodeMultiplyAdd<takeProduct, false>},
    {"mad24", decodeMultiplyAdd<takeProduct24, false>},
    {"madc", decodeMultiplyAdd<takeProduct, true>},
    {"max", decodeExtremum<true>},
    {"min", decodeExtremum<false>},
    {"mul", decodeMultiply<takeProduct>},
    {"mul24", decodeMultiply<takeProduct24>},
    {"neg", decodeNegate<false>},
    {"rem", decodeBinary<Remainder>},
    {"sad", decodeAbsoluteDifference},
    {"sub", decodeSum<true, false>},
    {"subc", decodeSum<true, true>},
};

} // namespace

std::span<const Opcode> getIntegerOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
