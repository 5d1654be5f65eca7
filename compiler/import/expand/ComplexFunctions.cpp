// Functions of z = x + iy. The inverse functions and tanh follow W. Kahan,
// "Branch Cuts for Complex Elementary Functions" (1987).

#include "compiler/import/expand/Functions.h"

#include <numbers>

namespace hloc::formula {

using std::numbers::ln2;
using std::numbers::pi;

namespace {
/// z times a power of two that keeps its squares in range.
struct Scaled {
  explicit Scaled(Parts given)
      : largest(given.x.abs().max(given.y.abs())),
        factor(choose(1, largest.getRangePower(-0.75),
                      largest.getRangePower(0.75))),
        z{given.x * factor, given.y * factor},
        length((z.x * z.x + z.y * z.y)
                   .sqrt()
                   .unless(z.x.isInfinite() | z.y.isInfinite(), HUGE_VAL)) {}

  /// function(1 / factor), computed now.
  Expr undo(double (*function)(double)) const {
    return choose(function(1), function(largest.getRangePower(0.75)),
                  function(largest.getRangePower(-0.75)));
  }
  Expr getLogLength() const { return length.log() + undo(std::log); }

  Expr choose(double usual, double ifLarge, double ifSmall) const {
    return largest.like(usual)
        .unless(largest > largest.getRangePower(0.375), ifLarge)
        .unless(largest < largest.getRangePower(-0.375), ifSmall);
  }

