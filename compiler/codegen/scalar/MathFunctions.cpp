// Each function reduces its argument to a short interval and evaluates a
// polynomial there. The coefficients minimise the largest relative error of the
// function on that interval, and are listed from the constant term up.

#include "compiler/codegen/scalar/MathFunctions.h"
#include "compiler/codegen/scalar/FloatPair.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numbers>

namespace hloc {

using llvm::ArrayRef;
namespace intrinsic = llvm::Intrinsic;

namespace {
struct Constants {
  int mantissaBits, bias;
  /// ln 2, with few enough bits in the first part to multiply exactly.
  double ln2High, ln2Low;
  double halfPi[3];
  /// exp is 0 below the first and infinite above the second.
  double expMin, expMax;
  /// Past this, three parts of pi are too few.
  double trigMax;
  /// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
  std::initializer_list<double> expm1;
  /// (2 atanh(s) - 2s) / s^3 in s^2, for |s| <= 3 - 2 sqrt(2).
  std::initializer_list<double> log;
  /// (sin(r) - r) / r^3 and (cos(r) - 1 + r^2 / 2) / r^4 in r^2, |r| <= pi / 4.
  std::initializer_list<double> sin, cos;
};

const Constants kSingle = {
    23,
    127,
    0x1.62ep-1,
    0x1.0bfbe8p-15,
    {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
    -104,
    89,
    32768,
    {0.49999997, 0.16666543, 0.041667204, 0.008366588, 0.0013882306},
    {0.66666776, 0.39977488, 0.2987324},
    {-0.16666654, 0.008332131, -0.00019510789},
    {0.041666646, -0.001388725, 2.442559e-05}};

const Constants kDouble = {
    52,
    1023,
    0x1.62e42feep-1,
    0x1.a39ef35793c76p-33,
    {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110},
    -746,
    710,
    1e9,
    {0.5, 0.16666666666666677, 0.041666666666666505, 0.0083333333333216,
     0.001388888888896314, 0.00019841269886224666, 2.4801587171363792e-05,
     2.755724408906061e-06, 2.7557403356938263e-07, 2.5109086218413485e-08,
     2.0875197175891662e-09},
    {0.6666666666666735, 0.399999999994107, 0.28571428743334376,
     0.22222198469708196, 0.18183570025363696, 0.15313896739679994,
     0.14797566438828094},
    {-0.16666666666666627, 0.008333333333321277, -0.00019841269828864514,
     2.7557313354396575e-06, -2.5050703823137554e-08, 1.5893572979217322e-10},
    {0.04166666666666658, -0.0013888888888871354, 2.4801587287771154e-05,
     -2.7557313862550823e-07, 2.087565720853232e-09, -1.1356249581668888e-11}};

/// x * scale, rounded to an integer.
struct Rounded {
  Lanes value;
  /// The same in the low bits of an integer.
  Lanes bits;
};
} // namespace

static const Constants &getConstants(Lanes x) {
  return x.getBits() == 32 ? kSingle : kDouble;
}

static Lanes evaluate(Lanes x, ArrayRef<double> coefficients) {
  Lanes sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.timesPlus(x, coefficient);
  return sum;
}

static Rounded roundScaled(Lanes x, double scale) {
  // Sums this large have no fraction bits.
  Lanes anchor = x.like(std::ldexp(1.5, getConstants(x).mantissaBits));
  Lanes sum = x.timesPlus(scale, anchor);
  return {sum - anchor, sum.toBits() - anchor.toBits()};
}

static Lanes getPowerOfTwo(Lanes exponent) {
  const Constants &constants = getConstants(exponent);
  return ((exponent + constants.bias) << constants.mantissaBits).bitsToFloat();
}

static Lanes getSmallExpm1(Lanes r) {
  return (r * r).timesPlus(evaluate(r, getConstants(r).expm1), r);
}

/// exp(x - n ln 2) - 1
static Lanes getReducedExpm1(Lanes x, Lanes n) {
  const Constants &constants = getConstants(x);
  return getSmallExpm1(
      n.timesPlus(-constants.ln2Low, n.timesPlus(-constants.ln2High, x)));
}

/// x * 2^n in one instruction, where the processor has it.
static std::optional<Lanes> tryScale(Lanes x, Lanes n) {
  LlvmBuilder &b = x.getBuilder();
  unsigned lanes = 512 / x.getBits(), width = getWidth(x);
  llvm::Function *function = b.GetInsertBlock()->getParent();
  if (width % lanes != 0 ||
      function->getFnAttribute("target-cpu").getValueAsString() != "x86-64-v4")
    return std::nullopt;
  constexpr int kCurrentRounding = 4;
  llvm::SmallVector<llvm::Value *> pieces;
  for (unsigned first = 0; first < width; first += lanes) {
    auto mask = llvm::createSequentialMask(first, lanes, 0);
    llvm::Value *piece = b.CreateShuffleVector(x, mask);
    pieces.push_back(b.CreateIntrinsic(
        lanes == 16 ? intrinsic::x86_avx512_mask_scalef_ps_512
                    : intrinsic::x86_avx512_mask_scalef_pd_512,
        {piece, b.CreateShuffleVector(n, mask), piece,
         b.getInt(llvm::APInt::getAllOnes(lanes)),
         b.getInt32(kCurrentRounding)}));
  }
  return x.wrap(pieces.size() == 1 ? pieces[0]
                                   : llvm::concatenateVectors(b, pieces));
}

/// (1 + excess) * 2^n
static Lanes scaleUp(Lanes excess, Rounded n) {
  if (std::optional<Lanes> result = tryScale(excess + 1, n.value))
    return *result;
  // In two steps, so that subnormal results and overflow round once.
  Lanes half = n.bits >> 1, first = getPowerOfTwo(half);
  return excess.timesPlus(first, first) * getPowerOfTwo(n.bits - half);
}

Lanes emitExp(Lanes x) {
  const Constants &constants = getConstants(x);
  Lanes bounded = x.unless(x > constants.expMax, constants.expMax);
  Rounded n = roundScaled(bounded, std::numbers::log2e);
  return scaleUp(getReducedExpm1(bounded, n.value), n)
      .unless(x < constants.expMin, 0);
}

Lanes emitExp2(Lanes x) {
  const Constants &constants = getConstants(x);
  int largest = constants.bias + 1;
  Lanes bounded = x.unless(x > largest, largest);
  Rounded n = roundScaled(bounded, 1);
  return scaleUp(getSmallExpm1((bounded - n.value) * std::numbers::ln2), n)
      .unless(x < -largest - constants.mantissaBits, 0);
}

/// Below this, x + x^2 is x.
static Lanes isTiny(Lanes x) {
  return x.abs() < std::ldexp(1.0, -getConstants(x).mantissaBits - 2);
}

Lanes emitExpm1(Lanes x) {
  const Constants &constants = getConstants(x);
  Lanes bounded =
      x.unless(x > constants.expMax, constants.expMax).unless(x < -40, -40);
  Rounded n = roundScaled(bounded, std::numbers::log2e);
  // Half of it, because 2^n may overflow where the result does not.
  Lanes scale = getPowerOfTwo(n.bits - 1);
  Lanes half = getReducedExpm1(bounded, n.value).timesPlus(scale, scale - 0.5);
  return (half + half).unless(isTiny(x), x);
}

Lanes emitTanh(Lanes x) {
  // tanh |x| = e / (e + 2) with e = expm1 |2x|, which is 1 long before 20.
  Lanes magnitude = x.abs();
  magnitude = magnitude.unless(magnitude > 20, 20);
  Lanes twice = magnitude + magnitude;
  Rounded n = roundScaled(twice, std::numbers::log2e);
  Lanes scale = getPowerOfTwo(n.bits);
  Lanes e = getReducedExpm1(twice, n.value).timesPlus(scale, scale - 1);
  return (e / (e + 2)).call(intrinsic::copysign, x);
}

Lanes emitLogistic(Lanes x) {
  Lanes e = emitExp(-x.abs());
  return x.like(1).unless(x < 0, e) / (e + 1);
}

namespace {
/// x = 2^e (1 + f), with 1 + f between the square roots of 1/2 and 2.
struct Logarithm {
  static Logarithm of(Lanes x) {
    const Constants &constants = getConstants(x);
    int mantissaBits = constants.mantissaBits;
    Lanes isSubnormal = x < std::ldexp(1.0, 1 - constants.bias);
    Lanes bits =
        x.unless(isSubnormal, x * std::ldexp(1.0, mantissaBits)).toBits();
    Lanes exponent = (bits - x.like(std::sqrt(0.5)).toBits()) >> mantissaBits;
    Lanes e = x.wrap(
        x.getBuilder().CreateSIToFP(exponent.resize(32, true), x.getType()));
    return {x, e.unless(isSubnormal, e - mantissaBits),
            (bits - (exponent << mantissaBits)).bitsToFloat() - 1};
  }

