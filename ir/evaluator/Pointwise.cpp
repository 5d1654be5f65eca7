// Floats are computed in f64 and rounded once. For the four arithmetic ops and
// the square root, that is the correctly rounded result of any narrower type.

#include "ir/evaluator/Scalar.h"

#include <bit>

namespace hloc::reference {

namespace {
struct Integers {
  bool isLess() const { return isSigned ? x < y : ux < uy; }

  int64_t x, y;
  /// Not extended.
  uint64_t ux, uy, width;
  bool isSigned;
};

template <typename Function>
struct Formula {
  StringLiteral op;
  Function *compute;
};
} // namespace

static uint64_t divide(const Integers &o) {
  if (o.y == 0)
    return ~uint64_t{0};
  return !o.isSigned ? o.ux / o.uy : o.y == -1 ? -o.ux : o.x / o.y;
}

static uint64_t getPower(const Integers &o) {
  if (o.isSigned && o.y < 0 && o.x != 1 && o.x != -1)
    return 0;
  uint64_t result = 1;
  for (uint64_t rest = o.uy, square = o.ux; rest; rest /= 2, square *= square)
    result *= rest % 2 ? square : 1;
  return result;
}

#define OF(expression) [](const Integers &o) -> uint64_t { return expression; }
constexpr Formula<uint64_t(const Integers &)> kIntegerFormulas[] = {
    {"abs", OF(o.x < 0 ? -o.ux : o.ux)},
    {"and", OF(o.ux & o.uy)},
    {"count_leading_zeros", OF(o.width - std::bit_width(o.ux))},
    {"divide", divide},
    {"maximum", OF(o.isLess() ? o.uy : o.ux)},
    {"minimum", OF(o.isLess() ? o.ux : o.uy)},
    {"negate", OF(-o.ux)},
    {"not", OF(~o.ux)},
    {"or", OF(o.ux | o.uy)},
    {"popcnt", OF(std::popcount(o.ux))},
    {"power", getPower},
    {"remainder", OF(o.ux - divide(o) * o.uy)},
    {"shift_left", OF(o.uy < o.width ? o.ux << o.uy : 0)},
    {"shift_right_arithmetic",
     OF(llvm::SignExtend64(o.ux, o.width) >> std::min(o.uy, o.width - 1))},
    {"shift_right_logical", OF(o.uy < o.width ? o.ux >> o.uy : 0)},
    {"sign", OF((o.x > 0) - (o.x < 0))},
    {"subtract", OF(o.ux - o.uy)},
    {"xor", OF(o.ux ^ o.uy)},
};
#undef OF

#define OF(expression) [](double x, double y) -> double { return expression; }
constexpr Formula<double(double, double)> kFloatFormulas[] = {
    {"abs", OF(std::abs(x))},
    {"atan2", OF(std::atan2(x, y))},
    {"cbrt", OF(std::cbrt(x))},
    {"ceil", OF(std::ceil(x))},
    {"cosine", OF(std::cos(x))},
    {"divide", OF(x / y)},
    {"exp2", OF(std::exp2(x))},
    {"exponential", OF(std::exp(x))},
    {"exponential_minus_one", OF(std::expm1(x))},
    {"floor", OF(std::floor(x))},
    {"log", OF(std::log(x))},
    {"log2", OF(std::log2(x))},
    {"log_plus_one", OF(std::log1p(x))},
    {"logistic",
     OF(x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)))},
    {"maximum", OF(llvm::maximum(APFloat(x), APFloat(y)).convertToDouble())},
    {"minimum", OF(llvm::minimum(APFloat(x), APFloat(y)).convertToDouble())},
    {"negate", OF(-x)},
    {"power", OF(std::pow(x, y))},
    {"remainder", OF(std::fmod(x, y))},
    {"round_nearest_afz", OF(std::round(x))},
    {"round_nearest_even", OF(std::nearbyint(x))},
    {"rsqrt", OF(1 / std::sqrt(x))},
    {"sign", OF(x > 0   ? 1
                : x < 0 ? -1
                        : x)},
    {"sine", OF(std::sin(x))},
    {"sqrt", OF(std::sqrt(x))},
    {"subtract", OF(x - y)},
    {"tan", OF(std::tan(x))},
    {"tanh", OF(std::tanh(x))},
};
#undef OF

static bool isLess(Complex x, Complex y) {
  return x.real() == y.real() ? x.imag() < y.imag() : x.real() < y.real();
}

#define OF(expression)                                                         \
  [](Complex x, Complex y) -> Complex { return expression; }
constexpr Formula<Complex(Complex, Complex)> kComplexFormulas[] = {
    {"abs", OF(std::abs(x))},
    {"cosine", OF(std::cos(x))},
    {"divide", OF(x / y)},
    {"exponential", OF(std::exp(x))},
    {"log", OF(std::log(x))},
    {"maximum", OF(isLess(x, y) ? y : x)},
    {"minimum", OF(isLess(x, y) ? x : y)},
    {"negate", OF(-x)},
    {"power", OF(std::pow(x, y))},
    {"sine", OF(std::sin(x))},
    {"sqrt", OF(std::sqrt(x))},
    {"subtract", OF(x - y)},
    {"tan", OF(std::tan(x))},
    {"tanh", OF(std::tanh(x))},
};
#undef OF

