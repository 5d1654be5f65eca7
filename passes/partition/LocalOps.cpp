#include "passes/partition/LocalOps.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/SliceIndexing.h"
#include "ir/stablehlo/Window.h"
#include "passes/expand/Regions.h"
#include "passes/partition/Halos.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc::partition {

/// A smaller shard of a constant is cut from the whole in each run, since its
/// alignment would take more room than it saves.
constexpr int64_t kMinStoredShardBytes = 256;

namespace {
class LocalBuilder {
public:
  LocalBuilder(HloBuilder &b, Operation *op, const Choice &choice,
               Replacement operands, IRMapping captures)
      : b(b), op(op), choice(choice), operands(std::move(operands)),
        captures(std::move(captures)), summed(choice.getSummedAxes()),
        reducer(Reducer::sum(op->getContext())) {
    for (OpResult result : op->getResults())
      types.push_back(typeOf(result).clone(getShardShape(
          shapeOf(result),
          getSharding(op->getNumOperands() + result.getResultNumber()))));
  }

  LocalResults build(const Sharding &wanted) {
    Replacement values =
        llvm::TypeSwitch<Operation *, Replacement>(op)
            .Case<ConstantOp, IotaOp, ReshapeOp, SliceOp, PadOp, ReverseOp,
                  ConcatenateOp, ReduceOp, ReduceWindowOp, DotGeneralOp,
                  ConvolutionOp, GatherOp, ScatterOp, DynamicSliceOp,
                  DynamicUpdateSliceOp>([&](auto typed) { return make(typed); })
            .Case<ShardOp, ToLocalOp, ToWholeOp>(
                [&](Operation *) { return operands; })
            .Default([&](Operation *) { return repeat()->getResults(); });
    if (summed.empty())
      return {values, llvm::to_vector<1>(
                          ArrayRef(choice.shardings).take_back(values.size()))};

    MLIRContext *context = op->getContext();
    Combination plan(typeOf(op->getResult(0)), choice.shardings.back(), summed,
                     choice.rule->isOrdered ? choice.shardings.back() : wanted);
    Shape shape = getShardShape(shapeOf(op->getResult(0)), plan.result);
    for (const auto &[axes, dim] : plan.scatters) {
      for (Value &value : values)
        value = resize(b, value, dim, shape[dim] * countPlaces(axes));
      values = reduceScatter(b, values, getGroups(context, axes), dim, reducer);
    }
    values = allReduce(b, values, getGroups(context, plan.rest), reducer);
    for (auto [value, result] : llvm::zip(values, op->getResults()))
      value = b.convert(value, elementOf(result));
    return {values, SmallVector<Sharding, 1>(values.size(), plan.result)};
  }

private:
  const Sharding &getSharding(size_t port) const {
    return choice.shardings[port];
  }
  ArrayRef<int64_t> getShape() const { return types[0].getShape(); }
  Value getZero(Value like) { return b.splat({}, elementOf(like), 0); }

  /// The op itself, on the present operands.
  template <typename Op = Operation *>
  Op repeat() {
    Operation *clone = b.builder.clone(*op, captures);
    clone->setOperands(operands);
    for (auto [result, type] : llvm::zip(clone->getResults(), types))
      result.setType(type);
    return Op(clone);
  }

  /// Partial sums are not rounded to less than f32.
  void widenSums() {
    if (!summed.empty() && isNarrowFloat(types[0].getElementType()))
      types[0] = types[0].clone(b.builder.getF32Type());
  }

  /// Keeps padding out of what is summed along the operand's dimensions.
  void fillSummed(size_t number, Value fill) {
    Shape dims;
    for (auto [dim, axes] : llvm::enumerate(getSharding(number)))
      if (overlaps(axes, summed) && choice.getShiftedAxes(number, dim).empty())
        dims.push_back(int64_t(dim));
    operands[number] =
        fillPadding(b, operands[number], shapeOf(op->getOperand(number)),
                    getSharding(number), dims, fill);
  }

  /// Calls `adjust` for each dimension that has got a halo.
  void fetchHalos(size_t number, Value fill,
                  function_ref<void(int64_t, const Halo &)> adjust = {}) {
    for (int64_t dim : llvm::seq(rankOf(operands[number]))) {
      ArrayRef<Axis> axes = choice.getShiftedAxes(number, dim);
      if (axes.empty())
        continue;
      Halo halo = *Halo::find(op, number, dim, countPlaces(axes));
      operands[number] = halo.fetch(b, operands[number], dim, axes,
                                    !getSharding(number)[dim].empty(), fill);
      if (adjust)
        adjust(dim, halo);
    }
  }

