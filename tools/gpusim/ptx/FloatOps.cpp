// Floating-point arithmetic.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/FloatModifiers.h"
#include "tools/gpusim/ptx/Lanes.h"

#include <functional>

namespace hloc::gpusim {
namespace {

void emitFloat(Decoder &decoder, Type type, Handler handler, size_t arity,
               uint32_t mode = 0) {
  int rounding = takeRounding(decoder);
  ResultModifiers modifiers = ResultModifiers::take(decoder);
  if (decoder.getOperandCount() != arity + 1)
    decoder.refuse("it has the wrong number of operands");
  auto emitElement = [&](Row result, bool isUpper) {
    std::array<Row, 3> sources{};
    for (size_t i = 0; i < arity; ++i) {
      sources[i] = decoder.getSource(i + 1, type);
      if (isUpper)
        sources[i] = getUpperHalf(decoder, sources[i]);
      if (modifiers.flushes)
        sources[i] = flushSubnormals(decoder, type, sources[i]);
    }
    setRounding(decoder.emit(handler,
                             {result, sources[0], sources[1], sources[2]},
                             mode),
                rounding);
    modifiers.apply(decoder, type, result);
    return result;
  };
  if (!type.packed) {
    emitElement(decoder.getResult(0), false);
    return;
  }
  Row lower = emitElement(decoder.createRow(), false);
  Row upper = emitElement(decoder.createRow(), true);
  emitPair(decoder, decoder.getResult(0), lower, upper);
}

template <typename T, size_t>
using Repeat = T;

template <typename Function, typename T, size_t... Index>
Handler liftRounded(std::index_sequence<Index...>) {
  return lift<T, Repeat<T, Index>...>([](Repeat<T, Index>... values) {
    return narrow<T>(Function()(widen(values)...));
  });
}

template <typename Function, size_t Arity>
void decodeRounded(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forFloat(type, []<typename T>(T) {
    return liftRounded<Function, T>(std::make_index_sequence<Arity>());
  });
  emitFloat(decoder, type, handler, Arity);
}

/// Gives either neighbour of an inexact result. Which one depends on the seed
/// and the value alone, since a card always answers the same.
template <typename T>
T approximate(double exact, uint32_t seed) {
  T nearest = narrow<T>(exact);
  double rounded = widen(nearest);
  if (!std::isfinite(rounded) || rounded == 0 || rounded == exact ||
      mixBits(toBits(exact) + seed) & 1)
    return nearest;
  int step = std::abs(exact) > std::abs(rounded) ? 1 : -1;
  T other = fromBits<T>(toBits(nearest) + step);
  return std::isfinite(widen(other)) ? other : nearest;
}

uint32_t getApproximationSeed() { return mixBits(getSettings().seed + 1); }

template <typename Function>
void decodeApproximate(Decoder &decoder) {
  if (!decoder.take("approx"))
    return decodeRounded<Function, 1>(decoder);
  Type type = decoder.takeType();
  Handler handler = forFloat(type, []<typename T>(T) {
    return lift<T, T>([](T value, Mode seed) {
      return approximate<T>(Function()(static_cast<double>(value)), seed.value);
    });
  });
  // With .ftz the f64 forms use only the upper word, in and out.
  if (type.bits == 64 && decoder.take("ftz"))
    handler = lift<uint64_t, uint64_t>([](uint64_t bits) {
      auto truncate = [](uint64_t all) {
        return all & (all << 1 >> 53 ? ~uint64_t{0} << 32 : uint64_t{1} << 63);
      };
      double value = fromBits<double>(bits);
      if (!std::isnan(value))
        value = Function()(fromBits<double>(truncate(bits)));
      return std::isnan(value) ? uint64_t{0x7fffffff} << 32
                               : truncate(toBits(value));
    });
  emitFloat(decoder, type, handler, 1, getApproximationSeed());
}

void decodeDivide(Decoder &decoder) {
  int accuracy = decoder.takeOneOf({"full", "approx"});
  if (accuracy < 0)
    return decodeRounded<std::divides<>, 2>(decoder);
  Handler full = lift<float, float, float>([](double a, double b, Mode seed) {
    return approximate<float>(a / b, seed.value);
  });
  // div.approx multiplies by a reciprocal, which is zero for a huge divisor.
  Handler fast = lift<float, float, float>([](double a, double b, Mode seed) {
    return approximate<float>(
        std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b, seed.value);
  });
  emitFloat(decoder, decoder.takeType(), accuracy == 0 ? full : fast, 2,
            getApproximationSeed());
}

template <bool IsMaximum>
void decodeExtremum(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler = forFloat(type, []<typename T>(T) {
    return lift<T, T, T>([](T left, T right, Mode keepsNan) {
      auto a = widen(left);
      auto b = widen(right);
      if (std::isnan(a) || std::isnan(b))
        return narrow<T>(keepsNan.value ? a + b : std::isnan(a) ? b : a);
      bool isLess = a == b ? std::signbit(a) : a < b;
      return isLess != IsMaximum ? left : right;
    });
  });
  emitFloat(decoder, type, handler, 2, decoder.take("NaN"));
}

/// `Function` maps the operands' bits and the sign's mask to the result.
template <typename Function, size_t Arity>
void decodeSign(Decoder &decoder) {
  Type type = decoder.takeType();
  Handler handler =
      lift<uint64_t, uint64_t, uint64_t>([](uint64_t a, uint64_t b, Mode bits) {
        // PTX leaves open which NaN `abs` and `neg` give, so none keeps its
        // bits.
        if (Arity == 1 && bits.value == 32 &&
            std::isnan(std::bit_cast<float>(uint32_t(a))))
          return uint64_t{INT32_MAX};
        return Function()(a, b, uint64_t{1} << (bits.value - 1));
      });
  emitFloat(decoder, type, handler, Arity, type.bits);
}

void decodeTest(Decoder &decoder) {
  enum : uint8_t {
    Zero = 1,
    Subnormal = 2,
    Normal = 4,
    Infinite = 8,
    Nan = 16
  };
  // PTX counts zero as normal.
  constexpr uint32_t kClasses[] = {Zero | Subnormal | Normal,
                                   Infinite,
                                   Zero | Subnormal | Normal | Infinite,
                                   Nan,
                                   Zero | Normal,
                                   Subnormal};
  int test = decoder.takeOneOf(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Type type = decoder.takeType();
  Handler handler = forFloat(type, []<typename T>(T) {
    return lift<bool, T>([](T value, Mode classes) {
      return classes.value & __builtin_fpclassify(Nan, Infinite, Normal,
                                                  Subnormal, Zero,
                                                  widen(value));
    });
  });
  decoder.emit(test < 0 ? nullptr : handler,
               {decoder.getResult(0), decoder.getSource(1, type)},
               kClasses[std::max(test, 0)]);
}

using U64 = uint64_t;
using Absolute = decltype([](U64 a, U64, U64 sign) { return a & ~sign; });
using Negate = decltype([](U64 a, U64, U64 sign) { return a ^ sign; });
using CopySign =
    decltype([](U64 a, U64 b, U64 sign) { return (a & sign) | (b & ~sign); });
using MultiplyAdd =
    decltype([](auto a, auto b, auto c) { return std::fma(a, b, c); });
using Reciprocal = decltype([](auto x) { return 1 / x; });
using Root = decltype([](auto x) { return std::sqrt(x); });
using ReciprocalRoot = decltype([](auto x) { return 1 / std::sqrt(x); });
using Sine = decltype([](double x) { return std::sin(x); });
using Cosine = decltype([](double x) { return std::cos(x); });
using Tanh = decltype([](double x) { return std::tanh(x); });
using Exp2 = decltype([](double x) { return std::exp2(x); });
using Log2 = decltype([](double x) { return std::log2(x); });

constexpr Opcode kOpcodes[] = {
    {"abs", decodeSign<Absolute, 1>},
    {"add", decodeRounded<std::plus<>, 2>},
    {"copysign", decodeSign<CopySign, 2>},
    {"cos", decodeApproximate<Cosine>},
    {"div", decodeDivide},
    {"ex2", decodeApproximate<Exp2>},
    {"fma", decodeRounded<MultiplyAdd, 3>},
    {"lg2", decodeApproximate<Log2>},
    {"mad", decodeRounded<MultiplyAdd, 3>},
    {"max", decodeExtremum<true>},
    {"min", decodeExtremum<false>},
    {"mul", decodeRounded<std::multiplies<>, 2>},
    {"neg", decodeSign<Negate, 1>},
    {"rcp", decodeApproximate<Reciprocal>},
    {"rsqrt", decodeApproximate<ReciprocalRoot>},
    {"sin", decodeApproximate<Sine>},
    {"sqrt", decodeApproximate<Root>},
    {"sub", decodeRounded<std::minus<>, 2>},
    {"tanh", decodeApproximate<Tanh>},
    {"testp", decodeTest},
};

} // namespace

std::span<const Opcode> getFloatOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