  Expr largest, factor;
  Parts z;
  Expr length;
};
} // namespace

static Expr getAngle(Parts z) { return z.y.apply<Atan2Op>(z.x); }

static Parts divide(Parts z, Parts w) {
  HloBuilder &b = z.x.getBuilder();
  return Parts::of(b, b.apply<DivOp>({z.join(), w.join()}));
}

static Parts getOne(Parts z) { return {z.x.like(1), z.x.like(0)}; }

/// So large that 1 is nothing beside it, nor z beside its square.
static Expr isHuge(Parts z) {
  double limit = z.x.getRangePower(0.25);
  return (z.x.abs() > limit) | (z.y.abs() > limit);
}

Expr abs(Parts z) {
  Scaled scaled(z);
  return scaled.length * scaled.undo([](double factor) { return factor; });
}

Parts sign(Parts z) {
  Scaled scaled(z);
  return Parts{scaled.z.x / scaled.length, scaled.z.y / scaled.length}.unless(
      scaled.length.equals(0), z);
}

Parts square(Parts z) {
  auto [x, y] = z;
  Expr cancels = x.abs().equals(y.abs()) & x.isFinite();
  return {((x - y) * (x + y)).unless(cancels, 0), x * y * 2};
}

Parts sqrt(Parts z) {
  Scaled scaled(z);
  Expr large = ((scaled.z.x.abs() + scaled.length) * 0.5).sqrt() *
               scaled.undo(std::sqrt);
  Expr small = (z.y.abs() / (large + large)).unless(large.equals(0), 0);
  Parts root = Parts{large, small}.unless(z.x < 0, {small, large});
  Expr isInfinite = z.y.isInfinite();
  return {root.x.unless(isInfinite, HUGE_VAL),
          root.y.unless(isInfinite, HUGE_VAL).withSignOf(z.y)};
}

Parts rsqrt(Parts z) {
  Parts root = sqrt(z), zero = {z.x.like(0), z.x.like(0).withSignOf(-z.y)};
  return divide(getOne(z), root)
      .unless(root.x.isInfinite() | root.y.isInfinite(), zero);
}

Parts cbrt(Parts z) {
  Scaled scaled(z);
  Expr length = scaled.length.apply<CbrtOp>() * scaled.undo(std::cbrt);
  Expr angle = getAngle(z) / 3;
  return {length * angle.cos(),
          (length * angle.sin()).unless(angle.equals(0), angle)};
}

Parts exp(Parts z) {
  auto [x, y] = z;
  Expr isLost = ~y.isFinite(), vanishes = isLost & x.equals(-HUGE_VAL);
  return {timesExp(y.cos(), x)
              .unless(vanishes, 0)
              .unless(isLost & x.equals(HUGE_VAL), HUGE_VAL),
          timesExp(y.sin(), x).unless(vanishes, 0).unless(y.equals(0), y)};
}

Parts expm1(Parts z) {
  Parts whole = exp(z);
  // cos y - 1 = -2 sin^2(y / 2)
  Expr sine = (z.y * 0.5).sin();
  Expr near = z.x.apply<Expm1Op>() * z.y.cos() - sine * sine * 2;
  return {(whole.x - 1).unless(z.x.abs() < 1, near), whole.y};
}

/// x^2 + y^2 + addend, as if in twice the precision.
static Expr addSquares(Parts z, Expr addend) {
  Expr sum = addend, lost = addend.like(0);
  auto add = [&](Expr term) {
    Expr next = sum + term, taken = next - sum;
    lost = lost + ((sum - (next - taken)) + (term - taken));
    sum = next;
  };
  Parts high = {z.x.getLeadingHalf(), z.y.getLeadingHalf()}, low = z - high;
  for (auto [first, second] :
       {std::pair(high, high), std::pair(high + high, low),
        std::pair(low, low)}) {
    add(first.x * second.x);
    add(first.y * second.y);
  }
  return sum + lost;
}

/// log z. Near the unit circle it takes |z|^2 - 1 from `excess`.
static Parts getLog(Parts z, Expr excess) {
  Expr isNear = (excess > -0.75) & (excess < 3);
  return {Scaled(z).getLogLength().unless(isNear, excess.log1p() * 0.5),
          getAngle(z)};
}

Parts log(Parts z) { return getLog(z, addSquares(z, z.x.like(-1))); }

Parts log1p(Parts z) {
  return getLog({z.x + 1, z.y}, addSquares(z, z.x + z.x));
}

Parts power(Parts z, Parts w) {
  // A zero wins over an infinity: z^0 and 1^w are 1, and 0^2 is 0.
  auto times = [](Expr a, Expr b) {
    return (a * b).unless(a.equals(0) | b.equals(0), 0);
  };
  Parts l = log(z);
  return exp(
      {times(w.x, l.x) - times(w.y, l.y), times(w.x, l.y) + times(w.y, l.x)});
}

Parts logistic(Parts z) {
  Expr isLeft = z.x < 0;
  Parts e = exp(Parts{-z.x, -z.y}.unless(isLeft, z));
  return divide(getOne(z).unless(isLeft, e), {e.x + 1, e.y});
}

Parts atan2(Parts y, Parts x) {
  // Only their ratio matters, so bring the larger to about 1.
  Expr largest = x.x.abs().max(x.y.abs()).max(y.x.abs().max(y.y.abs()));
  auto shrink = [&](Value part) -> Value {
    return largest.wrap(part) / largest;
  };
  Parts u = x.map(shrink), v = y.map(shrink);
  Parts angle =
      log(divide(u + v.timesI(), sqrt(square(u) + square(v)))).overI();
  return angle.unless(x.y.equals(0) & y.y.equals(0),
                      {getAngle({x.x, y.x}), x.x.like(0)});
}

/// {cosh(x) * first, sinh(x) * second}, for factors of at most 1.
static Parts timesHyperbolic(Expr x, Expr first, Expr second) {
  Expr a = x.abs(), isLarge = a > 40;
  // Halving comes last where the factor may be subnormal, else first.
  auto timesHalfExp = [&](Expr factor) {
    Expr isTiny = factor.abs() < x.getRangePower(-0.5);
    Expr value = timesExp((factor * 0.5).unless(isTiny, factor), a);
    return value.unless(isTiny, value * 0.5);
  };
  Expr signedSecond = second.unless(x < 0, -second);
  return Parts{cosh(x) * first, sinh(x) * second}.unless(
      isLarge, {timesHalfExp(first), timesHalfExp(signedSecond)});
}

Parts cosh(Parts z) {
  auto [x, y] = z;
  Parts value = timesHyperbolic(x, y.cos(), y.sin());
  Expr zero = x.like(0).withSignOf(x) * x.like(1).withSignOf(y);
  return {value.x.unless(x.isInfinite() & ~y.isFinite(), HUGE_VAL),
          value.y.unless(y.equals(0) | (x.equals(0) & ~y.isFinite()), zero)};
}

Parts sinh(Parts z) {
  auto [x, y] = z;
  Parts value = timesHyperbolic(x, y.sin(), y.cos());
  return {value.y.unless((x.isInfinite() | x.equals(0)) & ~y.isFinite(), x),
          value.x.unless(y.equals(0), y)};
}

Parts tanh(Parts z) {
  auto [x, y] = z;
  Expr t = y.apply<TanOp>(), beta = t * t + 1, s = sinh(x), square = s * s;
  Expr divisor = beta * square + 1;
  Parts near = {beta * (square + 1).sqrt() * s / divisor, t / divisor};
  Expr decay = (-x.abs()).exp();
  Parts far = {
      x.like(1).withSignOf(x),
      (t / beta * 4 * decay * decay).unless(x.isInfinite() & ~y.isFinite(), 0)};
  Parts value =
      near.unless((x.abs() > 20) & (y.isFinite() | x.isInfinite()), far);
  return {value.x.unless(x.equals(0), x), value.y.unless(y.equals(0), y)};
}

namespace {
/// What asin, acos and acosh share.
struct Arc {
  explicit Arc(Parts z)
      : left(sqrt({-z.x + 1, -z.y})), right(sqrt({z.x + 1, z.y})),
        isFar(isHuge(z)),
        height(asinh(left.x * right.y - left.y * right.x)
                   .unless(isFar, Scaled(z).getLogLength() + ln2)
                   .withSignOf(z.y)) {}

