// A number as the unevaluated sum of two f32, which holds about 46 bits. It
// needs a processor with FMA.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_FLOATPAIR_H
#define HLOC_COMPILER_CODEGEN_SCALAR_FLOATPAIR_H

#include "compiler/codegen/scalar/Lanes.h"

namespace hloc {

struct FloatPair {
  /// A constant, in as many lanes as `model` has.
  static FloatPair like(Lanes model, double value) {
    double high = float(value);
    return {model.like(high), model.like(value - high)};
  }

  /// Exact, if `larger` is 0 or has at least the exponent of `smaller`.
  static FloatPair sum(Lanes larger, Lanes smaller) {
    Lanes high = larger + smaller;
    return {high, smaller - (high - larger)};
  }

  FloatPair plusSmaller(FloatPair other) const {
    FloatPair highs = sum(high, other.high);
    return {highs.high, highs.low + (low + other.low)};
  }

  FloatPair operator*(Lanes factor) const {
    Lanes product = high * factor;
    return {product, fma(low, factor, fma(high, factor, -product))};
  }

  FloatPair operator*(FloatPair other) const {
    FloatPair product = *this * other.high;
    return {product.high, fma(high, other.low, product.low)};
  }

  /// dividend / this
  FloatPair divide(Lanes dividend) const {
    Lanes reciprocal = high.like(1) / high, quotient = dividend * reciprocal;
    return {quotient,
            fma(-quotient, low, fma(-quotient, high, dividend)) * reciprocal};
  }

  static Lanes fma(Lanes x, Lanes y, Lanes addend) {
    return x.call(llvm::Intrinsic::fma, y, addend);
  }

  Lanes high, low;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_FLOATPAIR_H
