#include "tools/gpusim/ptx/FloatModifiers.h"

#include "tools/gpusim/ptx/Lanes.h"

namespace hloc::gpusim {
namespace {

void runRounded(Warp &warp, const Instruction &instruction, Mask lanes) {
  std::fesetround(instruction.rounding);
  instruction.inner(warp, instruction, lanes);
  std::fesetround(FE_TONEAREST);
}

template <typename T>
uint64_t getInfinityBits() {
  return toBits(narrow<T>(std::numeric_limits<double>::infinity()));
}

Handler getFlushHandler(Type type) {
  return forFloat(type, []<typename T>(T) {
    return lift<uint64_t, uint64_t>([](uint64_t bits) {
      uint64_t sign = uint64_t{1} << (8 * sizeof(T) - 1);
      return bits & getInfinityBits<T>() ? bits : bits & sign;
    });
  });
}

template <typename Function>
Handler liftClamp(Type type, Function) {
  return forFloat(type, []<typename T>(T) {
    return lift<T, T>(
        [](T value) { return narrow<T>(Function()(widen(value))); });
  });
}

} // namespace

int takeRounding(Decoder &decoder) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                            FE_UPWARD};
  return kModes[std::max(decoder.takeOneOf({"rn", "rz", "rm", "rp"}), 0)];
}

void setRounding(Instruction &instruction, int rounding) {
  if (rounding == FE_TONEAREST)
    return;
  instruction.rounding = rounding;
  instruction.inner = std::exchange(instruction.run, runRounded);
}

Row flushSubnormals(Decoder &decoder, Type type, Row value) {
  return decoder.compute(getFlushHandler(type), {value});
}

ResultModifiers ResultModifiers::take(Decoder &decoder) {
  return {decoder.take("ftz"), decoder.take("sat"), decoder.take("relu"),
          decoder.take("satfinite")};
}

void ResultModifiers::apply(Decoder &decoder, Type type, Row result) const {
  if (flushes)
    decoder.emit(getFlushHandler(type), {result, result});
  if (saturates)
    decoder.emit(
        liftClamp(type,
                  [](double x) { return x > 0 ? std::min(x, 1.0) : 0.0; }),
        {result, result});
  if (rectifies)
    decoder.emit(liftClamp(type, [](double x) { return x <= 0 ? 0.0 : x; }),
                 {result, result});
  if (staysFinite)
    decoder.emit(forFloat(type,
                          []<typename T>(T) {
                            return lift<uint64_t, T>([](T value) {
                              return toBits(value) -
                                     (std::isinf(widen(value)) ? 1 : 0);
                            });
                          }),
                 {result, result});
}

Row getUpperHalf(Decoder &decoder, Row pair) {
  return decoder.compute(
      lift<uint16_t, uint32_t>([](uint32_t bits) { return bits >> 16; }),
      {pair});
}

void emitPair(Decoder &decoder, Row result, Row lower, Row upper) {
  decoder.emit(
      lift<uint32_t, uint16_t, uint16_t>(
          [](uint32_t low, uint32_t high) { return high << 16 | low; }),
      {result, lower, upper});
}

} // namespace hloc::gpusim