  Replacement make(ConstantOp constant) {
    const Sharding &sharding = getSharding(0);
    if (SplatElementsAttr splat = getSplat(constant))
      return {b.constant(splat.resizeSplat(types[0]))};
    if (!listAxes(sharding).empty() &&
        types[0].getNumElements() * getElementBytes(elementOf(constant)) >=
            kMinStoredShardBytes)
      return {b.constant(ShardsAttr::get(op->getContext(), constant.getValue(),
                                         write(op->getContext(), sharding),
                                         types[0]))};
    Value value = b.constant(constant.getValue());
    for (auto [dim, axes, size] : llvm::enumerate(sharding, getShape()))
      if (!axes.empty())
        value = sliceAt(b, resize(b, value, dim, size * countPlaces(axes)), dim,
                        getPlace(b, axes, size), size);
    return {value};
  }

  Replacement make(IotaOp iota) {
    auto dim = int64_t(iota.getIotaDimension());
    ArrayRef<Axis> axes = getSharding(0)[dim];
    if (axes.empty())
      return repeat()->getResults();
    Type wide =
        b.builder.getIntegerType(shapeOf(iota)[dim] > INT32_MAX ? 64 : 32);
    Value start = b.convert(getPlace(b, axes, getShape()[dim]), wide);
    return {b.convert(b.apply<AddOp>({b.iota(getShape(), wide, dim),
                                      b.broadcast(start, getShape(), {})}),
                      elementOf(iota))};
  }

  Replacement make(ReshapeOp reshape) {
    Value value = operands[0];
    if (choice.rule->priority == Rule::kRealigns) {
      auto groups = findReshapeGroups(reshape);
      value =
          b.reshape(value, llvm::map_to_vector(groups, [&](const auto &group) {
                      return product(pick(shapeOf(value), group.first));
                    }));
      for (auto [flat, group] : llvm::enumerate(groups)) {
        int64_t dim = group.first[0];
        if (ArrayRef<Axis> axes = choice.getShiftedAxes(0, dim); !axes.empty())
          value = Halo::find(op, 0, dim, countPlaces(axes))
                      ->fetch(b, value, int64_t(flat), axes,
                              !getSharding(0)[dim].empty(), nullptr);
      }
    }
    return {b.reshape(value, getShape())};
  }

  Replacement make(SliceOp slice) {
    Shape starts(slice.getStartIndices()), limits(slice.getLimitIndices());
    for (auto [dim, axes] : llvm::enumerate(getSharding(1)))
      if (!axes.empty())
        std::tie(starts[dim], limits[dim]) = std::pair(0, getShape()[dim]);
    fetchHalos(0, nullptr, [&](int64_t dim, const Halo &halo) {
      limits[dim] = halo.width;
    });
    return {b.slice(operands[0], starts, limits, slice.getStrides())};
  }

  Replacement make(PadOp pad) {
    Shape low(pad.getEdgePaddingLow()), high(pad.getEdgePaddingHigh());
    fetchHalos(0, operands[1], [&](int64_t dim, const Halo &halo) {
      std::tie(low[dim], high[dim]) = std::pair(halo.low, halo.high);
    });
    return {
        b.pad(operands[0], operands[1], low, high, pad.getInteriorPadding())};
  }

  Replacement make(ReverseOp) {
    fetchHalos(0, nullptr);
    return repeat()->getResults();
  }

  Replacement make(ConcatenateOp join) {
    auto dim = int64_t(join.getDimension());
    ArrayRef<Axis> axes = choice.shardings.back()[dim];
    if (axes.empty()) {
      for (auto [number, operand] : llvm::enumerate(operands))
        if (choice.rule->ports[number].value != join.getInputs()[number]) {
          SliceOp slice = getJoinedSlice(join, number);
          operand = b.slice(operand, dim, slice.getStartIndices()[dim],
                            slice.getLimitIndices()[dim]);
        }
      return repeat()->getResults();
    }
    Value joined;
    for (size_t i = 0; i < operands.size(); ++i)
      fetchHalos(i, nullptr, [&](int64_t, const Halo &halo) {
        joined = joined ? b.select(halo.getMask(b, getShape(), dim, axes),
                                   operands[i], joined)
                        : operands[i];
      });
    return {joined};
  }

