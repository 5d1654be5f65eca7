// Turns attention in f16 or bf16 on a GPU into one call of cuDNN, which never
// stores the scores.
//
//   softmax(where(causal, scale * dot(%q, %k) + %bias, -inf)) dot %v
//
// Frameworks put any views and conversions between those steps, so the pattern
// is matched by following one element of the weights back to its sources. Runs
// before products become calls of their own.

#include "ir/analysis/Reductions.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/Remarks.h"
#include "passes/common/Passes.h"
#include "passes/libraries/Calls.h"
#include "passes/libraries/Strides.h"

namespace hloc {
#define GEN_PASS_DEF_CALLATTENTIONPASS
#include "passes/Passes.h.inc"

constexpr StringLiteral kLibrary = "cuDNN's attention";

/// cuDNN's limits on the features of a head, on every GPU from sm_80 on.
constexpr int64_t kFeatureUnit = 8, kMaxFeatures = 128;

/// cuDNN mishandles a row of scores near the lowest f32. This masks as well,
/// and swallows any score that is added to it.
constexpr double kLowestBias = -0x1p41;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static std::optional<double> getNumber(Value value) {
  SplatElementsAttr splat = getSplat(value);
  if (!splat || !isFloat(elementOf(value)))
    return std::nullopt;
  return splat.getSplatValue<FloatAttr>().getValueAsDouble();
}

/// Whether its exponential is 0 beside that of any real score.
static bool isMaskValue(Value value) {
  return getNumber(value).value_or(0) <=
         (elementOf(value).isF16() ? -32768 : -1e9);
}

/// From here down, neighbouring values are 32 apart: rounding swallows a score.
static double getSwallowingBias(Type type) {
  return -std::ldexp(16, int(llvm::APFloat::semanticsPrecision(
                             cast<FloatType>(type).getFloatSemantics())));
}

static int64_t getExtent(ArrayRef<IndexExpr> variables) {
  int64_t extent = 1;
  for (IndexExpr variable : variables)
    extent *= variable.getRange().max + 1;
  return extent;
}

namespace {
struct Side {
  Side(DotGeneralOp op, bool isLeft) : value(op.getOperand(!isLeft)) {
    DotDimensionsAttr dims = op.getDotDimensionNumbers();
    batch = Shape(isLeft ? dims.getLhsBatchingDimensions()
                         : dims.getRhsBatchingDimensions());
    contracting = Shape(isLeft ? dims.getLhsContractingDimensions()
                               : dims.getRhsContractingDimensions());
    free = otherDims(rankOf(value), join(batch, contracting));
  }

  Site at(ArrayRef<IndexExpr> inBatch, ArrayRef<IndexExpr> inFree,
          ArrayRef<IndexExpr> summed) const {
    Index all(inBatch);
    all.append(inFree.begin(), inFree.end());
    all.append(summed.begin(), summed.end());
    return {
        value,
        Index(pick(all, invertPermutation(join(batch, free, contracting))))};
  }

  Value value;
  Shape batch, free, contracting;
};

class Matcher {
public:
  /// `op` is the second product.
  Matcher(DotGeneralOp op, bool areWeightsLeft)
      : op(op), areWeightsLeft(areWeightsLeft), weights(op, areWeightsLeft),
        values(op, !areWeightsLeft) {}

  bool match() {
    if (weights.contracting.size() != 1)
      return false;
    auto create = [&](const Side &side, ArrayRef<int64_t> dims) {
      return createIndex(context, pick(shapeOf(side.value), dims));
    };
    outer = create(weights, weights.batch);
    inner = create(weights, weights.free);
    key = create(weights, weights.contracting)[0];
    features = create(values, values.free);
    splitLast(outer, batch, head);
    // The order of the others does not matter, since they share their keys.
    Index bySize = inner;
    llvm::stable_sort(bySize, [](IndexExpr a, IndexExpr b) {
      return getExtent(a) < getExtent(b);
    });
    splitLast(bySize, group, query);
    std::optional<Site> scores = matchSoftmax(weights.at(outer, inner, key));
    if (!scores)
      return false;
    if (!isHalf(elementOf(op)) || elementOf(values.value) != elementOf(op))
      return decline(op, kLibrary, "it takes only f16 and bf16");
    if (!matchScores(*scores))
      return decline(op, kLibrary,
                     "the scores are not a scaled product with at most a bias "
                     "and a causal mask");
    if (!hasFeatures(features) || !hasFeatures(depth))
      return decline(op, kLibrary,
                     "a head has up to 128 features, in multiples of 8");
    return std::max(getExtent(batch), getExtent(head) * getExtent(group)) <=
               kMaxGridBatch ||
           decline(op, kLibrary, "the batch or the heads are too many");
  }