template <typename Function, size_t N>
static Function *find(const Formula<Function> (&table)[N], StringRef name) {
  for (const Formula<Function> &row : table)
    if (row.op == name)
      return row.compute;
  return nullptr;
}

static Integers getIntegers(Scalar x, Scalar y) {
  return {x.toInteger(),
          y.toInteger(),
          x.bits,
          y.bits,
          uint64_t(getBitWidth(x.type)),
          !isUnsigned(x.type)};
}

static FailureOr<Scalar> apply(StringRef name, Scalar x, Scalar y, Type type) {
  if (x.type.isInteger()) {
    if (auto *compute = find(kIntegerFormulas, name))
      return Scalar::ofInteger(type, compute(getIntegers(x, y)));
  } else if (isFloat(x.type)) {
    if (auto *compute = find(kFloatFormulas, name))
      return Scalar::ofNumber(type, compute(x.toDouble(), y.toDouble()));
  } else if (auto *compute = find(kComplexFormulas, name)) {
    return Scalar::ofNumber(type, compute(x.toComplex(), y.toComplex()));
  }
  return failure();
}

static std::partial_ordering order(CompareOp op, Scalar x, Scalar y) {
  if (x.type.isInteger())
    return isUnsigned(x.type) ? x.bits <=> y.bits
                              : x.toInteger() <=> y.toInteger();
  if (isFloat(x.type) && op.getCompareType() == ComparisonType::TOTALORDER) {
    auto getKey = [](Scalar value) {
      uint64_t sign = uint64_t{1} << (getBitWidth(value.type) - 1);
      bool isNegative =
          value.bits >= sign && !isa<Float8E8M0FNUType>(value.type);
      return isNegative ? -1 - int64_t(value.bits - sign) : int64_t(value.bits);
    };
    return getKey(x) <=> getKey(y);
  }
  Complex lhs = x.toComplex(), rhs = y.toComplex();
  return lhs.real() == rhs.real() ? lhs.imag() <=> rhs.imag()
                                  : lhs.real() <=> rhs.real();
}

static bool compare(CompareOp op, Scalar x, Scalar y) {
  std::partial_ordering sign = order(op, x, y);
  // In the order of ComparisonDirection.
  bool answers[] = {std::is_eq(sign), std::is_neq(sign),  std::is_gteq(sign),
                    std::is_gt(sign), std::is_lteq(sign), std::is_lt(sign)};
  return answers[int(op.getComparisonDirection())];
}

static double reducePrecision(ReducePrecisionOp op, double x) {
  const llvm::fltSemantics &format =
      cast<FloatType>(elementOf(op)).getFloatSemantics();
  if (!std::isfinite(x) || x == 0)
    return x;
  if (op.getMantissaBits() < APFloat::semanticsPrecision(format) - 1) {
    int exponent =
        std::max(std::ilogb(x), APFloat::semanticsMinExponent(format));
    int shift = int(op.getMantissaBits()) - exponent;
    double scaled = std::ldexp(x, shift), rounded = std::nearbyint(scaled);
    // With no mantissa left, a tie goes to the even biased exponent.
    if (op.getMantissaBits() == 0 && std::abs(scaled) == 1.5 && exponent % 2)
      rounded /= 2;
    x = std::ldexp(rounded, -shift);
  }
  int64_t ownBits =
      getBitWidth(elementOf(op)) - int64_t(APFloat::semanticsPrecision(format));
  if (op.getExponentBits() >= ownBits)
    return x;
  int bias = (1 << (op.getExponentBits() - 1)) - 1;
  if (std::abs(x) >= std::ldexp(2.0, bias))
    return std::copysign(HUGE_VAL, x);
  return std::abs(x) < std::ldexp(2.0, -bias) ? std::copysign(0.0, x) : x;
}

FailureOr<Scalar> evaluatePointwise(Operation *op, ArrayRef<Scalar> operands) {
  Type type = elementOf(op->getResult(0));
  Scalar x = operands.front(), y = operands.back();
  if (isa<AddOp>(op))
    return add(x, y);
  if (isa<MulOp>(op))
    return multiply(x, y);
  if (isa<ConvertOp>(op))
    return convert(x, type);
  if (isa<SelectOp>(op))
    return Scalar(x.bits ? operands[1] : y);
  if (isa<RealOp>(op))
    return Scalar{type, x.bits};
  if (isa<ImagOp>(op))
    return Scalar{type, x.imagBits};
  if (isa<ComplexOp>(op))
    return Scalar{type, x.bits, y.bits};
  if (isa<IsFiniteOp>(op))
    return Scalar{type, std::isfinite(x.toDouble())};
  if (auto comparison = dyn_cast<CompareOp>(op))
    return Scalar{type, compare(comparison, x, y)};
  if (auto reduce = dyn_cast<ReducePrecisionOp>(op))
    return Scalar::ofNumber(type, reducePrecision(reduce, x.toDouble()));
  if (isa<FmaOp>(op) && (type.isF32() || type.isF64())) {
    double a = x.toDouble(), b = operands[1].toDouble(), c = y.toDouble();
    return Scalar::ofNumber(type, type.isF32()
                                      ? std::fma(float(a), float(b), float(c))
                                      : std::fma(a, b, c));
  }
  if (isa<ClampOp>(op))
    return apply("minimum", *apply("maximum", operands[1], x, type), y, type);
  return apply(op->getName().stripDialect(), x, y, type);
}

} // namespace hloc::reference