  Replacement make(ReduceOp reduce) {
    size_t count = reduce.getInputs().size();
    for (size_t i = 0; i < count; ++i)
      fillSummed(i, operands[count + i]);
    reducer = Reducer(reduce.getBody());
    Type element = types[0].getElementType();
    if (isa_and_present<AddOp>(getMonoidOp(reduce.getBody())))
      widenSums();
    if (Type wide = types[0].getElementType(); wide != element)
      return {b.reduce(AddOp::getOperationName(), b.convert(operands[0], wide),
                       b.convert(operands[1], wide), reduce.getDimensions())};
    auto local = repeat<ReduceOp>();
    reducer = Reducer(local.getBody());
    return local.getResults();
  }

  /// Each device adds the totals of the shards before its own.
  Value accumulate(ReduceWindowOp pool, int64_t dim) {
    Window window(pool);
    ArrayRef<Axis> axes = getSharding(0)[dim];
    Value init = operands[1];
    operands[0] = fillPadding(b, operands[0], shapeOf(pool.getInputs()[0]),
                              getSharding(0), dim, init);
    bool isForward = window.low[dim] != 0;
    int64_t size = window.sizes[dim] = getShape()[dim],
            count = countPlaces(axes);
    (isForward ? window.low : window.high)[dim] = size - 1;
    auto local = repeat<ReduceWindowOp>();
    local.setWindowDimensions(window.sizes);
    local.setPaddingAttr(window.getPadding(b.builder));
    Value own = local.getResult(0);
    int64_t last = isForward ? size - 1 : 0;
    Value totals = allGather(b, b.slice(own, dim, last, last + 1),
                             getGroups(op->getContext(), axes), dim);
    Value counts = isInRange(b, shapeOf(totals), dim, getPlace(b, axes, -1),
                             isForward ? -count : 1, isForward ? 0 : count);
    Value before = reduceWith(
        b, b.select(counts, totals, b.broadcast(init, shapeOf(totals), {})),
        init, dim, local.getBody())[0];
    return applyMonoid(
        b, getMonoidOp(pool.getBody())->getName(),
        {b.broadcast(before, getShape(), otherDims(rankOf(own), dim)), own});
  }

  Replacement make(ReduceWindowOp pool) {
    for (int64_t dim : llvm::seq(rankOf(operands[0])))
      if (!choice.getShiftedAxes(0, dim).empty() && isCumulative(pool))
        return {accumulate(pool, dim)};
    Window window(pool);
    size_t count = pool.getInputs().size();
    for (size_t i = 0; i < count; ++i)
      fetchHalos(i, operands[count + i], [&](int64_t dim, const Halo &halo) {
        std::tie(window.low[dim], window.high[dim]) =
            std::pair(halo.low, halo.high);
      });
    auto local = repeat<ReduceWindowOp>();
    local.setPaddingAttr(window.getPadding(b.builder));
    return local.getResults();
  }

  Replacement make(DotGeneralOp) {
    for (size_t side : {0, 1})
      fillSummed(side, getZero(operands[side]));
    widenSums();
    return repeat()->getResults();
  }

  Replacement make(ConvolutionOp conv) {
    Window window(conv);
    ConvDimensionsAttr dims = conv.getDimensionNumbers();
    ArrayRef<int64_t> spatial = dims.getInput().drop_front(2);
    for (size_t side : {0, 1})
      fillSummed(side, getZero(operands[side]));
    fetchHalos(0, getZero(operands[0]), [&](int64_t dim, const Halo &halo) {
      size_t axis = llvm::find(spatial, dim) - spatial.begin();
      std::tie(window.low[axis], window.high[axis]) =
          std::pair(halo.low, halo.high);
    });
    widenSums();
    auto local = repeat<ConvolutionOp>();
    local.setPaddingAttr(window.getPadding(b.builder));
    ArrayRef<Axis> groups = choice.shardings.back()[dims.getOutput()[1]];
    local.setFeatureGroupCount(
        getShardSize(int64_t(conv.getFeatureGroupCount()), groups));
    local.setBatchGroupCount(
        getShardSize(int64_t(conv.getBatchGroupCount()), groups));
    return local->getResults();
  }