  int64_t countProducts() const {
    return sizeOf(op->getResult(0)) * getExtent(key);
  }

  Value emitCall(HloBuilder &b) {
    Index allHeads = head;
    allHeads.append(group);
    SmallVector<Value> inputs;
    auto addInput = [&](const Site &site,
                        ArrayRef<Index> dims) -> hloc_abi_heads_layout {
      auto [source, strides] = getView(b, site, dims);
      inputs.push_back(source);
      return {strides.offset, strides.steps[0], strides.steps[1],
              strides.steps[2]};
    };
    hloc_abi_attention parameters = {
        .type = getTypeParameter(op),
        .batch = getExtent(batch),
        .heads = getExtent(allHeads),
        .key_heads = getExtent(head),
        .queries = getExtent(query),
        .keys = getExtent(key),
        .depth = getExtent(depth),
        .features = getExtent(features),
        .is_causal = isCausal,
        .scale_bits = llvm::bit_cast<uint32_t>(float(scale)),
        .q = addInput(queries, {batch, allHeads, query, depth}),
        .k = addInput(keys, {batch, head, {key}, depth}),
        .v = addInput(values.at(outer, features, key),
                      {batch, head, {key}, features})};
    if (bias) {
      Value added =
          inputs.emplace_back(getBias(b, {batch, allHeads, query, {key}}));
      // Where a whole row is padding, it attends to the later keys too.
      parameters.is_causal = isCausal && getNumber(masked) == -HUGE_VAL;
      parameters.bias_type = getTypeParameter(added);
      parameters.bias_batch = shapeOf(added)[0];
      parameters.bias_heads = shapeOf(added)[1];
      parameters.bias_queries = shapeOf(added)[2];
    }

    // Heads come out side by side, as the next product wants them.
    Index written = batch, wanted = outer;
    for (const Index &part : {query, allHeads, features})
      written.append(part);
    wanted.append(areWeightsLeft ? inner : features);
    wanted.append(areWeightsLeft ? features : inner);
    llvm::erase_if(written, std::mem_fn(&IndexExpr::isConstant));
    Type type = typeOf(op).clone(getShape(written));
    Value result = callLibrary(b, Routine::Attention, inputs,
                               {type, getScratchType(b)}, parameters)
                       .getResult(0);
    return arrange(b, {result, written}, wanted);
  }

private:
  static Shape getShape(ArrayRef<IndexExpr> variables) {
    return llvm::map_to_vector(
        variables, [](IndexExpr variable) { return getExtent(variable); });
  }

  static void splitLast(Index all, Index &leading, Index &last) {
    llvm::erase_if(all, std::mem_fn(&IndexExpr::isConstant));
    if (!all.empty())
      last = {all.pop_back_val()};
    leading = all;
  }

  static bool hasFeatures(ArrayRef<IndexExpr> variables) {
    return getExtent(variables) % kFeatureUnit == 0 &&
           getExtent(variables) <= kMaxFeatures;
  }

  /// Goes back through views, and conversions between f16, bf16 and f32.
  Site peel(Site site) {
    while (true) {
      site = lookThroughViews(context, site);
      auto convert = site.value.getDefiningOp<ConvertOp>();
      auto isUsual = [](Value value) {
        return isHalf(elementOf(value)) || elementOf(value).isF32();
      };
      if (!convert || !isUsual(convert) || !isUsual(convert.getOperand()))
        return site;
      site.value = convert.getOperand();
    }
  }