  /// The square roots of 1 - z and 1 + z.
  Parts left, right;
  Expr isFar;
  /// The imaginary part of asin z.
  Expr height;
};
} // namespace

Parts asin(Parts z) {
  Arc arc(z);
  Expr base = (arc.left * arc.right).x.unless(arc.isFar, z.y.abs());
  return {z.x.apply<Atan2Op>(base).unless(z.x.equals(0), z.x), arc.height};
}

Parts acos(Parts z) {
  Arc arc(z);
  Expr angle = getAngle(
      Parts{arc.right.x, arc.left.x}.unless(arc.isFar, {z.x, z.y.abs()}));
  return {
      (angle + angle).unless(arc.isFar, angle).unless(z.x.equals(0), pi / 2),
      -arc.height};
}

Parts acosh(Parts z) {
  Parts arc = acos(z);
  return {arc.y.abs(), arc.x.withSignOf(z.y)};
}

Parts atanh(Parts z) {
  auto [x, y] = z;
  Expr a = x.abs(), gap = -a + 1;
  Expr real = (a * 4 / (gap * gap + y * y)).log1p() * 0.25;
  // Beside the pole y^2 may underflow.
  real = real.unless(a.equals(1) & (y.abs() < x.getRangePower(-0.25)),
                     (-y.abs().log() + ln2) * 0.5);
  Expr imag = (y + y).apply<Atan2Op>(gap * (a + 1) - y * y) * 0.5;

  // Far out it is 1 / z + i pi / 2.
  Scaled scaled(z);
  Expr inverse = scaled.z.x / scaled.length / scaled.length * scaled.factor;
  Expr isFar = isHuge(z);
  return {real.unless(isFar, inverse)
              .unless(x.equals(0) | scaled.length.isInfinite(), 0)
              .withSignOf(x),
          imag.unless((isFar & ~y.isNan() & ~x.isNan()) | y.isInfinite(),
                      y.like(pi / 2).withSignOf(y))};
}

} // namespace hloc::formula
