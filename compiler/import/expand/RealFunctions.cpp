// Hyperbolic and inverse functions of real numbers, arranged so that nothing
// cancels near a root or overflows before the result does.

#include "compiler/import/expand/Functions.h"

#include <numbers>

namespace hloc::formula {

using std::numbers::ln2;

/// The largest whole number whose exponential is finite.
static double getExpLimit(Expr x) { return x.getBits() == 32 ? 88 : 709; }

Expr timesExp(Expr factor, Expr x) {
  // Taking the limit off x is exact. Twice lifts the least subnormal factor.
  double limit = getExpLimit(x);
  for (int i = 0; i < 2; ++i) {
    Expr isLarge = x > limit;
    factor = factor.unless(isLarge, factor * std::exp(limit));
    x = x.unless(isLarge, x - limit);
  }
  return factor * x.exp();
}

/// sqrt(1 - x^2)
static Expr getOtherSide(Expr x) { return ((-x + 1) * (x + 1)).sqrt(); }

Expr acos(Expr x) { return getOtherSide(x).apply<Atan2Op>(x); }
Expr asin(Expr x) { return x.apply<Atan2Op>(getOtherSide(x)); }
Expr atan(Expr x) { return x.apply<Atan2Op>(1); }

/// log(1 + excess), or log(2x) where x is so large that they are the same.
static Expr getInverseHyperbolic(Expr x, Expr excess) {
  Expr isLarge = x > x.getRangePower(0.25);
  Expr value = excess.unless(isLarge, x).log1p();
  return value.unless(isLarge, value + ln2);
}

Expr acosh(Expr x) {
  Expr t = x - 1;
  return getInverseHyperbolic(x, t + (t * (x + 1)).sqrt()).unless(x < 1, NAN);
}

Expr asinh(Expr x) {
  Expr a = x.abs(), square = a * a;
  return getInverseHyperbolic(a, a + square / ((square + 1).sqrt() + 1))
      .withSignOf(x);
}

Expr atanh(Expr x) {
  Expr a = x.abs();
  return (((a + a) / (-a + 1)).log1p() * 0.5).withSignOf(x);
}

Expr cosh(Expr x) {
  Expr half = timesExp(x.like(0.5), x.abs());
  return half + x.like(0.25) / half;
}

Expr sinh(Expr x) {
  Expr a = x.abs(), e = a.apply<Expm1Op>();
  return ((e + e / (e + 1)) * 0.5)
      .unless(a > 40, timesExp(x.like(0.5), a))
      .withSignOf(x);
}

Expr nextAfter(Expr x, Expr toward) {
  Type element = x.getElement();
  Expr bits = x.toBits(), isUp = toward > x;
  Expr isGrowing = isUp.equals(x > 0);
  Expr next = (bits - 1).unless(isGrowing, bits + 1).bitcast(element);
  const llvm::fltSemantics &format =
      cast<FloatType>(element).getFloatSemantics();
  if (APFloat::semanticsHasZero(format)) {
    // Through a product, because some formats spell NaN as others do -0.
    Expr least = bits.like(1).bitcast(element);
    next = next.unless(x.abs().equals(least) & ~isGrowing, x * 0)
               .unless(x.equals(0), (-least).unless(isUp, least));
  }
  return next.unless(x.equals(toward) | toward.isNan(), toward)
      .unless(x.isNan(), x);
}

Expr multiplyHigh(Expr x, Expr y) {
  Type element = x.getElement();
  unsigned bits = x.getBits();
  if (bits < 64) {
    Type wide = x.getBuilder().builder.getIntegerType(2 * bits);
    return (x.convert(wide) * y.convert(wide))
        .shiftInZeros(bits)
        .convert(element);
  }
  auto low = [](Expr word) { return word & 0xFFFFFFFFU; };
  auto high = [](Expr word) { return word.shiftInZeros(32); };
  Expr first = high(x) * low(y) + high(low(x) * low(y));
  Expr second = low(x) * high(y) + low(first);
  Expr product = high(x) * high(y) + high(first) + high(second);
  if (isUnsigned(element))
    return product;
  // A negative factor was read as 2^64 too much.
  return product - (x.shiftInSign(63) & y) - (y.shiftInSign(63) & x);
}

} // namespace hloc::formula
