// Ops that say how exact their results must be.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Expansion.h"
#include "compiler/import/refusals/Refusals.h"

#include "llvm/Support/FormatVariadic.h"

namespace hloc {

/// A product of narrow floats is exact in f64. A sum that is rounded to odd
/// there can be rounded again without harm.
Replacement expandFma(HloBuilder &b, FmaOp op) {
  if (!isNarrowFloat(elementOf(op)))
    return {};
  Type f64 = b.builder.getF64Type();
  auto widen = [&](Value value) { return Expr(b, value).convert(f64); };
  Expr product = widen(op.getA()) * widen(op.getB()), c = widen(op.getC());
  Expr sum = product + c, fromC = sum - product;
  Expr lost = (product - (sum - fromC)) + (c - fromC);
  Expr bits = sum.toBits();
  Expr odd = bits.unless((lost < 0).differs(sum < 0), bits - 1) | 1;
  return {sum.unless(lost.abs() > 0, odd.bitcast(f64)).convert(elementOf(op))};
}

namespace {
/// In ulp, as docs/numerics.md has them.
struct ErrorBound {
  StringLiteral op;
  double ofReal, ofComplex;
  /// The greatest real result, which lets an absolute tolerance count.
  double greatest = HUGE_VAL;
};
} // namespace

constexpr ErrorBound kBounds[] = {{"cbrt", 4, 5},
                                  {"cosine", 2, 4, 1},
                                  {"exp2", 1.5, HUGE_VAL},
                                  {"exponential", 1.5, 3},
                                  {"exponential_minus_one", 2, 4},
                                  {"log", 1, 3, 745},
                                  {"log2", 2, 5, 1074},
                                  {"log_plus_one", 1.5, 3, 710},
                                  {"logistic", 3, HUGE_VAL, 1},
                                  {"rsqrt", 1.5, 4},
                                  {"sine", 2, 4, 1},
                                  {"sqrt", 0.5, 2},
                                  {"tan", 4, 6},
                                  {"tanh", 3, 6, 1}};

/// Of an f64 result, real or complex, that is rounded to a narrower type.
constexpr double kErrorOfRounding = 0.75;

static double getNumber(DictionaryAttr fields, StringRef name) {
  if (auto whole = fields.getAs<IntegerAttr>(name))
    return whole.getValue().signedRoundToDouble();
  auto real = fields.getAs<FloatAttr>(name);
  return real ? real.getValueAsDouble() : 0;
}

static void computeInF64(Operation *op) {
  OpBuilder builder(op);
  HloBuilder b(builder, op->getLoc());
  Type element = elementOf(op->getResult(0)), wide = builder.getF64Type();
  op->setOperand(0,
                 b.convert(op->getOperand(0),
                           isComplex(element) ? ComplexType::get(wide) : wide));
  Value result = op->getResult(0);
  result.setType(op->getOperand(0).getType());
  builder.setInsertionPointAfter(op);
  Value narrow = b.convert(result, element);
  result.replaceAllUsesExcept(narrow, narrow.getDefiningOp());
}

/// A problem, if it cannot be met.
static std::string meet(Operation *op, DictionaryAttr accuracy,
                        const ErrorBound &bound) {
  auto named = accuracy.getAs<StringAttr>("mode");
  StringRef mode = named ? named.getValue() : "DEFAULT";
  Type element = elementOf(op->getResult(0));
  auto part = cast<FloatType>(getPartType(element));
  if (mode == "DEFAULT" || (mode == "HIGHEST" && part.isF64()))
    return "";
  if (mode == "TOLERANCE") {
    double epsilon = std::ldexp(2.0, -int(part.getFPMantissaWidth()));
    double greatest = isComplex(element) ? HUGE_VAL : bound.greatest;
    double allowed = std::max(
        {getNumber(accuracy, "ulps"), getNumber(accuracy, "rtol") / epsilon,
         getNumber(accuracy, "atol") / greatest / epsilon});
    double usual = isComplex(element) ? bound.ofComplex : bound.ofReal;
    double best = part.isF64() ? usual : std::min(usual, kErrorOfRounding);
    if (allowed >= usual)
      return "";
    if (allowed < best)
      return llvm::formatv(
          "hloc cannot promise the result_accuracy of this '{0}' of {1}; {2}",
          op->getName(), element,
          std::isinf(best)
              ? "leave it out"
              : llvm::formatv("allow ulps = {0}", int(std::ceil(best))).str());
  } else if (mode != "HIGHEST") {
    return llvm::formatv("the result_accuracy mode '{0}' is not supported",
                         mode);
  }
  computeInF64(op);
  return "";
}

LogicalResult meetAccuracies(Operation *root) {
  ProblemList problems;
  root->walk([&](Operation *op) {
    auto accuracy = op->getAttrOfType<DictionaryAttr>("result_accuracy");
    if (!accuracy || !op->isRegistered() || !findTypeProblem(op).empty())
      return;
    op->removeAttr("result_accuracy");
    for (const ErrorBound &bound : kBounds)
      if (bound.op == op->getName().stripDialect())
        problems.add(meet(op, accuracy, bound), op->getLoc());
  });
  return problems.report();
}

} // namespace hloc
