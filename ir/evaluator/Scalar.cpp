#include "ir/evaluator/Scalar.h"

#include "llvm/ADT/APSInt.h"

namespace hloc::reference {

static const llvm::fltSemantics &getFormat(Type type) {
  return cast<FloatType>(getPartType(type)).getFloatSemantics();
}

static APFloat decode(Type type, uint64_t bits) {
  return {getFormat(type), APInt(getBitWidth(getPartType(type)), bits)};
}

static uint64_t encode(Type type, double value) {
  const llvm::fltSemantics &format = getFormat(type);
  if (std::isnan(value) && !APFloat::semanticsHasNaN(format))
    value = 0;
  if (std::isinf(value) && !APFloat::semanticsHasInf(format))
    value = std::copysign(1e300, value);
  if (!APFloat::semanticsHasSignedRepr(format)) {
    // An exponent alone, with no zero. Halfway cases go up.
    int exponent = 0;
    double fraction = std::frexp(value, &exponent);
    return value > 0 ? std::clamp(exponent + 126 + (fraction >= 0.75), 0, 255)
                     : 255;
  }
  APFloat result(value);
  bool isInexact = false;
  result.convert(format, APFloat::rmNearestTiesToEven, &isInexact);
  return result.bitcastToAPInt().getZExtValue();
}

Scalar Scalar::ofInteger(Type type, uint64_t value) {
  return {type, value & llvm::maxUIntN(getBitWidth(type))};
}

Scalar Scalar::ofNumber(Type type, Complex value) {
  return {type, encode(type, value.real()),
          isComplex(type) ? encode(type, value.imag()) : 0};
}

int64_t Scalar::toInteger() const {
  return isUnsigned(type) ? int64_t(bits)
                          : llvm::SignExtend64(bits, getBitWidth(type));
}

int64_t Scalar::toIndex() const {
  // Far outside any tensor, yet safe to add an offset to.
  constexpr int64_t kFar = int64_t{1} << 62;
  return isUnsigned(type) ? int64_t(std::min<uint64_t>(bits, kFar))
                          : std::clamp(toInteger(), -kFar, kFar);
}

double Scalar::toDouble() const { return decode(type, bits).convertToDouble(); }

Complex Scalar::toComplex() const {
  return {toDouble(),
          isComplex(type) ? decode(type, imagBits).convertToDouble() : 0};
}

static Scalar integerToFloat(Scalar value, Type type) {
  bool isSigned = !isUnsigned(value.type);
  APInt integer(64, value.toInteger());
  if (getBitWidth(getPartType(type)) < 16)
    return Scalar::ofNumber(type, integer.roundToDouble(isSigned));
  APFloat result(getFormat(type));
  result.convertFromAPInt(integer, isSigned, APFloat::rmNearestTiesToEven);
  return {type, result.bitcastToAPInt().getZExtValue()};
}

Scalar convert(Scalar value, Type type) {
  if (value.type == type)
    return value;
  if (value.type.isInteger()) {
    if (!type.isInteger())
      return integerToFloat(value, type);
    return Scalar::ofInteger(type, isBool(type) ? value.bits != 0
                                                : value.toInteger());
  }
  if (isBool(type))
    return {type, value.toDouble() != 0};
  if (!type.isInteger())
    return Scalar::ofNumber(type, value.toComplex());
  // APFloat saturates, and gives 0 for NaN.
  llvm::APSInt integer(getBitWidth(type), isUnsigned(type));
  bool isExact = false;
  APFloat(value.toDouble())
      .convertToInteger(integer, APFloat::rmTowardZero, &isExact);
  return {type, integer.getZExtValue()};
}

Scalar add(Scalar lhs, Scalar rhs) {
  if (isBool(lhs.type))
    return {lhs.type, lhs.bits | rhs.bits};
  return lhs.type.isInteger()
             ? Scalar::ofInteger(lhs.type, lhs.bits + rhs.bits)
             : Scalar::ofNumber(lhs.type, lhs.toComplex() + rhs.toComplex());
}

Scalar multiply(Scalar lhs, Scalar rhs) {
  if (lhs.type.isInteger())
    return Scalar::ofInteger(lhs.type, lhs.bits * rhs.bits);
  if (isFloat(lhs.type))
    return Scalar::ofNumber(lhs.type, lhs.toDouble() * rhs.toDouble());
  auto times = [&](double x, double y) {
    return Scalar::ofNumber(lhs.type, x * y).toDouble();
  };
  Complex x = lhs.toComplex(), y = rhs.toComplex();
  return Scalar::ofNumber(
      lhs.type, {times(x.real(), y.real()) - times(x.imag(), y.imag()),
                 times(x.real(), y.imag()) + times(x.imag(), y.real())});
}

} // namespace hloc::reference