  /// As an i64, or the largest of those if it is larger.
  Value widenIndex(Value index) {
    if (elementOf(index).isUnsignedInteger(64))
      index = b.apply<MinOp>({index, b.splatLike(index, 0x1p62)});
    return b.convert(index, b.builder.getI64Type());
  }

  /// `start`, which the op clamps, as seen from the device's shard of `dim`.
  Value localize(Value start, int64_t dim, int64_t sliceSize) {
    start = widenIndex(start);
    Value last =
        b.splatLike(start, double(shapeOf(op->getOperand(0))[dim] - sliceSize));
    if (!isa<ScatterOp>(op))
      start = b.apply<ClampOp>({b.splatLike(start, 0), start, last});
    Value first = getPlace(b, getSharding(0)[dim], shapeOf(operands[0])[dim]);
    return b.apply<SubOp>({start, b.broadcast(first, shapeOf(start), {})});
  }

  /// And-s to `isOwn` whether the shard has the element at `start`.
  void requireOwn(Value &isOwn, Value start, int64_t dim) {
    Value size = b.splatLike(start, double(shapeOf(operands[0])[dim]));
    Value holds = b.apply<AndOp>(
        {b.compare(ComparisonDirection::GE, start, b.splatLike(start, 0)),
         b.compare(ComparisonDirection::LT, start, size)});
    isOwn = isOwn ? b.apply<AndOp>({isOwn, holds}) : holds;
  }

  /// Leaves a sum as it is, the sign of a zero too.
  Value selectOrNothing(Value isOwn, Value value) {
    RankedTensorType type = typeOf(value);
    Value nothing = b.splatLike(value, 0);
    if (!type.getElementType().isInteger())
      nothing = b.apply<NegOp>(nothing);
    return b.select(isOwn, value, nothing);
  }

  /// Makes the indices of operand `number` count from the device's shard. Gives
  /// where they point into it, or null if no indexed dimension is cut.
  Value localizeIndices(const SliceIndexing &dims, size_t number,
                        ArrayRef<int64_t> cut) {
    Value indices = operands[number], isOwn;
    if (cut.empty())
      return nullptr;
    Shape shape(shapeOf(indices));
    if (dims.vectorDim == dims.indicesRank)
      indices = b.reshape(indices, join(shape, Shape{1}));
    SmallVector<Value> starts;
    for (auto [i, dim] : llvm::enumerate(dims.indexed)) {
      Value start =
          b.slice(indices, dims.vectorDim, int64_t(i), int64_t(i) + 1);
      bool isCut = llvm::is_contained(cut, dim);
      starts.push_back(isCut ? localize(start, dim, 1) : widenIndex(start));
      if (isCut)
        requireOwn(isOwn, starts.back(), dim);
    }
    operands[number] = b.reshape(b.concatenate(starts, dims.vectorDim), shape);
    return b.reshape(isOwn, pick(shape, dims.getIndicesDims()));
  }

  /// The indexed dimensions that are cut, and that a slice does not span.
  Shape findCutStarts(const SliceIndexing &dims,
                      ArrayRef<int64_t> slices) const {
    Shape spanned;
    for (auto [dim, along] :
         llvm::zip(dims.getOperandWindowDims(), dims.window))
      if (slices[along] != 1)
        spanned.push_back(dim);
    return llvm::filter_to_vector(dims.indexed, [&](int64_t dim) {
      return !getSharding(0)[dim].empty() && !llvm::is_contained(spanned, dim);
    });
  }

  Replacement make(GatherOp gather) {
    SliceIndexing dims(gather);
    Value isOwn =
        localizeIndices(dims, 1, findCutStarts(dims, shapeOf(gather)));
    Shape sizes(gather.getSliceSizes());
    for (auto [dim, along] :
         llvm::zip(dims.getOperandWindowDims(), dims.window))
      sizes[dim] = getShape()[along];
    auto local = repeat<GatherOp>();
    local.setSliceSizes(sizes);
    local.setIndicesAreSorted(false);
    if (!isOwn)
      return {local};
    return {selectOrNothing(
        b.broadcast(isOwn, getShape(), dims.getPickingDims()), local)};
  }

