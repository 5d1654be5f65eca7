// Turns attention in f16 or bf16 into one call of cuDNN, where it has a plan:
//
//   softmax(where(causal, scale * dot(%q, %k) + %bias, -inf)) dot %v
//
// Runs after attention is raised.

#include "ir/base/Dims.h"
#include "ir/hloc/ProductOps.h"
#include "ir/target/DeviceModel.h"
#include "passes/attention/Sites.h"
#include "passes/common/Passes.h"
#include "passes/libraries/Calls.h"

namespace hloc {
#define GEN_PASS_DEF_CALLATTENTIONPASS
#include "passes/Passes.h.inc"

constexpr StringLiteral kLibrary = "cuDNN's attention";

/// cuDNN's limits on the features of a head, on every GPU from sm_80 on.
constexpr int64_t kFeatureUnit = 8, kMaxFeatures = 128;

/// cuDNN mishandles a row of scores near the lowest f32. This masks as well,
/// and swallows any score that is added to it.
constexpr double kLowestBias = -0x1p41;

/// Whether its exponential is 0 beside that of any real score.
static bool isMaskValue(FloatAttr value) {
  return value.getValueAsDouble() <= (value.getType().isF16() ? -32768 : -1e9);
}

/// From here down, neighbouring values are 32 apart: rounding swallows a score.
static double getSwallowingBias(Type type) {
  return -std::ldexp(16, int(llvm::APFloat::semanticsPrecision(
                             cast<FloatType>(type).getFloatSemantics())));
}

/// In a row whose largest bias swallows the scores, the keys that have it
/// share the weight equally. That must outlast the raising.
static Value raiseToLowestBias(HloBuilder &b, Value added, double swallowing) {
  auto compare = [&](ComparisonDirection direction, Value value, double limit) {
    return b.compare(direction, value, b.splatLike(value, limit));
  };
  Value largest =
      b.broadcast(b.reduce(MaxOp::getOperationName(), added,
                           b.splat({}, elementOf(added), -HUGE_VAL), 3),
                  shapeOf(added), {0, 1, 2});
  Value lowest = b.splatLike(added, kLowestBias);
  Value tied = b.select(b.compare(ComparisonDirection::EQ, added, largest),
                        lowest, b.splatLike(added, 2 * kLowestBias));
  Value raised = b.select(compare(ComparisonDirection::LE, largest, swallowing),
                          tied, b.apply<MaxOp>({added, lowest}));
  return b.select(compare(ComparisonDirection::EQ, added, -HUGE_VAL), added,
                  raised);
}

namespace {
/// scale * product + bias, where the bias is the op's one extra.
struct LinearScore {
  static std::optional<LinearScore> match(AttentionOp op) {
    IndexContext context;
    auto peelOperand = [&](Operation *user, unsigned number) {
      return peel(context, {user->getOperand(number)}).value;
    };
    Block &body = op.getScore().front();
    Value score = peelOperand(&body.back(), 0);
    LinearScore linear;
    if (auto add = score.getDefiningOp<AddOp>())
      for (unsigned side : {0, 1})
        if (op.getExtras().size() == 1 &&
            peelOperand(add, side) == body.getArgument(1)) {
          linear.bias = op.getExtras()[0];
          score = peelOperand(add, 1 - side);
        }
    if (Operation *scaling = score.getDefiningOp();
        isa_and_present<MulOp, DivOp>(scaling)) {
      bool isFactorFirst =
          isa<MulOp>(scaling) && getNumber(peelOperand(scaling, 0));
      double factor =
          getNumber(peelOperand(scaling, !isFactorFirst)).value_or(0);
      linear.scale = float(isa<DivOp>(scaling) ? 1 / factor : factor);
      score = peelOperand(scaling, isFactorFirst);
    }
    bool isLinear = score == body.getArgument(0) && linear.scale > 0 &&
                    std::isnormal(linear.scale) &&
                    (!op.getHidden() || isMaskValue(op.getHiddenAttr()));
    return isLinear ? std::optional(linear) : std::nullopt;
  }