  Site getOperand(const Site &site, unsigned number) {
    Value operand = site.value.getDefiningOp()->getOperand(number);
    return peel(
        {operand, Index(ArrayRef(site.index).take_front(rankOf(operand)))});
  }

  template <typename Op>
  static bool isMadeBy(const Site &site) {
    return isa_and_nonnull<Op>(site.value.getDefiningOp());
  }

  /// Whether `total` combines `element` over all keys, from `init`.
  template <typename Op>
  bool isTotalOf(const Site &total, const Site &element, double init) {
    auto reduce = total.value.getDefiningOp<ReduceOp>();
    if (!reduce || !isa_and_nonnull<Op>(getMonoidOp(reduce.getBody())) ||
        product(getReducedShape(reduce)) != getExtent(key) ||
        getNumber(reduce.getInitValues()[0]) != init ||
        total.getOffset(context).getStride(key.getAtom()) != 0)
      return false;
    Site input = peel({reduce.getInputs()[0],
                       mapReduce(reduce, total.index,
                                 delinearize(key, getReducedShape(reduce)))});
    return input.value == element.value &&
           input.getOffset(context) == element.getOffset(context);
  }

  std::optional<Site> matchSoftmax(Site site) {
    // Weights that a gradient needs too have to be stored anyway.
    if (key.isConstant() || !site.value.hasOneUse())
      return std::nullopt;
    site = peel(site);
    if (!isMadeBy<DivOp>(site) || !site.value.hasOneUse())
      return std::nullopt;
    Site power = getOperand(site, 0);
    if (!isMadeBy<ExpOp>(power) ||
        !isTotalOf<AddOp>(getOperand(site, 1), power, 0))
      return std::nullopt;
    Site shifted = getOperand(power, 0);
    if (!isMadeBy<SubOp>(shifted))
      return std::nullopt;
    Site scores = getOperand(shifted, 0), largest = getOperand(shifted, 1);
    for (unsigned side : {0, 1})
      if (isMadeBy<MaxOp>(largest) &&
          getNumber(getOperand(largest, side).value) == -HUGE_VAL)
        largest = getOperand(largest, 1 - side);
    return isTotalOf<MaxOp>(largest, scores, -HUGE_VAL) ? std::optional(scores)
                                                        : std::nullopt;
  }

  /// The position that an iota counts, or null.
  IndexExpr getPosition(const Site &site) {
    auto iota = site.value.getDefiningOp<IotaOp>();
    return iota && elementOf(iota).isInteger() &&
                   getBitWidth(elementOf(iota)) >= 32
               ? site.index[iota.getIotaDimension()]
               : IndexExpr();
  }

  bool isCausalMask(const Site &mask) {
    if (query.empty())
      return false;
    auto is = [&](unsigned operand, bool truth) {
      SplatElementsAttr splat = getSplat(getOperand(mask, operand).value);
      return splat && splat.getSplatValue<bool>() == truth;
    };
    if (isMadeBy<SelectOp>(mask))
      return is(1, true) && is(2, false) && isCausalMask(getOperand(mask, 0));
    if (auto compare = mask.value.getDefiningOp<CompareOp>()) {
      ComparisonDirection direction = compare.getComparisonDirection();
      bool isMirrored = direction == ComparisonDirection::LE;
      return (isMirrored || direction == ComparisonDirection::GE) &&
             getPosition(getOperand(mask, isMirrored)) == query[0] &&
             getPosition(getOperand(mask, !isMirrored)) == key;
    }

    ElementsAttr constant = getConstant(mask.value);
    IndexExpr offset = mask.getOffset(context);
    auto strides = Strides::find(offset, {query[0], key});
    std::vector<char> storage;
    auto bytes = constant ? getBytes(constant, storage) : std::nullopt;
    if (!bytes || !strides || offset.getVariables().size() != 2)
      return false;
    for (int64_t i = 0; i < getExtent(query); ++i)
      for (int64_t j = 0; j < getExtent(key); ++j)
        if (bool((*bytes)[strides->offset + i * strides->steps[0] +
                          j * strides->steps[1]]) != (i >= j))
          return false;
    return true;
  }

