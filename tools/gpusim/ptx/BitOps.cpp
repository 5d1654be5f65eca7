// Instructions that move or rearrange bits, whatever they mean.

#include "tools/gpusim/ptx/Decoder.h"
#include "tools/gpusim/ptx/Lanes.h"

#include <functional>

namespace hloc::gpusim {
namespace {

using U32 = uint32_t;
using U64 = uint64_t;

template <typename T>
constexpr U32 kWidth = 8 * sizeof(T);

U64 getLowMask(U32 bits) { return bits >= 64 ? ~U64{0} : (U64{1} << bits) - 1; }

/// Operands beyond the first `typedCount` sources are 32-bit.
void emitOperands(Decoder &decoder, Handler handler, Type type,
                  size_t typedCount, size_t sourceCount, U32 mode = 0) {
  std::array<Row, 5> rows{decoder.getResult(0)};
  for (size_t i = 1; i <= sourceCount; ++i)
    rows[i] = decoder.getSource(i, i <= typedCount ? type : kBits32);
  decoder.emit(handler, {rows[0], rows[1], rows[2], rows[3], rows[4]}, mode);
}

void decodeMove(Decoder &decoder) {
  Type type = decoder.takeType();
  const Operand &result = decoder.getOperand(0);
  const Operand &source = decoder.getOperand(1);
  Handler shiftRight =
      lift<U64, U64>([](U64 a, Mode mode) { return a >> mode.value; });
  if (source.terms.size() > 1) {
    U32 width = type.bits / source.terms.size();
    Type part{Type::Bits, static_cast<uint8_t>(width)};
    Handler append = lift<U64, U64, U64>([](U64 high, U64 low, Mode mode) {
      return high << mode.value | (low & getLowMask(mode.value));
    });
    Row packed = decoder.resolveSource(source.terms.back(), part);
    for (size_t i = source.terms.size() - 2; i > 0; --i)
      packed = decoder.compute(
          append, {packed, decoder.resolveSource(source.terms[i], part)},
          width);
    decoder.emit(append,
                 {decoder.getResult(0), packed,
                  decoder.resolveSource(source.terms[0], part)},
                 width);
    return;
  }
  Row whole = decoder.getSource(1, type);
  for (size_t i = 0; i < result.terms.size(); ++i)
    decoder.emit(shiftRight, {decoder.resolveResult(result.terms[i]), whole},
                 i * type.bits / result.terms.size());
}

template <typename Function>
void decodeLogic(Decoder &decoder) {
  emitOperands(decoder, lift<U64, U64, U64>(Function()), decoder.takeType(), 2,
               2);
}

void decodeNot(Decoder &decoder) {
  emitOperands(decoder, lift<U64, U64>(std::bit_not()), decoder.takeType(), 1,
               1);
}

void decodeSelect(Decoder &decoder) {
  Type type = decoder.takeType();
  decoder.emit(lift<U64, U64, U64, bool>(
                   [](U64 a, U64 b, bool first) { return first ? a : b; }),
               {decoder.getResult(0), decoder.getSource(1, type),
                decoder.getSource(2, type), decoder.getSource(3, kPredicate)});
}

void decodeLookUpTable(Decoder &decoder) {
  Handler handler =
      lift<U32, U32, U32, U32, U32>([](U32 a, U32 b, U32 c, U32 table) {
        U32 result = 0;
        for (U32 entry = 0; entry < 8; ++entry)
          if (table >> entry & 1)
            result |= (entry & 4 ? a : ~a) & (entry & 2 ? b : ~b) &
                      (entry & 1 ? c : ~c);
        return result;
      });
  emitOperands(decoder, handler, decoder.takeType(), 3, 4);
}

void decodeShiftLeft(Decoder &decoder) {
  emitOperands(decoder, lift<U64, U64, U32>([](U64 a, U32 count) {
                 return count < 64 ? a << count : 0;
               }),
               decoder.takeType(), 1, 2);
}

template <typename T>
T shiftRight(T value, U32 count) {
  if (count < kWidth<T>)
    return value >> count;
  return std::is_signed_v<T> ? value >> (kWidth<T> - 1) : 0;
}

void decodeShiftRight(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forInteger(type, []<typename T>(T) {
    return lift<T, T, U32>([](T a, U32 count) { return shiftRight(a, count); });
  });
  emitOperands(decoder, handler, type, 1, 2);
}

void decodeFunnelShift(Decoder &decoder) {
  enum : uint8_t { Left = 1, Clamp = 2 };
  U32 mode = decoder.takeOneOf({"l", "r"}) == 0 ? Left : 0;
  mode |= decoder.takeOneOf({"clamp", "wrap"}) == 0 ? Clamp : 0;
  Handler handler =
      lift<U32, U32, U32, U32>([](U32 low, U32 high, U32 count, Mode mode) {
        count = mode.value & Clamp ? std::min(count, 32U) : count & 31;
        U64 both = U64{high} << 32 | low;
        return mode.value & Left ? both << count >> 32 : both >> count;
      });
  emitOperands(decoder, handler, decoder.takeType(), 2, 3, mode);
}

void decodePermute(Decoder &decoder) {
  // Each named mode is a choice among four ordinary selectors.
  static constexpr uint16_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  U32 named =
      decoder.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}) + 1;
  Handler handler =
      lift<U32, U32, U32, U32>([](U32 a, U32 b, U32 selector, Mode mode) {
        if (mode.value)
          selector = kSelectors[mode.value - 1][selector & 3];
        U64 bytes = U64{b} << 32 | a;
        U32 result = 0;
        for (U32 i = 0; i < 4; ++i, selector >>= 4) {
          U32 byte = bytes >> (8 * (selector & 7)) & 0xff;
          result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
        }
        return result;
      });
  emitOperands(decoder, handler, decoder.takeType(), 2, 3, named);
}

