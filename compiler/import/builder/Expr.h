// A tensor with operators, so that expansions read as formulas. Each operator
// builds a pointwise op, and a number stands for a splat of the other side's
// type.

#ifndef HLOC_COMPILER_IMPORT_BUILDER_EXPR_H
#define HLOC_COMPILER_IMPORT_BUILDER_EXPR_H

#include "ir/base/ElementTypes.h"
#include "ir/builder/HloBuilder.h"
#include "ir/stablehlo/Constants.h"

namespace hloc {

/// terms[0] + terms[1] * (x - center) + ...
struct Polynomial {
  double center;
  ArrayRef<double> terms;
};

class Expr {
public:
  Expr(HloBuilder &builder, Value value) : b(&builder), value(value) {}
  operator Value() const { return value; }

  HloBuilder &getBuilder() const { return *b; }
  Type getElement() const { return elementOf(value); }
  unsigned getBits() const { return getBitWidth(getElement()); }

  Expr wrap(Value other) const { return {*b, other}; }
  Expr like(Expr other) const { return other; }
  Expr like(double constant) const {
    return wrap(b->splatLike(value, constant));
  }
  template <std::integral Integer>
  Expr like(Integer constant) const {
    if (!getElement().isInteger())
      return like(double(constant));
    return wrap(b->constant(
        createIntegerSplat(typeOf(value), APInt(64, uint64_t(constant)))));
  }

  template <typename Op, typename... Others>
  Expr apply(Others... others) const {
    return wrap(b->apply<Op>({value, like(others).value...}));
  }

#define HLOC_EXPR_OPERATOR(name, Op)                                           \
  template <typename Other>                                                    \
  Expr name(Other other) const {                                               \
    return apply<Op>(other);                                                   \
  }
  HLOC_EXPR_OPERATOR(operator+, AddOp)
  HLOC_EXPR_OPERATOR(operator-, SubOp)
  HLOC_EXPR_OPERATOR(operator*, MulOp)
  HLOC_EXPR_OPERATOR(operator/, DivOp)
  HLOC_EXPR_OPERATOR(operator&, AndOp)
  HLOC_EXPR_OPERATOR(operator|, OrOp)
  HLOC_EXPR_OPERATOR(operator^, XorOp)
  HLOC_EXPR_OPERATOR(operator<<, ShiftLeftOp)
  HLOC_EXPR_OPERATOR(shiftInZeros, ShiftRightLogicalOp)
  HLOC_EXPR_OPERATOR(shiftInSign, ShiftRightArithmeticOp)
  HLOC_EXPR_OPERATOR(max, MaxOp)
  HLOC_EXPR_OPERATOR(min, MinOp)
#undef HLOC_EXPR_OPERATOR

#define HLOC_EXPR_COMPARISON(name, direction)                                  \
  template <typename Other>                                                    \
  Expr name(Other other) const {                                               \
    return wrap(                                                               \
        b->compare(ComparisonDirection::direction, value, like(other)));       \
  }
  HLOC_EXPR_COMPARISON(operator<, LT)
  HLOC_EXPR_COMPARISON(operator<=, LE)
  HLOC_EXPR_COMPARISON(operator>, GT)
  HLOC_EXPR_COMPARISON(operator>=, GE)
  HLOC_EXPR_COMPARISON(equals, EQ)
  HLOC_EXPR_COMPARISON(differs, NE)
#undef HLOC_EXPR_COMPARISON

  Expr operator-() const { return apply<NegOp>(); }
  Expr operator~() const { return apply<NotOp>(); }

  /// `replacement` where `condition` holds.
  template <typename Other>
  Expr unless(Expr condition, Other replacement) const {
    return wrap(b->select(condition, like(replacement), value));
  }

  Expr abs() const { return apply<AbsOp>(); }
  Expr sqrt() const { return apply<SqrtOp>(); }
  Expr exp() const { return apply<ExpOp>(); }
  Expr log() const { return apply<LogOp>(); }
  Expr log1p() const { return apply<Log1pOp>(); }
  Expr sin() const { return apply<SinOp>(); }
  Expr cos() const { return apply<CosOp>(); }
  Expr round() const { return apply<RoundEvenOp>(); }
  Expr isNan() const { return differs(*this); }
  Expr isInfinite() const { return abs().equals(HUGE_VAL); }
  Expr isFinite() const { return abs() < HUGE_VAL; }
  Expr isWhole() const { return round().equals(*this); }

  Expr convert(Type element) const { return wrap(b->convert(value, element)); }
  /// To a type of the same width.
  Expr bitcast(Type element) const {
    if (element == getElement())
      return *this;
    return wrap(
        b->create<BitcastConvertOp>(typeOf(value).clone(element), value));
  }
  Expr toUnsigned(unsigned bits) const {
    return convert(getUnsignedType(b->builder, bits));
  }
  Expr toBits() const {
    return bitcast(getUnsignedType(b->builder, getBits()));
  }
  /// A scalar in every element of `shape`.
  Expr spread(ArrayRef<int64_t> shape) const {
    return wrap(b->broadcast(value, shape, {}));
  }

  /// The rest are for f32 and f64.
  Expr withSignOf(Expr other) const {
    uint64_t sign = uint64_t{1} << (getBits() - 1);
    return ((toBits() & ~sign) | (other.toBits() & sign)).bitcast(getElement());
  }
  /// The leading half of the significand. Products of such halves are exact.
  Expr getLeadingHalf() const {
    return (toBits() & (~uint64_t{0} << (getBits() == 32 ? 12 : 27)))
        .bitcast(getElement());
  }
  /// 2^(fraction * E), where 2^E is the first power of two to overflow.
  double getRangePower(double fraction) const {
    return std::ldexp(1.0, int(fraction * (getBits() == 32 ? 128 : 1024)));
  }
  Expr evaluate(Polynomial polynomial) const {
    Expr x = polynomial.center == 0 ? *this : *this - polynomial.center;
    Expr sum = like(polynomial.terms.back());
    for (double term : llvm::reverse(polynomial.terms.drop_back()))
      sum = sum * x + term;
    return sum;
  }

  static Type getUnsignedType(Builder &builder, unsigned bits) {
    return bits == 1 ? builder.getI1Type()
                     : builder.getIntegerType(bits, /*isSigned=*/false);
  }

private:
  HloBuilder *b;
  Value value;
};

/// A complex tensor as its two parts.
struct Parts {
  static Parts of(HloBuilder &b, Value value) {
    return {{b, b.real(value)}, {b, b.imag(value)}};
  }
  Value join() const { return x.getBuilder().complex(x, y); }

  Parts operator+(Parts other) const { return {x + other.x, y + other.y}; }
  Parts operator-(Parts other) const { return {x - other.x, y - other.y}; }
  Parts operator*(Parts other) const {
    return {x * other.x - y * other.y, x * other.y + y * other.x};
  }
  Parts operator*(double factor) const { return {x * factor, y * factor}; }
  Parts conjugate() const { return {x, -y}; }
  Parts timesI() const { return {-y, x}; }
  Parts overI() const { return {y, -x}; }
  Parts unless(Expr condition, Parts other) const {
    return {x.unless(condition, other.x), y.unless(condition, other.y)};
  }
  /// Applies `transform`, from Value to Value, to each part.
  template <typename Transform>
  Parts map(Transform transform) const {
    return {x.wrap(transform(x)), y.wrap(transform(y))};
  }

  Expr x, y;
};

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_BUILDER_EXPR_H
