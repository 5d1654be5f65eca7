// cvt between numeric types, and cvta between address spaces.

#include "tools/gpusim/ptx/FloatModifiers.h"
#include "tools/gpusim/ptx/Lanes.h"

#include <functional>

namespace hloc::gpusim {
namespace {

template <typename Pick>
Handler forAnyInteger(Type type, Pick pick) {
  if (type.bits == 8)
    return type.kind == Type::Signed ? pick(int8_t{}) : pick(uint8_t{});
  return forInteger(type, pick);
}

Handler getIntegerToInteger(Type to, Type from, bool saturates) {
  return forAnyInteger(to, [&]<typename To>(To) {
    return forAnyInteger(from, [&]<typename From>(From) {
      if (!saturates)
        return lift<To, From>(std::identity());
      return lift<To, From>([](From value) {
        if (std::in_range<To>(value))
          return static_cast<To>(value);
        return value > 0 ? std::numeric_limits<To>::max()
                         : std::numeric_limits<To>::min();
      });
    });
  });
}

/// The host's mode rounds to f32 and f64, and `rounding` to narrow floats.
template <typename To, typename From>
To roundTo(From value, Mode rounding) {
  if constexpr (kIsNarrow<To> && std::is_integral_v<From> &&
                sizeof(From) == 8) {
    // Folding the bits that double lacks into one keeps a single rounding.
    if (value > From{1} << 53 || std::cmp_less(value, -(int64_t{1} << 53)))
      value = (value & ~From{0x7ff}) | (value & 0x7ff ? 0x800 : 0);
  }
  if constexpr (kIsNarrow<To>)
    return To::round(static_cast<double>(value), rounding.value);
  else if constexpr (std::is_integral_v<From>)
    return static_cast<To>(value);
  else
    return narrow<To>(widen(value));
}

/// The compiler's own sequences for u64 assume rounding to nearest; extended
/// precision holds the integer exactly and is then rounded once.
template <typename To>
To roundUnsigned(uint64_t value) {
  volatile long double exact = value;
  return static_cast<To>(exact);
}

Handler getToFloat(Type to, Type from) {
  return forFloat(to, [&]<typename To>(To) {
    auto pick = []<typename From>(From) {
      return lift<To, From>([](From value, Mode rounding) {
        if constexpr (std::is_same_v<From, uint64_t> && !kIsNarrow<To>)
          return roundUnsigned<To>(value);
        // Those for u32 can give -0 when rounding down.
        else if constexpr (std::is_same_v<From, uint32_t>)
          return value == 0 ? To{} : roundTo<To>(int64_t{value}, rounding);
        else
          return roundTo<To>(value, rounding);
      });
    };
    return from.isFloat() ? forFloat(from, pick) : forAnyInteger(from, pick);
  });
}

/// `direction` counts along .rni, .rzi, .rmi and .rpi.
double roundToIntegral(double value, Mode direction) {
  switch (direction.value) {
  case 0:
    return std::nearbyint(value);
  case 1:
    return std::trunc(value);
  case 2:
    return std::floor(value);
  default:
    return std::ceil(value);
  }
}

Handler getFloatToInteger(Type to, Type from) {
  return forAnyInteger(to, [&]<typename To>(To) {
    return forFloat(from, []<typename From>(From) {
      return lift<To, From>([](From source, Mode direction) -> To {
        using Limits = std::numeric_limits<To>;
        double value = roundToIntegral(static_cast<double>(source), direction);
        // NaN gives zero, except that with 64 bits on either side it gives
        // the top bit alone.
        if (std::isnan(value))
          return sizeof(To) == 8 || sizeof(From) == 8
                     ? static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1))
                     : To{0};
        if (value >= static_cast<double>(Limits::max()))
          return Limits::max();
        return value <= static_cast<double>(Limits::min())
                   ? Limits::min()
                   : static_cast<To>(value);
      });
    });
  });
}