void decodeExtractField(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forInteger(type, []<typename T>(T) {
    return lift<T, T, uint8_t, uint8_t>([](T a, U32 start, U32 length) {
      U64 mask = getLowMask(length);
      U64 field = static_cast<U64>(shiftRight(a, start)) & mask;
      bool extends = std::is_signed_v<T> && length &&
                     (shiftRight(a, start + length - 1) & 1);
      return extends ? field | ~mask : field;
    });
  });
  emitOperands(decoder, handler, type, 1, 3);
}

void decodeInsertField(Decoder &decoder) {
  Handler handler = lift<U64, U64, U64, uint8_t, uint8_t>(
      [](U64 field, U64 into, U32 start, U32 length) {
        if (start >= 64)
          return into;
        U64 mask = getLowMask(length) << start;
        return (into & ~mask) | (field << start & mask);
      });
  emitOperands(decoder, handler, decoder.takeType(), 2, 4);
}

void decodeFindBit(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forInteger(type, []<typename T>(T) {
    return lift<U32, T>([](T a, Mode asShift) {
      auto bits =
          static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
      U32 zeros = std::countl_zero(bits);
      if (bits == 0)
        return ~0U;
      return asShift.value ? zeros : kWidth<T> - 1 - zeros;
    });
  });
  emitOperands(decoder, handler, type, 1, 1, decoder.take("shiftamt"));
}

void decodeExtend(Decoder &decoder) {
  Type type = decoder.takeType();
  bool clamps = decoder.takeOneOf({"clamp", "wrap"}) == 0;
  Handler handler = forInteger(type, []<typename T>(T) {
    return lift<T, T, U32>([](T a, U32 width, Mode clamps) -> T {
      width = clamps.value ? std::min(width, 32U) : width & 31;
      return width ? shiftRight(static_cast<T>(a << (32 - width)), 32 - width)
                   : 0;
    });
  });
  emitOperands(decoder, type.bits == 32 ? handler : nullptr, type, 1, 2,
               clamps);
}

void decodeBitMask(Decoder &decoder) {
  bool clamps = decoder.takeOneOf({"clamp", "wrap"}) == 0;
  Handler handler = lift<U32, U32, U32>([](U32 start, U32 width, Mode clamps) {
    auto limit = [&](U32 value) {
      return clamps.value ? std::min(value, 32U) : value & 31;
    };
    return getLowMask(limit(width)) << limit(start);
  });
  emitOperands(decoder, handler, decoder.takeType(), 2, 2, clamps);
}

template <typename Function>
void decodeUnary(Decoder &decoder) {
  Type type = decoder.takeType();
  emitOperands(
      decoder,
      forUnsigned(type, []<typename T>(T) { return lift<T, T>(Function()); }),
      type, 1, 1);
}

struct CountOnes {
  template <typename T>
  int operator()(T a) const {
    return std::popcount(a);
  }
};
struct CountLeadingZeros {
  template <typename T>
  int operator()(T a) const {
    return std::countl_zero(a);
  }
};
struct ReverseBits {
  template <typename T>
  U64 operator()(T a) const {
    U64 reversed = 0;
    for (U32 i = 0; i < kWidth<T>; ++i)
      reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  }
};

constexpr Opcode kOpcodes[] = {
    {"and", decodeLogic<std::bit_and<>>},
    {"bfe", decodeExtractField},
    {"bfi", decodeInsertField},
    {"bfind", decodeFindBit},
    {"bmsk", decodeBitMask},
    {"brev", decodeUnary<ReverseBits>},
    {"clz", decodeUnary<CountLeadingZeros>},
    {"cnot", decodeUnary<std::logical_not<>>},
    {"lop3", decodeLookUpTable},
    {"mov", decodeMove},
    {"not", decodeNot},
    {"or", decodeLogic<std::bit_or<>>},
    {"popc", decodeUnary<CountOnes>},
    {"prmt", decodePermute},
    {"selp", decodeSelect},
    {"shf", decodeFunnelShift},
    {"shl", decodeShiftLeft},
    {"shr", decodeShiftRight},
    {"szext", decodeExtend},
    {"xor", decodeLogic<std::bit_xor<>>},
};

} // namespace

std::span<const Opcode> getBitOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
