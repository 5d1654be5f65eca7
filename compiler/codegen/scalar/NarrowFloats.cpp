#include "compiler/codegen/scalar/NarrowFloats.h"
#include "compiler/codegen/scalar/GpuHalves.h"

#include <cmath>

namespace hloc {

using llvm::APFloat;

namespace {
struct Format {
  explicit Format(const llvm::fltSemantics &semantics)
      : bits(APFloat::semanticsSizeInBits(semantics)),
        mantissaBits(APFloat::semanticsPrecision(semantics) - 1),
        bias(1 - APFloat::semanticsMinExponent(semantics)),
        signBit(uint64_t{1} << (bits - 1)),
        largest(getBits(APFloat::getLargest(semantics))),
        hasInfinity(APFloat::semanticsHasInf(semantics)) {
    if (APFloat::semanticsHasNaN(semantics))
      nan = getBits(APFloat::getQNaN(semantics));
  }
  explicit Format(Lanes value)
      : Format(value.getType()->getScalarType()->getFltSemantics()) {}

  static uint64_t getBits(const APFloat &value) {
    return value.bitcastToAPInt().getZExtValue();
  }
  /// Such a format has one zero and one NaN.
  bool isNanNegativeZero() const { return nan == signBit; }

  int64_t bits, mantissaBits, bias;
  uint64_t signBit, largest;
  bool hasInfinity;
  std::optional<uint64_t> nan;
};
} // namespace

constexpr uint64_t kF32Nan = 0x7fc00000, kF32Infinity = 0x7f800000;

/// f8E8M0FNU is an f32's exponent alone, with 0 standing for 2^-127.
static bool isExponentOnly(const llvm::fltSemantics &format) {
  return !APFloat::semanticsHasSignedRepr(format);
}

Lanes decodeFloat(Lanes bits, const llvm::fltSemantics &semantics) {
  if (std::optional<Lanes> result = tryDecodeOnGpu(bits, semantics))
    return *result;
  bits = bits.resize(32, /*isSigned=*/false);
  if (isExponentOnly(semantics))
    return (bits << 23)
        .unless(bits.equals(0), 1 << 22)
        .unless(bits.equals(255), kF32Nan)
        .bitsToFloat();
  if (&semantics == &APFloat::BFloat())
    return (bits << 16).bitsToFloat();

  Format format(semantics);
  Lanes magnitude = bits & (format.signBit - 1);
  Lanes shifted = magnitude << (23 - format.mantissaBits);
  Lanes normal = shifted + ((127 - format.bias) << 23);
  // A subnormal is the normal number with its mantissa, less the hidden one.
  Lanes subnormal =
      (normal + (1 << 23)).bitsToFloat() - std::ldexp(1.0, 1 - format.bias);
  Lanes result =
      normal.unless(magnitude < (1 << format.mantissaBits), subnormal.toBits());
  if (format.hasInfinity)
    result = result.unless(magnitude > format.largest, shifted | kF32Infinity);
  else if (format.nan && !format.isNanNegativeZero())
    result = result.unless(magnitude > format.largest, kF32Nan);
  result = result | ((bits & format.signBit) << (32 - format.bits));
  if (format.isNanNegativeZero())
    result = result.unless(bits.equals(format.signBit), kF32Nan);
  return result.bitsToFloat();
}

/// Adds to `bits` so that dropping the lowest `dropped` rounds to nearest even.
static Lanes addRoundingBias(Lanes bits, int64_t dropped) {
  return bits + ((uint64_t{1} << (dropped - 1)) - 1) +
         (bits.shiftInZeros(dropped) & 1);
}

static Lanes encodeExponentOnly(Lanes value) {
  Lanes single = value.castFloat(value.getBuilder().getFloatTy());
  Lanes exponent = (single.toBits() + (1 << 22)).shiftInZeros(23);
  return exponent.unless(single <= 0x1p-127, 0)
      .unless(~(value > 0) | (exponent > 255), 255)
      .resize(value.getBits(), /*isSigned=*/false);
}

Lanes encodeFloat(Lanes value, const llvm::fltSemantics &semantics) {
  if (std::optional<Lanes> result = tryEncodeOnGpu(value, semantics))
    return *result;
  if (isExponentOnly(semantics))
    return encodeExponentOnly(value);
  Format from(value), to(semantics);
  int64_t dropped = from.mantissaBits - to.mantissaBits;
  Lanes magnitude = value.toBits() & (from.signBit - 1);
  Lanes result = addRoundingBias(magnitude, dropped).shiftInZeros(dropped) -
                 ((from.bias - to.bias) << to.mantissaBits);
  if (from.bias != to.bias) {
    // Adding a power of two whose last place is the smallest subnormal makes
    // the processor round.
    Lanes anchor = value.like(std::ldexp(1.0, 1 - to.bias + dropped));
    result = result.unless(value.abs() < std::ldexp(1.0, 1 - to.bias),
                           (value.abs() + anchor).toBits() - anchor.toBits());
  }
  uint64_t tooLarge =
      to.hasInfinity ? to.largest + 1 : to.nan.value_or(to.largest);
  result = result.unless(result > to.largest, tooLarge);

  Lanes nan = result.like(to.nan.value_or(0));
  if (to.hasInfinity) {
    // The payload is kept, so that moving a NaN about changes no bit.
    Lanes payload =
        magnitude.shiftInZeros(dropped) & ((1 << to.mantissaBits) - 1);
    nan = nan.unless(payload.differs(0), payload | tooLarge);
  }
  result = result.unless(value.isNan(), nan);
  Lanes sign = value.toBits().shiftInZeros(from.bits - to.bits) & to.signBit;
  if (to.isNanNegativeZero())
    sign = sign.unless(result.equals(0), 0);
  return result | sign;
}

Lanes reducePrecision(Lanes value, int64_t exponentBits, int64_t mantissaBits) {
  Format format(value);
  Lanes bits = value.toBits();
  if (int64_t dropped = format.mantissaBits - mantissaBits; dropped > 0)
    bits = addRoundingBias(bits, dropped) & ~((uint64_t{1} << dropped) - 1);
  if (exponentBits < format.bits - 1 - format.mantissaBits) {
    int64_t bias = (int64_t{1} << (exponentBits - 1)) - 1;
    Lanes sign = bits & format.signBit;
    Lanes exponent = (bits ^ sign).shiftInZeros(format.mantissaBits);
    // The narrower format is taken to have no subnormals.
    bits =
        bits.unless(exponent > format.bias + bias, sign | (format.largest + 1))
            .unless(exponent <= format.bias - bias, sign);
  }
  return bits.bitsToFloat().unless(value.isNan(), value);
}

} // namespace hloc