  bool matchScores(Site site) {
    if (isMadeBy<SelectOp>(site)) {
      if (!isCausalMask(getOperand(site, 0)) ||
          !isMaskValue(getOperand(site, 2).value))
        return false;
      isCausal = true;
      masked = getOperand(site, 2).value;
      site = getOperand(site, 1);
    }
    if (!isMadeBy<AddOp>(site))
      return matchScaledProduct(site);
    for (unsigned side : {0, 1}) {
      bias = {site.value.getDefiningOp()->getOperand(1 - side), site.index};
      if (matchScaledProduct(getOperand(site, side)))
        return canArrangeBias();
    }
    return false;
  }

  bool canArrangeBias() {
    Index all = outer;
    all.append(group);
    all.append(query);
    all.push_back(key);
    Type type = elementOf(bias->value);
    return (type == elementOf(op) || type.isF32()) &&
           (isIndexedBy(*bias, {all}) ||
            (sizeOf(bias->value) == getExtent(all) &&
             bias->getOffset(context) ==
                 linearize(context, all, getShape(all))));
  }

  bool matchScaledProduct(Site site) {
    scale = 1;
    if (isMadeBy<MulOp>(site) || isMadeBy<DivOp>(site)) {
      bool isFactorFirst =
          isMadeBy<MulOp>(site) && getNumber(getOperand(site, 0).value);
      double factor =
          getNumber(getOperand(site, !isFactorFirst).value).value_or(0);
      scale = isMadeBy<DivOp>(site) ? 1 / factor : factor;
      site = getOperand(site, isFactorFirst);
    }
    auto dot = site.value.getDefiningOp<DotGeneralOp>();
    if (!dot || !std::isnormal(float(scale)) || scale < 0 ||
        getDevice(dot) != getDevice(op) ||
        elementOf(dot.getLhs()) != elementOf(op) ||
        elementOf(dot.getRhs()) != elementOf(op))
      return false;
    Side left(dot, true), right(dot, false);
    depth = createIndex(context, pick(shapeOf(left.value), left.contracting));
    ArrayRef<IndexExpr> index = site.index;
    ArrayRef<IndexExpr> shared = index.take_front(left.batch.size());
    queries =
        left.at(shared, index.slice(shared.size(), left.free.size()), depth);
    keys = right.at(shared, index.take_back(right.free.size()), depth);
    if (llvm::is_contained(queries.index, key))
      std::swap(queries, keys);
    return isIndexedBy(queries, {outer, inner, depth}) &&
           isIndexedBy(keys, {outer, {key}, depth});
  }

  /// Whether each dimension of a value is one of the variables, whole, and each
  /// variable one dimension.
  static bool isIndexedBy(const Site &site, ArrayRef<Index> variables) {
    int64_t extent = 1;
    for (const Index &part : variables) {
      extent *= getExtent(part);
      for (IndexExpr variable : part)
        if (!variable.isConstant() && !llvm::is_contained(site.index, variable))
          return false;
    }
    return extent == sizeOf(site.value);
  }

  /// Transposes a value that isIndexedBy the variables into their order.
  static Value arrange(HloBuilder &b, const Site &site,
                       ArrayRef<IndexExpr> variables) {
    Index given = site.index;
    llvm::erase_if(given, std::mem_fn(&IndexExpr::isConstant));
    Shape order;
    for (IndexExpr variable : variables)
      if (!variable.isConstant())
        order.push_back(llvm::find(given, variable) - given.begin());
    return b.reshape(b.transpose(b.reshape(site.value, getShape(given)), order),
                     getShape(variables));
  }