Handler getToIntegralFloat(Type type) {
  return forFloat(type, []<typename T>(T) {
    return lift<T, T>([](T value, Mode direction) {
      return narrow<T>(roundToIntegral(static_cast<double>(value), direction));
    });
  });
}

void decodeToTf32(Decoder &decoder) {
  int rounding = decoder.takeOneOf({"rna", "rn", "rz"});
  Handler handler = lift<uint32_t, uint32_t>([](uint32_t bits, Mode rounding) {
    const uint32_t increments[] = {0x1000, 0xfff + (bits >> 13 & 1), 0};
    return std::isnan(fromBits<float>(bits))
               ? 0x7fffffff
               : (bits + increments[rounding.value]) & ~0x1fffU;
  });
  decoder.emit(rounding < 0 ? nullptr : handler,
               {decoder.getResult(0), decoder.getSource(1, decoder.takeType())},
               rounding);
}

void decodeConvert(Decoder &decoder) {
  if (decoder.take("tf32"))
    return decodeToTf32(decoder);
  Type to = decoder.takeType();
  Type from = decoder.takeType();
  int direction = decoder.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  int rounding = takeRounding(decoder);
  ResultModifiers modifiers = ResultModifiers::take(decoder);
  bool flushesSource = modifiers.flushes && from.isF32();
  modifiers.flushes &= to.isF32();

  auto emitElement = [&](Row result, size_t index) {
    Row source = decoder.getSource(index, from);
    if (flushesSource)
      source = flushSubnormals(decoder, from, source);
    if (!to.isFloat() && !from.isFloat())
      decoder.emit(getIntegerToInteger(to, from, modifiers.saturates),
                   {result, source});
    else if (!to.isFloat())
      decoder.emit(direction < 0 ? nullptr : getFloatToInteger(to, from),
                   {result, source}, direction);
    else if (direction >= 0)
      decoder.emit(to.bits == from.bits ? getToIntegralFloat(to) : nullptr,
                   {result, source}, direction);
    else
      setRounding(
          decoder.emit(getToFloat(to, from), {result, source}, rounding),
          rounding);
    if (to.isFloat())
      modifiers.apply(decoder, to, result);
    return result;
  };
  if (!to.packed) {
    emitElement(decoder.getResult(0), 1);
    return;
  }
  Row upper = emitElement(decoder.createRow(), 1);
  Row lower = emitElement(decoder.createRow(), 2);
  emitPair(decoder, decoder.getResult(0), lower, upper);
}

/// The window of the named space. Global addresses are already generic.
Row takeWindow(Decoder &decoder) {
  constexpr uint64_t kWindows[] = {
      0, 0, kSharedWindow, kSharedWindow, kLocalWindow, kParamWindow};
  int space = decoder.takeOneOf(
      {"global", "const", "shared", "shared::cta", "local", "param"});
  if (space < 0)
    decoder.refuse("it lacks a state space");
  return decoder.getConstant(kWindows[std::max(space, 0)]);
}

void decodeConvertAddress(Decoder &decoder) {
  using U64 = uint64_t;
  Handler handler =
      decoder.take("to")
          ? lift<U64, U64, U64>([](U64 a, U64 window) { return a - window; })
          : lift<U64, U64, U64>([](U64 a, U64 window) { return a + window; });
  Type type = decoder.takeType();
  decoder.emit(
      type.bits == 64 ? handler : nullptr,
      {decoder.getResult(0), decoder.getSource(1, type), takeWindow(decoder)});
}

void decodeIsInSpace(Decoder &decoder) {
  decoder.emit(
      lift<bool, uint64_t, uint64_t>([](uint64_t address, uint64_t window) {
        return getWindow(address) == window;
      }),
      {decoder.getResult(0), decoder.getSource(1, kBits64),
       takeWindow(decoder)});
}

constexpr Opcode kOpcodes[] = {
    {"cvt", decodeConvert},
    {"cvta", decodeConvertAddress},
    {"isspacep", decodeIsInSpace},
};

} // namespace

std::span<const Opcode> getConversionOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