  /// f - log(1 + f) - small, from log(1 + f) = 2 atanh(s). Leaving f itself out
  /// keeps it unrounded.
  Lanes getShortfall(Lanes small) const {
    Lanes s = f / (f + 2), z = s * s, halfSquare = f * f * 0.5;
    return halfSquare -
           s.timesPlus(
               z.timesPlus(evaluate(z, getConstants(x).log), halfSquare),
               small);
  }

  Lanes withSpecialValues(Lanes result) const {
    return result.unless(~(x < HUGE_VAL), x)
        .unless(x < 0, NAN)
        .unless(x.equals(0), -HUGE_VAL);
  }

  Lanes x, e, f;
};
} // namespace

/// log(x) + correction, where the correction is far smaller.
static Lanes getLog(Lanes x, std::optional<Lanes> correction) {
  const Constants &constants = getConstants(x);
  Logarithm log = Logarithm::of(x);
  Lanes small = correction ? log.e.timesPlus(constants.ln2Low, *correction)
                           : log.e * constants.ln2Low;
  return log.withSpecialValues(
      log.e.timesPlus(constants.ln2High, log.f - log.getShortfall(small)));
}

Lanes emitLog2(Lanes x) {
  using std::numbers::log2e;
  Logarithm log = Logarithm::of(x);
  // The leading 1 of log2(e) is apart, so that f again enters unrounded.
  constexpr double kRest = 0.44269504088896340736;
  Lanes tail = log.f.timesPlus(kRest, log.getShortfall(x.like(0)) * -log2e);
  return log.withSpecialValues(log.e + (log.f + tail));
}

Lanes emitLog(Lanes x) { return getLog(x, std::nullopt); }

Lanes emitLog1p(Lanes x) {
  // What rounding took from the sum is put back to first order.
  Lanes sum = x + 1;
  return getLog(sum, (x - (sum - 1)) / sum).unless(isTiny(x), x);
}

/// `fast`, but with the library's answer in the lanes where x is too large.
static Lanes fixLargeAngles(llvm::StringRef name, Lanes x, Lanes fast) {
  LlvmBuilder &b = x.getBuilder();
  Lanes isLarge = x.abs() > getConstants(x).trigMax;
  llvm::Value *isAnyLarge =
      getWidth(x) == 1 ? isLarge : x.wrap(b.CreateOrReduce(isLarge));
  llvm::BasicBlock *start = b.GetInsertBlock();
  auto *slow = llvm::BasicBlock::Create(b.getContext(), "", start->getParent());
  auto *done = llvm::BasicBlock::Create(b.getContext(), "", start->getParent());
  b.CreateCondBr(isAnyLarge, slow, done,
                 llvm::MDBuilder(b.getContext()).createUnlikelyBranchWeights());
  b.SetInsertPoint(slow);
  Lanes exact = fast.unless(isLarge, callMathLibrary(name, x));
  b.CreateBr(done);
  b.SetInsertPoint(done);
  llvm::PHINode *result = b.CreatePHI(x.getType(), 2);
  result->addIncoming(fast, start);
  result->addIncoming(exact, slow);
  return x.wrap(result);
}

namespace {
/// The sine and cosine of r, where |x| = r + quadrant * pi / 2.
struct Angle {
  Lanes sin, cos, quadrant;