  /// With one dimension for each list of variables.
  Value arrangeInFour(HloBuilder &b, const Site &site, ArrayRef<Index> dims) {
    Index all;
    Shape shape;
    for (const Index &part : dims) {
      all.append(part);
      shape.push_back(getExtent(part));
    }
    if (isIndexedBy(site, dims))
      return b.reshape(arrange(b, site, all), shape);
    // Otherwise heads were merged with the batch, in the same order.
    return b.reshape(site.value, shape);
  }

  StridedView getView(HloBuilder &b, const Site &site, ArrayRef<Index> dims) {
    Value value = arrangeInFour(b, site, dims);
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

  /// Of size 1 along what it does not depend on.
  Value getBias(HloBuilder &b, ArrayRef<Index> dims) {
    Value value = arrangeInFour(b, *bias, dims);
    IndexExpr offset = peel(*bias).getOffset(context);
    for (auto [dim, part] : llvm::enumerate(dims.drop_back()))
      if (llvm::none_of(part, [&](IndexExpr variable) {
            return llvm::is_contained(offset.getVariables(),
                                      variable.getAtom());
          }))
        value = b.slice(value, dim, 0, 1);
    double swallowing = getSwallowingBias(elementOf(value));
    value = b.convert(value, b.builder.getF32Type());
    if (isCausal) {
      swallowing = std::max(swallowing, getSwallowingBias(elementOf(masked)));
      value = maskLaterKeys(b, value);
    }
    return raiseToLowestBias(b, value, swallowing);
  }

  Value maskLaterKeys(HloBuilder &b, Value added) {
    Shape shape(shapeOf(added));
    shape[2] = getExtent(query);
    added = b.broadcast(added, shape, {0, 1, 2, 3});
    Type index = b.builder.getI32Type();
    Value isSeen = b.compare(ComparisonDirection::GE, b.iota(shape, index, 2),
                             b.iota(shape, index, 3));
    return b.select(isSeen, added, b.splatLike(added, *getNumber(masked)));
  }

  /// In a row whose largest bias swallows the scores, the keys that have it
  /// share the weight equally. That must outlast the raising.
  static Value raiseToLowestBias(HloBuilder &b, Value added,
                                 double swallowing) {
    auto compare = [&](ComparisonDirection direction, Value value,
                       double limit) {
      return b.compare(direction, value, b.splatLike(value, limit));
    };
    Value largest =
        b.broadcast(b.reduce(MaxOp::getOperationName(), added,
                             b.splat({}, elementOf(added), -HUGE_VAL), 3),
                    shapeOf(added), {0, 1, 2});
    Value lowest = b.splatLike(added, kLowestBias);
    Value tied = b.select(b.compare(ComparisonDirection::EQ, added, largest),
                          lowest, b.splatLike(added, 2 * kLowestBias));
    Value raised =
        b.select(compare(ComparisonDirection::LE, largest, swallowing), tied,
                 b.apply<MaxOp>({added, lowest}));
    return b.select(compare(ComparisonDirection::EQ, added, -HUGE_VAL), added,
                    raised);
  }

  DotGeneralOp op;
  bool areWeightsLeft;
  Side weights, values;
  IndexContext context;
  /// The variables of the second product: outer is the batch and the head, and
  /// inner the group of heads that share their keys, and the query.
  Index outer, inner, features, depth;
  Index batch, head, group, query;
  IndexExpr key;

  Site queries, keys;
  std::optional<Site> bias;
  /// What a causal mask puts in place of a score.
  Value masked;
  double scale = 1;
  bool isCausal = false;
};

struct CallAttention : impl::CallAttentionPassBase<CallAttention> {
  using Base::Base;

  void runOnOperation() override {
    replaceEach<DotGeneralOp>(
        getOperation(), [&](HloBuilder &b, DotGeneralOp op) -> Replacement {
          for (bool areWeightsLeft : {true, false})
            if (Matcher matcher(op, areWeightsLeft);
                isOnGpu(op) && matcher.match() &&
                (always ||
                 isWorthCalling(op, kLibrary, matcher.countProducts())))
              return {matcher.emitCall(b)};
          return {};
        });
    eraseUnused(getOperation().front());
  }
};
} // namespace
} // namespace hloc
