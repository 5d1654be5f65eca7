// The error, gamma and Bessel functions. Each divides out its roots and its
// growth, and takes what is left from a polynomial in Polynomials.h. Poles give
// what they give in XLA.

#include "compiler/import/expand/Functions.h"
#include "compiler/import/expand/Polynomials.h"

#include <numbers>

namespace hloc::formula {

using std::numbers::pi;

/// B(2), B(4), ...
constexpr double kBernoulli[] = {
    1. / 6,       -1. / 30,       1. / 42,       -1. / 30,
    5. / 66,      -691. / 2730,   7. / 6,        -3617. / 510,
    43867. / 798, -174611. / 330, 854513. / 138, -236364091. / 2730};
/// From here on, eight terms of the asymptotic series of gamma are enough.
constexpr double kAsymptotic = 10;

static Expr evaluate(Expr x, Polynomial ofF32, Polynomial ofF64) {
  return x.evaluate(x.getBits() == 32 ? ofF32 : ofF64);
}

Expr erf(Expr x) {
  Expr small = x * evaluate(x * x, kErfSmall32, kErfSmall64) + x;
  // Where the polynomial ends, erf rounds to 1.
  Expr a = x.abs().min(x.getBits() == 32 ? 4 : 6);
  Expr tail = (evaluate(a, kErfTail32, kErfTail64) - a * a).exp();
  return (-tail + 1).withSignOf(x).unless(a < 1, small);
}

Expr erfc(Expr x) {
  // Past 28 it is 0 in both types.
  Expr a = x.abs().min(28), scale = a + a + 1;
  Expr scaled = (evaluate((a - 3) / (a + 3), kErfc32, kErfc64) + 1) / scale;
  // The exponential would magnify the rounding of the square.
  Expr square = a * a, high = a.getLeadingHalf();
  Expr lost = (high * high - square) + (a - high) * (a + high);
  Expr value = (scaled - scaled * lost) * (-square).exp();
  return value.unless(x < 0, -value + 2);
}

Expr erfInv(Expr x) {
  Expr w = -((-x + 1) * (x + 1)).log();
  Expr ratio =
      evaluate(w.sqrt(), kErfInvTail32, kErfInvTail64)
          .unless(w < 6.25, evaluate(w, kErfInvMiddle32, kErfInvMiddle64))
          .unless(x.abs().equals(1), HUGE_VAL);
  return x * ratio;
}

Expr besselI1e(Expr x) {
  Expr a = x.abs(), next = a + 1;
  Expr t = a / (a + 8) * 2 - 1;
  Expr scaled = evaluate(t, kBesselFar32, kBesselFar64)
                    .unless(t < 0, evaluate(t, kBesselNear32, kBesselNear64));
  return (a / next * scaled / next.sqrt())
      .unless(x.isInfinite(), 0)
      .withSignOf(x);
}

/// The sum over k >= 1 of B(2k) / (divisor(2k) x^(2k - 2)).
static Expr sumBernoulli(Expr x, function_ref<double(double)> divisor) {
  SmallVector<double> terms;
  for (int k = 1; k <= 8; ++k)
    terms.push_back(kBernoulli[k - 1] / divisor(2 * k));
  return (x.like(1) / (x * x)).evaluate({0, terms});
}

Expr lgamma(Expr x) {
  Expr a = x.abs(), logA = a.log();
  Expr large = (a - 0.5) * (logA - 1) +
               (sumBernoulli(a, [](double n) { return n * (n - 1); }) / a +
                (std::log(2 * pi) - 1) / 2);
  // Below a half, lgamma(a) = lgamma(a + 1) - log(a).
  Expr isSmall = a < 0.5, shifted = a.unless(isSmall, a + 1);
  // Adding zero makes lgamma(1) +0.
  Expr roots = (a - 1) * (a - 2).unless(isSmall, a) + 0;
  Expr middle = roots * shifted.log().evaluate(kLgamma) / (shifted + 1);
  Expr positive =
      large.unless(a < kAsymptotic, middle.unless(isSmall, middle - logA));

  // gamma(-a) gamma(a) = -pi / (a sin(pi a))
  Expr offset = (a - a.round()).abs();
  Expr sine = offset.unless(offset > 1e-9, (offset * pi).sin() / pi);
  return positive.unless(x < 0, -(positive + logA) - sine.log())
      .unless(x.isInfinite() | ((x < 0) & x.isWhole()), HUGE_VAL);
}

Expr digamma(Expr x) {
  Expr isNegative = x < 0, a = x.unless(isNegative, -x + 1);
  // Below 1, digamma(a) = digamma(a + 1) - 1 / a.
  Expr isSmall = a < 1, shifted = a.unless(isSmall, a + 1);
  Expr logarithm = shifted.log();
  Expr middle = (shifted - kDigammaRoot[0] - kDigammaRoot[1]) *
                logarithm.evaluate(kDigamma) / shifted;
  Expr large =
      logarithm - (sumBernoulli(a, [](double n) { return n; }) / a + 0.5) / a;
  Expr positive = large.unless(a < kAsymptotic,
                               middle.unless(isSmall, middle - x.like(1) / a));
  // digamma(x) = digamma(1 - x) - pi / tan(pi x)
  Expr pole = x.like(pi) / ((x - x.round()) * pi).apply<TanOp>();
  return positive.unless(isNegative, positive - pole)
      .unless((x <= 0) & x.isWhole(), NAN);
}

/// For q > 0: the first terms one by one, and the Euler-Maclaurin formula.
static Expr sumPowers(Expr s, Expr q) {
  constexpr int kDirectTerms = 10;
  Expr a = q + kDirectTerms, exponent = -s;
  Expr inverseSquare = q.like(1) / (a * a), series = q.like(0);
  for (int k = std::size(kBernoulli); k >= 1; --k)
    series = series * (s + (2 * k - 1)) * (s + 2 * k) * inverseSquare +
             kBernoulli[k - 1] / std::tgamma(2 * k + 1);
  // a^(1 - s), since a^-s may underflow where the sum does not.
  Expr power = a.apply<PowOp>(exponent + 1);
  Expr sum = (power * (q.like(1) / (s - 1) + (series * s / a + 0.5) / a))
                 .unless(power.equals(0), 0);
  for (int k = kDirectTerms - 1; k >= 0; --k)
    sum = sum + (q + k).apply<PowOp>(exponent);
  return sum;
}

Expr zeta(Expr s, Expr q) {
  // For q < 0 the negative terms are the difference of two more sums.
  Expr isNegative = q <= 0, isEven = (s * 0.5).isWhole();
  Expr sum = sumPowers(s, q.unless(isNegative, q - q.apply<FloorOp>()));
  Expr negatives =
      sumPowers(s, (q.apply<CeilOp>() - q).abs()) - sumPowers(s, q.abs() + 1);
  return sum
      .unless(isNegative, (sum - negatives).unless(isEven, sum + negatives))
      .unless(isNegative & q.isWhole(), q.like(NAN).unless(isEven, HUGE_VAL))
      .unless((isNegative & ~s.isWhole()) | (s < 1), NAN)
      .unless(s.equals(1), HUGE_VAL);
}

Expr polygamma(Expr n, Expr x) {
  Expr s = n + 1, factorial = lgamma(s).exp().round();
  return (factorial.unless((n * 0.5).isWhole(), -factorial) * zeta(s, x))
      .unless(n.equals(0), digamma(x))
      .unless((n < 0) | ~n.isWhole(), NAN);
}

} // namespace hloc::formula
