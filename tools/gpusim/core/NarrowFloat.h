// The 16-bit floating-point formats, converted in integer arithmetic so that
// the host's instructions and flush modes play no part.

#ifndef HLOC_TOOLS_GPUSIM_CORE_NARROWFLOAT_H
#define HLOC_TOOLS_GPUSIM_CORE_NARROWFLOAT_H

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>

namespace hloc::gpusim {

template <int FractionBits>
struct NarrowFloat {
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr uint16_t kInfinity = 0x7fff >> FractionBits << FractionBits;

  uint16_t bits;

  /// `rounding` is one of <cfenv>'s modes. NaN becomes the GPU's, 0x7fff.
  static NarrowFloat round(double value, int rounding = FE_TONEAREST) {
    if (std::isnan(value))
      return {0x7fff};
    auto wide = std::bit_cast<uint64_t>(value);
    uint16_t sign = wide >> 63 << 15;
    if (value == 0 || std::isinf(value))
      return {static_cast<uint16_t>(sign | (value == 0 ? 0 : kInfinity))};

    int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + kBias;
    uint64_t significand = (wide << 12 >> 12) | uint64_t{1} << 52;
    int dropped = std::min(52 - FractionBits + std::max(0, 1 - exponent), 63);
    uint64_t kept = significand >> dropped;
    uint64_t rest = significand - (kept << dropped);
    uint64_t half = uint64_t{1} << (dropped - 1);
    bool nearest = rounding == FE_TONEAREST;
    bool outward = rounding == (sign ? FE_DOWNWARD : FE_UPWARD);
    kept += nearest ? rest + (kept & 1) > half : outward && rest != 0;
    // The leading one of `kept` carries into the exponent field.
    uint64_t magnitude =
        (static_cast<uint64_t>(std::max(exponent - 1, 0)) << FractionBits) +
        kept;
    uint64_t largest = nearest || outward ? kInfinity : kInfinity - 1;
    return {static_cast<uint16_t>(sign | std::min(magnitude, largest))};
  }

  explicit operator double() const {
    int exponent = (bits & 0x7fff) >> FractionBits;
    int fraction = bits & ((1 << FractionBits) - 1);
    double magnitude = fraction ? std::numeric_limits<double>::quiet_NaN()
                                : std::numeric_limits<double>::infinity();
    if ((bits & kInfinity) != kInfinity) {
      uint64_t scale = std::max(exponent, 1) - kBias - FractionBits + 1023;
      magnitude = (fraction + (exponent ? 1 << FractionBits : 0)) *
                  std::bit_cast<double>(scale << 52);
    }
    return bits & 0x8000 ? -magnitude : magnitude;
  }
};

using Half = NarrowFloat<10>;
using BFloat = NarrowFloat<7>;

/// Keeps ten fraction bits, with ties away from zero, as tensor cores do.
inline float roundToTf32(float value) {
  if (!std::isfinite(value))
    return value;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000) &
                              ~0x1fffU);
}

} // namespace hloc::gpusim

#endif
