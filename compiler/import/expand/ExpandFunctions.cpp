// Expands CHLO's elementwise functions, and the complex forms of StableHLO's,
// into the pointwise ops that have code.
//
//   %r = chlo.atan %x
// becomes
//   %r = stablehlo.atan2 %x, %one
//
// Narrow floats are computed in f32 and rounded once. Runs after every other
// expansion, because they may use these functions.

#include "compiler/import/expand/Expansion.h"
#include "compiler/import/expand/Functions.h"
#include "compiler/import/passes/ImportPasses.h"

#include <numbers>

namespace hloc {
#define GEN_PASS_DEF_EXPANDFUNCTIONSPASS
#include "compiler/ImportPasses.h.inc"

namespace {
/// The narrowest float that a formula is computed in.
enum Working : uint8_t { AnyWidth = 0, InF32 = 32, InF64 = 64 };

struct Function {
  StringLiteral op;
  /// Null if there are no such operands, or if they need no expansion. `y` and
  /// `w` repeat the first operand of a unary op.
  Value (*ofReal)(Expr x, Expr y);
  Value (*ofComplex)(Parts z, Parts w);
  Working working = InF32;
};
} // namespace

static Value toValue(Expr value) { return value; }
static Value toValue(Parts value) { return value.join(); }

/// Complex numbers are ordered by real part, then by imaginary part.
static Parts getExtreme(ComparisonDirection direction, Parts z, Parts w) {
  Expr isFirst =
      z.x.wrap(z.x.getBuilder().compare(direction, z.join(), w.join()));
  return w.unless(isFirst | z.x.isNan() | z.y.isNan(), z);
}

#define REAL(formula) [](Expr x, Expr y) { return toValue(formula); }
#define COMPLEX(formula) [](Parts z, Parts w) { return toValue(formula); }
namespace f = formula;

constexpr Function kFunctions[] = {
    {"chlo.acos", REAL(f::acos(x)), COMPLEX(f::acos(z))},
    {"chlo.acosh", REAL(f::acosh(x)), COMPLEX(f::acosh(z))},
    {"chlo.asin", REAL(f::asin(x)), COMPLEX(f::asin(z))},
    {"chlo.asinh", REAL(f::asinh(x)), COMPLEX(f::asin(z.timesI()).overI())},
    {"chlo.atan", REAL(f::atan(x)), COMPLEX(f::atanh(z.timesI()).overI())},
    {"chlo.atanh", REAL(f::atanh(x)), COMPLEX(f::atanh(z))},
    {"chlo.bessel_i1e", REAL(f::besselI1e(x)), nullptr},
    {"chlo.conj", REAL(x), COMPLEX(z.conjugate()), AnyWidth},
    {"chlo.cosh", REAL(f::cosh(x)), COMPLEX(f::cosh(z))},
    {"chlo.digamma", REAL(f::digamma(x)), nullptr, InF64},
    {"chlo.erf", REAL(f::erf(x)), nullptr},
    {"chlo.erf_inv", REAL(f::erfInv(x)), nullptr},
    {"chlo.erfc", REAL(f::erfc(x)), nullptr},
    {"chlo.is_inf", REAL(x.isInfinite()), nullptr},
    {"chlo.is_neg_inf", REAL(x.equals(-HUGE_VAL)), nullptr},
    {"chlo.is_pos_inf", REAL(x.equals(HUGE_VAL)), nullptr},
    {"chlo.lgamma", REAL(f::lgamma(x)), nullptr, InF64},
    {"chlo.mulhi", REAL(f::multiplyHigh(x, y)), nullptr},
    {"chlo.next_after", REAL(f::nextAfter(x, y)), nullptr, AnyWidth},
    {"chlo.polygamma", REAL(f::polygamma(x, y)), nullptr, InF64},
    {"chlo.sinh", REAL(f::sinh(x)), COMPLEX(f::sinh(z))},
    {"chlo.square", REAL(x * x), COMPLEX(f::square(z)), AnyWidth},
    {"chlo.tan", REAL(x.apply<TanOp>()), COMPLEX(f::tanh(z.timesI()).overI())},
    {"chlo.zeta", REAL(f::zeta(x, y)), nullptr, InF64},
    {"stablehlo.abs", nullptr, COMPLEX(f::abs(z))},
    {"stablehlo.atan2", nullptr, COMPLEX(f::atan2(z, w)), InF64},
    {"stablehlo.cbrt", nullptr, COMPLEX(f::cbrt(z))},
    {"stablehlo.cosine", nullptr, COMPLEX(f::cosh(z.timesI()))},
    {"stablehlo.exp2", nullptr, COMPLEX(f::exp(z * std::numbers::ln2)), InF64},
    {"stablehlo.exponential", nullptr, COMPLEX(f::exp(z))},
    {"stablehlo.exponential_minus_one", nullptr, COMPLEX(f::expm1(z))},
    {"stablehlo.log", nullptr, COMPLEX(f::log(z))},
    {"stablehlo.log2", nullptr, COMPLEX(f::log(z) * std::numbers::log2e)},
    {"stablehlo.log_plus_one", nullptr, COMPLEX(f::log1p(z))},
    {"stablehlo.logistic", nullptr, COMPLEX(f::logistic(z)), InF64},
    {"stablehlo.maximum", nullptr,
     COMPLEX(getExtreme(ComparisonDirection::GE, z, w))},
    {"stablehlo.minimum", nullptr,
     COMPLEX(getExtreme(ComparisonDirection::LE, z, w))},
    {"stablehlo.power", nullptr, COMPLEX(f::power(z, w)), InF64},
    {"stablehlo.rsqrt", nullptr, COMPLEX(f::rsqrt(z))},
    {"stablehlo.sign", nullptr, COMPLEX(f::sign(z))},
    {"stablehlo.sine", nullptr, COMPLEX(f::sinh(z.timesI()).overI())},
    {"stablehlo.sqrt", nullptr, COMPLEX(f::sqrt(z))},
    {"stablehlo.tan", nullptr, COMPLEX(f::tanh(z.timesI()).overI())},
    {"stablehlo.tanh", nullptr, COMPLEX(f::tanh(z))},
};
#undef COMPLEX
#undef REAL

static const Function *findFunction(StringRef opName) {
  const Function *row = llvm::find_if(
      kFunctions, [&](const Function &row) { return row.op == opName; });
  return row == std::end(kFunctions) ? nullptr : row;
}

bool isExpandedFunction(StringRef opName) { return findFunction(opName); }

static FailureOr<Replacement> expandFunction(HloBuilder &b, Operation *op) {
  const Function &function = *findFunction(op->getName().getStringRef());
  Type element = elementOf(op->getOperand(0)), part = getPartType(element);
  if (isa<chlo::NextAfterOp>(op) && getBitWidth(element) == 6)
    return Replacement();
  if (isFloat(part) && getBitWidth(part) < function.working)
    part = function.working == InF32 ? Type(b.builder.getF32Type())
                                     : b.builder.getF64Type();
  auto widen = [&](Value value) { return b.convert(value, part); };
  Value first = op->getOperands().front(), last = op->getOperands().back();
  Value result = isComplex(element)
                     ? function.ofComplex(Parts::of(b, first).map(widen),
                                          Parts::of(b, last).map(widen))
                     : function.ofReal({b, widen(first)}, {b, widen(last)});
  return Replacement{b.convert(result, elementOf(op->getResult(0)))};
}

namespace {
struct ExpandFunctions : impl::ExpandFunctionsPassBase<ExpandFunctions> {
  void runOnOperation() override {
    if (failed(meetAccuracies(getOperation())) ||
        failed(expandEach(getOperation(), [](Operation *op) -> Expand {
          const Function *row = findFunction(op->getName().getStringRef());
          return row && (row->ofReal || isComplex(elementOf(op->getOperand(0))))
                     ? expandFunction
                     : nullptr;
        })))
      signalPassFailure();
  }
};
} // namespace
} // namespace hloc