  /// Updates for other shards lie outside of this one, and are dropped.
  Replacement make(ScatterOp scatter) {
    SliceIndexing dims(scatter);
    size_t count = scatter.getInputs().size();
    localizeIndices(dims, count,
                    findCutStarts(dims, shapeOf(scatter.getUpdates()[0])));
    if (!summed.empty()) {
      reducer = Reducer(scatter.getUpdateComputation());
      Value identity =
          b.constant(getIdentity(getMonoidOp(scatter.getUpdateComputation())));
      fillSummed(2, identity);
      // Only one device starts from the operand.
      Value place = getPlace(b, summed);
      Value isFirst =
          b.compare(ComparisonDirection::EQ, place, b.splatLike(place, 0));
      operands[0] = b.select(b.broadcast(isFirst, getShape(), {}), operands[0],
                             b.broadcast(identity, getShape(), {}));
    }
    auto local = repeat<ScatterOp>();
    // Padding holds any index.
    if (getShardShape(shapeOf(scatter.getScatterIndices()),
                      getSharding(count)) !=
        shapeOf(scatter.getScatterIndices())) {
      local.setIndicesAreSorted(false);
      local.setUniqueIndices(false);
    }
    return local.getResults();
  }

  /// Calls `visit` for each cut dimension that a slice of `sizes` does not
  /// span, with its start made local. The starts follow `first`.
  void localizeStarts(size_t first, ArrayRef<int64_t> sizes,
                      function_ref<void(int64_t, Value &)> visit) {
    Shape cut;
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (!getSharding(0)[dim].empty() &&
          size != shapeOf(op->getOperand(0))[dim])
        cut.push_back(int64_t(dim));
    for (int64_t dim = 0; dim < std::ssize(sizes) && !cut.empty(); ++dim) {
      Value &start = operands[first + dim];
      bool isCut = llvm::is_contained(cut, dim);
      start = isCut ? localize(start, dim, sizes[dim]) : widenIndex(start);
      if (isCut)
        visit(dim, start);
    }
  }

  Replacement make(DynamicSliceOp slice) {
    Value isOwn;
    localizeStarts(1, shapeOf(slice), [&](int64_t dim, Value &start) {
      requireOwn(isOwn, start, dim);
    });
    auto local = repeat<DynamicSliceOp>();
    local.setSliceSizes(getShape());
    if (!isOwn)
      return {local};
    return {selectOrNothing(b.broadcast(isOwn, getShape(), {}), local)};
  }

  /// Each device writes a window of its shard, keeping what the update misses.
  Replacement make(DynamicUpdateSliceOp update) {
    SmallVector<std::tuple<int64_t, Value, int64_t>> ranges;
    localizeStarts(
        2, shapeOf(update.getUpdate()), [&](int64_t dim, Value &start) {
          int64_t size = shapeOf(operands[1])[dim];
          int64_t width = std::min(size, getShape()[dim]);
          Value window = b.apply<ClampOp>(
              {b.splatLike(start, 0), start,
               b.splatLike(start, double(getShape()[dim] - width))});
          Value skipped =
              b.apply<SubOp>({window, std::exchange(start, window)});
          Shape margin(getShape().size(), 0), none = margin;
          margin[dim] = width - 1;
          operands[1] = sliceAt(
              b, b.pad(operands[1], getZero(operands[1]), margin, margin, none),
              dim,
              b.apply<AddOp>({skipped, b.splatLike(start, double(width - 1))}),
              width);
          ranges.emplace_back(dim, skipped, size);
        });
    ArrayRef<int64_t> shape = shapeOf(operands[1]);
    for (auto [dim, skipped, size] : ranges)
      operands[1] = b.select(
          isInRange(b, shape, dim, skipped, 0, size), operands[1],
          b.create<DynamicSliceOp>(operands[1].getType(), operands[0],
                                   ArrayRef(operands).drop_front(2), shape));
    return repeat()->getResults();
  }

  HloBuilder &b;
  Operation *op;
  const Choice &choice;
  Replacement operands;
  IRMapping captures;
  Axes summed;
  Reducer reducer;
  SmallVector<RankedTensorType, 1> types;
};
} // namespace

LocalResults buildLocalOp(HloBuilder &b, Operation *op, const Choice &choice,
                          Replacement operands, IRMapping captures,
                          const Sharding &wanted) {
  return LocalBuilder(b, op, choice, std::move(operands), std::move(captures))
      .build(wanted);
}

} // namespace hloc::partition