  /// sin(|x| + quarterTurns * pi / 2)
  Lanes getSin(int quarterTurns) const {
    Lanes turned = quadrant + quarterTurns;
    Lanes value = sin.unless((turned & 1).differs(0), cos);
    return (value.toBits() ^ ((turned & 2) << (value.getBits() - 2)))
        .bitsToFloat();
  }
};
} // namespace

static Angle reduceAngle(Lanes x) {
  const Constants &constants = getConstants(x);
  Lanes r = x.abs();
  Rounded n = roundScaled(r, 2 / std::numbers::pi);
  // The cancellation needs real FMAs, even where they are slow.
  for (double part : constants.halfPi)
    r = n.value.call(intrinsic::fma, -part, r);
  Lanes z = r * r;
  return {(r * z).timesPlus(evaluate(z, constants.sin), r),
          z.timesPlus(z.timesPlus(evaluate(z, constants.cos), -0.5), 1),
          n.bits};
}

/// f(x), given f(|x|) of an odd function.
static Lanes restoreSign(Lanes value, Lanes x) {
  Lanes sign = x.toBits() & llvm::APInt::getSignMask(x.getBits());
  return (value.toBits() ^ sign).bitsToFloat();
}

Lanes emitSin(Lanes x) {
  return fixLargeAngles("sin", x, restoreSign(reduceAngle(x).getSin(0), x));
}

Lanes emitCos(Lanes x) {
  return fixLargeAngles("cos", x, reduceAngle(x).getSin(1));
}

Lanes emitTan(Lanes x) {
  Angle angle = reduceAngle(x);
  return fixLargeAngles("tan", x,
                        restoreSign(angle.getSin(0) / angle.getSin(1), x));
}

/// log2(2^e (1 + f)) to 35 bits, from the series of 2 atanh(s) / ln 2.
static FloatPair getLog2InPairs(const Logarithm &log) {
  constexpr double kScale = 2 * std::numbers::log2e;
  FloatPair s = FloatPair::sum(log.f.like(2), log.f).divide(log.f), z = s * s;
  FloatPair third = FloatPair::like(log.f, kScale / 3);
  Lanes rest = evaluate(
      z.high, {kScale / 5, kScale / 7, kScale / 9, kScale / 11, kScale / 13});
  FloatPair series =
      FloatPair::like(log.f, kScale)
          .plusSmaller(z * FloatPair::sum(third.high,
                                          z.high.timesPlus(rest, third.low)));
  FloatPair fraction = s * series, whole = FloatPair::sum(log.e, fraction.high);
  return {whole.high, whole.low + fraction.low};
}

/// x^y for x >= 0, with no f64, of which most GPUs have very little.
static Lanes getPowerInPairs(Lanes x, Lanes y) {
  Logarithm log = Logarithm::of(x);
  FloatPair log2 = getLog2InPairs(log), exponent = log2 * y;
  Rounded n = roundScaled(exponent.high, 1);
  FloatPair r = FloatPair::sum(exponent.high - n.value, exponent.low) *
                FloatPair::like(x, std::numbers::ln2);
  FloatPair linear = FloatPair::sum(x.like(1), r.high);
  Lanes tail = (r.high * r.high)
                   .timesPlus(evaluate(r.high, kSingle.expm1),
                              r.low.timesPlus(linear.high, linear.low));
  Lanes half = n.bits >> 1;
  Lanes power =
      (linear.high + tail) * getPowerOfTwo(half) * getPowerOfTwo(n.bits - half);
  Lanes rough = y * log.withSpecialValues(log2.high);
  return power.unless(rough > 129, HUGE_VAL)
      .unless(rough < -151, 0)
      .unless(rough.isNan(), rough);
}

/// f64 has the spare bits that exp(y log x) needs.
static Lanes getPowerInDouble(Lanes x, Lanes y) {
  llvm::Type *wide = x.getBuilder().getDoubleTy();
  return emitExp(y.castFloat(wide) * emitLog(x.castFloat(wide)))
      .castFloat(x.getBuilder().getFloatTy());
}

Lanes emitPow(Lanes base, Lanes exponent) {
  if (base.getBits() == 64)
    return callMathLibrary("pow", {base, exponent});
  Lanes magnitude = base.isOnGpu() ? getPowerInPairs(base.abs(), exponent)
                                   : getPowerInDouble(base.abs(), exponent);
  auto isWhole = [](Lanes x) { return x.call(intrinsic::trunc).equals(x); };
  Lanes isOdd = isWhole(exponent) & ~isWhole(exponent * 0.5);
  Lanes isOne = exponent.equals(0) | base.equals(1) |
                (base.equals(-1) & exponent.abs().equals(HUGE_VAL));
  return magnitude.unless(isOdd, magnitude.call(intrinsic::copysign, base))
      .unless((base < 0) & (base > -HUGE_VAL) & ~isWhole(exponent), NAN)
      .unless(isOne, 1);
}

Lanes callMathLibrary(llvm::StringRef name, ArrayRef<Lanes> arguments) {
  Lanes first = arguments[0];
  LlvmBuilder &b = first.getBuilder();
  llvm::Function *caller = b.GetInsertBlock()->getParent();
  llvm::Module &module = *caller->getParent();
  std::string symbol =
      llvm::formatv("{0}{1}{2}", first.isOnGpu() ? "__nv_" : "", name,
                    first.getBits() == 32 ? "f" : "");
  auto getSignature = [&](llvm::Type *type) {
    return llvm::FunctionType::get(
        type, llvm::SmallVector<llvm::Type *>(arguments.size(), type), false);
  };
  llvm::FunctionCallee scalar = module.getOrInsertFunction(
      symbol, getSignature(first.getType()->getScalarType()));

  // One function for all the lanes keeps the callers small. It passes vectors
  // in the caller's registers, so each processor has its own.
  llvm::Attribute processor = caller->getFnAttribute("target-cpu");
  std::string wrapperName = llvm::formatv(
      "{0}_x{1}{2}", symbol, getWidth(first), processor.getValueAsString());
  llvm::Function *wrapper = module.getFunction(wrapperName);
  if (!wrapper) {
    wrapper = llvm::Function::Create(getSignature(first.getType()),
                                     llvm::Function::InternalLinkage,
                                     wrapperName, module);
    wrapper->addFnAttr(llvm::Attribute::NoInline);
    wrapper->setDoesNotAccessMemory();
    wrapper->setDoesNotThrow();
    wrapper->setWillReturn();
    if (processor.isValid())
      wrapper->addFnAttr(processor);
    LlvmBuilder inner(llvm::BasicBlock::Create(b.getContext(), "", wrapper));
    inner.CreateRet(buildLanes(inner, getWidth(first), [&](unsigned lane) {
      llvm::SmallVector<llvm::Value *> scalars;
      for (llvm::Argument &argument : wrapper->args())
        scalars.push_back(getLane(inner, &argument, lane));
      return inner.CreateCall(scalar, scalars);
    }));
  }
  return first.wrap(
      b.CreateCall(wrapper, llvm::to_vector_of<llvm::Value *>(arguments)));
}

} // namespace hloc