  float scale = 1;
  Value bias;
};
} // namespace

/// Each query head by itself.
static Value mergeGroups(HloBuilder &b, Value value) {
  ArrayRef<int64_t> shape = shapeOf(value);
  return b.reshape(value, {shape[0], shape[1] * shape[2], shape[3], shape[4]});
}

static StridedView getView(Value value) {
  ArrayRef<int64_t> shape = shapeOf(value);
  Shape dense = {product(shape.drop_front(1)), product(shape.drop_front(2)),
                 shape[3], 1};
  std::optional<StridedView> view = findStridedView(value);
  if (!view || !view->strides.hasAlignedLines(value))
    return {value, {0, dense}};
  for (auto [step, size, usual] :
       llvm::zip(view->strides.steps, shape, dense)) {
    if (step == 0 && size > 1)
      return {value, {0, dense}};
    step = step ? step : usual;
  }
  return *view;
}

/// In f32, and of size 1 along what it does not depend on.
static Value getBias(HloBuilder &b, Value given) {
  Value bias = dropRepeats(b, mergeGroups(b, given));
  double swallowing = getSwallowingBias(elementOf(bias));
  bias = b.convert(bias, b.builder.getF32Type());
  return raiseToLowestBias(b, bias, swallowing);
}

static Value callCudnn(HloBuilder &b, AttentionOp op, LinearScore score) {
  SmallVector<Value> inputs;
  auto addInput = [&](Value value) -> hloc_abi_heads_layout {
    auto [source, strides] = getView(value);
    inputs.push_back(source);
    return {strides.offset, strides.steps[0], strides.steps[1],
            strides.steps[2]};
  };
  ArrayRef<int64_t> q = shapeOf(op.getQueries()), v = shapeOf(op.getValues());
  hloc_abi_attention parameters = {
      .type = getTypeParameter(op.getKeys()),
      .batch = q[0],
      .heads = q[1] * q[2],
      .key_heads = q[1],
      .queries = q[3],
      .keys = v[2],
      .depth = q[4],
      .features = v[3],
      .is_causal = op.getHidden().has_value(),
      .scale_bits = llvm::bit_cast<uint32_t>(score.scale),
      .q = addInput(mergeGroups(b, op.getQueries())),
      .k = addInput(op.getKeys()),
      .v = addInput(op.getValues())};
  if (score.bias) {
    Value added = inputs.emplace_back(getBias(b, score.bias));
    parameters.bias_type = getTypeParameter(added);
    parameters.bias_batch = shapeOf(added)[0];
    parameters.bias_heads = shapeOf(added)[1];
    parameters.bias_queries = shapeOf(added)[2];
  }
  return callLibrary(b, Routine::Attention, inputs,
                     {op.getType(0), getScratchType(b)}, parameters)
      .getResult(0);
}

namespace {
struct CallAttention : impl::CallAttentionPassBase<CallAttention> {
  using Base::Base;

  bool shouldCall(AttentionOp op) {
    Type element = elementOf(op.getKeys());
    ArrayRef<int64_t> q = shapeOf(op.getQueries());
    if (!isNarrowFloat(element) || elementOf(op.getResult(0)) != element)
      return decline(op, kLibrary, "it takes only f16 and bf16");
    if (op->hasAttr(kSummedLimitsAttr) ||
        (!always && worksAtBounds(op, kLibrary)))
      return false;
    std::optional<LinearScore> score = LinearScore::match(op);
    if (!score)
      return decline(op, kLibrary,
                     "the scores are not a scaled product with at most a bias "
                     "and a causal mask");
    // A row that is all padding then attends to the later keys too, and a bias
    // in the mask's place would let their NaNs through.
    if (score->bias && op.getHidden() &&
        !op.getHidden()->getValue().isInfinity())
      return decline(op, kLibrary,
                     "beside a bias, its causal mask must be of -inf");
    for (int64_t features : {q[4], shapeOf(op.getValues())[3]})
      if (features % kFeatureUnit != 0 || features > kMaxFeatures)
        return decline(op, kLibrary,
                       "a head has up to 128 features, in multiples of 8");
    if (std::max(q[0], q[1] * q[2]) > kMaxGridBatch)
      return decline(op, kLibrary, "the batch or the heads are too many");
    return always || q[2] * q[3] > kMinTiledSide ||
           decline(
               op, kLibrary,
               "for so few queries, our kernel splits the keys over blocks");
  }

  void runOnOperation() override {
    replaceEach<AttentionOp>(
        getOperation(), [&](HloBuilder &b, AttentionOp op) -> Replacement {
          if (!getDeviceModel(op).hasLibraries || !shouldCall(op))
            return {};
          return {callCudnn(b, op, *LinearScore::match(op))};
        });
    eraseUnused(getOperation().front());
  }
};
} // namespace
} // namespace hloc
