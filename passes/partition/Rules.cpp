#include "passes/partition/Rules.h"
#include "ir/analysis/Indexing.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/ImportOps.h"
#include "ir/stablehlo/Window.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace hloc::partition {

Split Rule::project(const Port &port, const Sharding &sharding) const {
  Split split(factors.size());
  for (auto [numbers, all] : llvm::zip(port.dims, sharding)) {
    ArrayRef<Axis> axes = all;
    for (unsigned number : numbers) {
      split[number] = fit(number, axes, {});
      axes = axes.drop_front(split[number].size());
      if (countPlaces(split[number]) != factors[number].size)
        break;
    }
  }
  return split;
}

Sharding Rule::apply(const Port &port, const Split &split) const {
  Sharding sharding;
  for (ArrayRef<unsigned> numbers : port.dims) {
    Axes &axes = sharding.emplace_back();
    for (unsigned number : numbers) {
      axes.append(split[number]);
      if (countPlaces(split[number]) != factors[number].size)
        break;
    }
  }
  return sharding;
}

Axes Rule::fit(unsigned number, ArrayRef<Axis> axes,
               ArrayRef<Axis> taken) const {
  const Factor &factor = factors[number];
  Axes kept;
  for (Axis axis : axes) {
    if (factor.role == Factor::Whole || overlaps(axis, taken) ||
        (factor.mustDivide &&
         factor.size % (countPlaces(kept) * axis.size) != 0))
      break;
    kept.push_back(axis);
  }
  return kept;
}

/// Each device combines an initial value once.
static bool canRepeat(Value init, Operation *monoid) {
  if (isa<MaxOp, MinOp, AndOp, OrOp>(monoid))
    return true;
  SplatElementsAttr splat = getSplat(init);
  return splat && (splat == getIdentity(monoid) ||
                   splat == createSplat(typeOf(init), isa<MulOp>(monoid)));
}

namespace {
/// Each variable of an index is a factor. A dimension that is indexed by one as
/// it is has that factor, and any other use keeps the variable whole.
class RuleBuilder {
public:
  explicit RuleBuilder(Operation *op) : op(op) {
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      addPort(value);
    rule.numOperands = op->getNumOperands();
  }
  RuleBuilder(Value from, Value to) {
    addPort(from);
    addPort(to);
    rule.numOperands = 1;
  }

  Rule finish() {
    for (const Port &port : rule.ports)
      for (auto [numbers, size] : llvm::zip(port.dims, shapeOf(port.value)))
        for (unsigned number : numbers)
          if (Factor &factor = rule.factors[number];
              factor.role != Factor::Shifted && factor.size != size)
            factor.mustDivide = true;
    return std::move(rule);
  }

  /// Ties the first `rank` dimensions of all tensors that have so many.
  void tieLeading(size_t rank) {
    Index index = create(shapeOf(rule.ports.back().value).take_front(rank));
    for (Port &port : rule.ports)
      if (port.dims.size() >= rank)
        tie(port, index);
  }

  void describe(ArrayRef<Axis> mesh) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<ReduceOp, DotGeneralOp, ConvolutionOp, ReduceWindowOp,
              SelectAndScatterOp, SortOp, GatherOp, ScatterOp, DynamicSliceOp,
              DynamicUpdateSliceOp, ReshapeOp, SliceOp, PadOp, ReverseOp,
              ConcatenateOp, TriangularSolveOp, CollectiveOp>(
            [&](auto typed) { add(typed); })
        .Case<ToLocalOp, ToWholeOp>([&](auto manual) {
          addManual(read(manual.getSharding()), isa<ToWholeOp>(op), mesh);
        })
        .Case<BroadcastInDimOp, TransposeOp>([&](Operation *) {
          Index index = tieResults();
          tie(operand(0), mapView(context, op, index));
          rule.priority =
              isa<TransposeOp>(op) ? Rule::kSameElements : Rule::kRepeats;
        })
        .Case<FactorCholeskyOp, SolverOp>(
            [&](Operation *) { tieLeading(rule.ports.back().dims.size()); })
        .Case([&](FftOp fft) {
          tieLeading(rankOf(fft) - fft.getFftLength().size());
        })
        .Default([&](Operation *) {
          if (!op->hasTrait<Pointwise>() &&
              !isa<BitcastConvertOp, CopyOp, ShardOp, IotaOp, ConstantOp>(op))
            return;
          int64_t rank = rankOf(op->getResult(0));
          tieLeading(isa<BitcastConvertOp>(op)
                         ? std::min(rank, rankOf(op->getOperand(0)))
                         : rank);
          rule.priority = Rule::kSameElements;
        });
  }

  /// Where shards do not end at the same elements, neighbours exchange some.
  bool addRealigned(ReshapeOp reshape) {
    bool isNew = false;
    for (const auto &[from, to] : findReshapeGroups(reshape)) {
      bool isSame = from.size() + to.size() == 2;
      isNew |= !isSame;
      link(isSame ? Factor::Free : Factor::Shifted,
           {{&operand(0), from[0]}, {&result(), to[0]}});
    }
    rule.priority = Rule::kRealigns;
    return isNew;
  }

  Rule rule;

private:
  void addPort(Value value) {
    rule.ports.emplace_back(value).dims.resize(rankOf(value));
  }
  Port &operand(size_t number) { return rule.ports[number]; }
  Port &result() { return rule.ports.back(); }

  Index create(ArrayRef<int64_t> shape, Factor::Role role = Factor::Free) {
    Index index = createIndex(context, shape);
    for (auto [position, size] : llvm::zip(index, shape))
      if (const IndexAtom *variable = position.getAtom()) {
        numbers[variable] = rule.factors.size();
        rule.factors.push_back({size, role});
      }
    return index;
  }

  void keepWhole(IndexExpr position) {
    for (const IndexAtom *variable : position.getVariables())
      rule.factors[numbers.at(variable)].role = Factor::Whole;
  }

  void tie(Port &port, ArrayRef<IndexExpr> index) {
    for (auto [position, size, own] :
         llvm::zip(index, shapeOf(port.value), port.dims)) {
      auto known = numbers.find(position.getAtom());
      if (known != numbers.end() && rule.factors[known->second].size == size)
        own = {known->second};
      else
        keepWhole(position);
    }
  }

  Index tieResults() {
    Index index = create(shapeOf(result().value));
    for (Port &port : llvm::drop_begin(rule.ports, rule.numOperands))
      tie(port, index);
    return index;
  }

  using Place = std::pair<Port *, int64_t>;
  /// A new factor, below those that the dimensions have. Without a size it is
  /// all of them.
  void link(Factor::Role role, ArrayRef<Place> places, int64_t size = 0) {
    if (size == 0)
      for (auto [port, dim] : places)
        size = std::max(size, shapeOf(port->value)[dim]);
    if (size <= 1)
      return;
    for (auto [port, dim] : places)
      port->dims[dim].push_back(rule.factors.size());
    rule.factors.push_back({size, role});
  }

  /// Links each dimension of all tensors that have the result's rank.
  void linkEach(function_ref<Factor::Role(int64_t)> getRole) {
    for (int64_t dim : llvm::seq(rankOf(result().value))) {
      SmallVector<Place> places;
      for (Port &port : rule.ports)
        if (port.dims.size() == result().dims.size())
          places.emplace_back(&port, dim);
      link(getRole(dim), places);
    }
  }
  void linkShifted(function_ref<bool(int64_t)> isShifted) {
    linkEach([&](int64_t dim) {
      return isShifted(dim) ? Factor::Shifted : Factor::Free;
    });
  }

  void add(SliceOp slice) {
    linkShifted([&](int64_t dim) {
      return shapeOf(slice)[dim] != shapeOf(slice.getOperand())[dim];
    });
  }
  void add(PadOp pad) {
    linkShifted([&](int64_t dim) {
      return pad.getEdgePaddingLow()[dim] || pad.getEdgePaddingHigh()[dim] ||
             pad.getInteriorPadding()[dim];
    });
  }
  void add(ReverseOp reverse) {
    linkShifted([&](int64_t dim) {
      return llvm::is_contained(reverse.getDimensions(), dim);
    });
  }
  void add(ConcatenateOp join) {
    // So a roll moves each element once.
    for (size_t i = 0; i < rule.numOperands; ++i)
      if (SliceOp slice = getJoinedSlice(join, i))
        operand(i).value = slice.getOperand();
    linkShifted([&](uint64_t dim) { return dim == join.getDimension(); });
  }
  void add(ReduceWindowOp pool) {
    Window window(pool);
    linkShifted([&](int64_t dim) {
      return window.sizes[dim] * window.strides[dim] *
                     window.baseDilations[dim] !=
                 1 ||
             window.low[dim] || window.high[dim];
    });
  }
  void add(SortOp sort) {
    int64_t rank = rankOf(result().value);
    linkEach([&](int64_t dim) {
      return dim == (int64_t(sort.getDimension()) + rank) % rank ? Factor::Whole
                                                                 : Factor::Free;
    });
  }

  /// Only where windows tile the operand.
  void add(SelectAndScatterOp pool) {
    Window window(pool);
    for (auto [dim, count] : llvm::enumerate(shapeOf(pool.getSource())))
      if (window.sizes[dim] == window.strides[dim] && !window.low[dim] &&
          !window.high[dim] && count * window.sizes[dim] == shapeOf(pool)[dim])
        link(Factor::Free,
             {{&operand(0), dim}, {&operand(1), dim}, {&result(), dim}}, count);
  }

  void add(ReshapeOp reshape) {
    for (const auto &[from, to] : findReshapeGroups(reshape)) {
      Shape left = pick(shapeOf(reshape.getOperand()), from);
      Shape right = pick(shapeOf(reshape), to);
      for (size_t i = 0, j = 0; i < left.size();) {
        int64_t size = std::gcd(left[i], right[j]);
        link(Factor::Free, {{&operand(0), from[i]}, {&result(), to[j]}}, size);
        left[i] /= size;
        right[j] /= size;
        if (left[i] != 1 && right[j] != 1)
          break;
        i += left[i] == 1;
        j += right[j] == 1;
      }
    }
    rule.priority = Rule::kSameElements;
  }

  /// Such as an argmax, whose parts combine if they stay in their order.
  static bool isSelection(ReduceOp reduce) {
    return !isFold(reduce) &&
           llvm::all_of(
               reduce.getBody().front().back().getOperands(),
               [](Value each) { return each.getDefiningOp<SelectOp>(); });
  }

  void add(ReduceOp reduce) {
    Operation *monoid = getMonoidOp(reduce.getBody());
    rule.isOrdered = !monoid && !isReorderable(reduce);
    bool canSplit =
        rule.isOrdered
            ? reduce.getDimensions().size() == 1 && isSelection(reduce)
        : monoid
            ? canRepeat(reduce.getInitValues()[0], monoid)
            : llvm::all_of(
                  llvm::enumerate(reduce.getInitValues()), [&](auto init) {
                    return canRepeat(init.value(), reduce.getBody()
                                                       .front()
                                                       .back()
                                                       .getOperand(init.index())
                                                       .getDefiningOp());
                  });
    Index kept = tieResults();
    Index reduced = create(getReducedShape(reduce),
                           canSplit ? Factor::Summed : Factor::Whole);
    for (size_t i = 0; i < reduce.getInputs().size(); ++i)
      tie(operand(i), mapReduce(reduce, kept, reduced));
  }

  void add(DotGeneralOp dot) {
    DotDimensionsAttr dims = dot.getDotDimensionNumbers();
    int64_t next = 0;
    for (auto [left, right] : llvm::zip(dims.getLhsBatchingDimensions(),
                                        dims.getRhsBatchingDimensions()))
      link(Factor::Free,
           {{&operand(0), left}, {&operand(1), right}, {&result(), next++}});
    for (int64_t dim : otherDims(rankOf(dot.getLhs()),
                                 join(dims.getLhsBatchingDimensions(),
                                      dims.getLhsContractingDimensions())))
      link(Factor::Free, {{&operand(0), dim}, {&result(), next++}});
    for (int64_t dim : otherDims(rankOf(dot.getRhs()),
                                 join(dims.getRhsBatchingDimensions(),
                                      dims.getRhsContractingDimensions())))
      link(Factor::Free, {{&operand(1), dim}, {&result(), next++}});
    for (auto [left, right] : llvm::zip(dims.getLhsContractingDimensions(),
                                        dims.getRhsContractingDimensions()))
      link(Factor::Summed, {{&operand(0), left}, {&operand(1), right}});
  }

  void add(ConvolutionOp conv) {
    ConvDimensionsAttr dims = conv.getDimensionNumbers();
    ArrayRef<int64_t> in = dims.getInput(), kernel = dims.getKernel(),
                      out = dims.getOutput();
    Port *x = &operand(0), *w = &operand(1), *y = &result();
    auto featureGroups = int64_t(conv.getFeatureGroupCount());
    int64_t groups = featureGroups * int64_t(conv.getBatchGroupCount());
    link(Factor::Free,
         {{x, in[featureGroups > 1]}, {w, kernel[1]}, {y, out[1]}}, groups);
    // Within a group, only what the groups are not part of can be cut.
    link(Factor::Free, {{x, in[0]}, {y, out[0]}}, shapeOf(conv)[out[0]]);
    if (groups == 1)
      link(Factor::Free, {{w, kernel[1]}, {y, out[1]}});
    if (featureGroups == 1)
      link(Factor::Summed, {{x, in[1]}, {w, kernel[0]}});
    for (size_t i = 2; i < in.size(); ++i) {
      if (!sumsOverWindow(conv, i - 2)) {
        link(Factor::Shifted, {{x, in[i]}, {y, out[i]}});
        continue;
      }
      link(Factor::Shifted, {{x, in[i]}, {w, kernel[i]}},
           shapeOf(conv.getRhs())[kernel[i]]);
      // Its zeros would turn an infinity into NaN.
      rule.factors.back().mustDivide = true;
    }
  }

  /// A variable for each start at which a slice of `sizes` fits. Along one of
  /// size 1, the device that holds the start does the work.
  Index createStarts(ArrayRef<int64_t> whole, ArrayRef<int64_t> sizes,
                     Factor::Role role) {
    Shape counts;
    for (auto [all, size] : llvm::zip(whole, sizes))
      counts.push_back(all - size + 1);
    return create(counts, role);
  }

  /// The others must add what changes no bit.
  static Factor::Role getLookupRole(Value table) {
    return isNarrowFloat(elementOf(table)) && getBitWidth(elementOf(table)) < 16
               ? Factor::Whole
               : Factor::Summed;
  }

  void tieSlices(const SliceIndexing &dims, Port &indices, Index slices,
                 ArrayRef<Port *> wholes, Factor::Role role) {
    ArrayRef<int64_t> shape = shapeOf(wholes[0]->value);
    Shape sizes(shape.size(), 1);
    for (auto [dim, along] :
         llvm::zip(dims.getOperandWindowDims(), dims.window))
      sizes[dim] = slices[along].getRange().max + 1;
    Index starts = createStarts(pick(shape, dims.indexed),
                                pick(sizes, dims.indexed), role);
    tie(indices, mapSlicesToIndices(context, dims, slices, 0));
    for (Port *whole : wholes)
      tie(*whole, mapSlicesToOperand(context, dims, slices, starts));
  }

  void add(GatherOp gather) {
    tieSlices(SliceIndexing(gather), operand(1), tieResults(), &operand(0),
              getLookupRole(gather));
  }

  void add(ScatterOp scatter) {
    size_t count = scatter.getInputs().size();
    SliceIndexing dims(scatter);
    Index slices = create(shapeOf(scatter.getUpdates()[0]));
    SmallVector<Port *> wholes;
    for (size_t i = 0; i < count; ++i) {
      tie(operand(count + 1 + i), slices);
      wholes.append({&operand(i), &rule.ports[rule.numOperands + i]});
    }
    tieSlices(dims, operand(count), slices, wholes, Factor::Free);
    Operation *monoid = getMonoidOp(scatter.getUpdateComputation());
    for (auto [along, dim] :
         llvm::zip(dims.getPickingDims(), dims.getIndicesDims()))
      if (const IndexAtom *variable = slices[along].getAtom();
          variable && !llvm::is_contained(dims.indicesBatch, dim))
        rule.factors[numbers[variable]].role =
            monoid && getIdentity(monoid) ? Factor::Summed : Factor::Whole;
  }

  void add(DynamicSliceOp slice) {
    Index index = tieResults();
    Index starts = createStarts(shapeOf(slice.getOperand()), shapeOf(slice),
                                getLookupRole(slice));
    for (auto [position, start] : llvm::zip(index, starts))
      position = position + start;
    tie(operand(0), index);
  }

  void add(DynamicUpdateSliceOp update) {
    Index index = tieResults();
    tie(operand(0), index);
    for (auto [dim, size] : llvm::enumerate(shapeOf(update.getUpdate())))
      if (size == shapeOf(update)[dim])
        operand(1).dims[dim] = result().dims[dim];
  }

  void add(TriangularSolveOp solve) {
    int64_t rank = rankOf(solve), free = rank - (solve.getLeftSide() ? 1 : 2);
    tieLeading(rank - 2);
    link(Factor::Free, {{&operand(1), free}, {&result(), free}});
  }

  void add(CollectiveOp collective) {
    CollectiveKind kind = collective.getKind();
    bool isExchange = kind == CollectiveKind::AllToAll;
    int64_t in = isExchange || kind == CollectiveKind::SumScatter;
    int64_t out = isExchange || kind == CollectiveKind::AllGather;
    for (int64_t dim = out; dim < rankOf(collective); ++dim)
      link(Factor::Free, {{&operand(0), dim - out + in}, {&result(), dim}});
    rule.priority = Rule::kSameElements;
  }

  void addManual(const Sharding &sharding, bool isResultWhole,
                 ArrayRef<Axis> mesh) {
    Port *whole = &rule.ports[isResultWhole],
         *local = &rule.ports[!isResultWhole];
    for (auto [dim, axes] : llvm::enumerate(sharding)) {
      if (!axes.empty()) {
        link(Factor::Manual, {{whole, dim}}, countPlaces(axes));
        rule.factors.back().axes = refine(axes, mesh);
      }
      link(Factor::Free, {{whole, dim}, {local, dim}},
           shapeOf(local->value)[dim]);
    }
    rule.priority = Rule::kSameElements;
  }

  Operation *op = nullptr;
  IndexContext context;
  DenseMap<const IndexAtom *, unsigned> numbers;
};
} // namespace

Rule getIdentityRule(Value from, Value to) {
  RuleBuilder builder(from, to);
  builder.tieLeading(rankOf(to));
  builder.rule.priority = Rule::kSameElements;
  return builder.finish();
}

SmallVector<Rule, 1> getRules(Operation *op, ArrayRef<Axis> mesh) {
  RuleBuilder builder(op);
  bool isEmpty = llvm::any_of(builder.rule.ports, [](const Port &port) {
    return sizeOf(port.value) == 0;
  });
  if (op->getNumResults() != 0 && (!isEmpty || isa<ToLocalOp, ToWholeOp>(op)))
    builder.describe(mesh);
  SmallVector<Rule, 1> rules = {builder.finish()};
  if (auto reshape = dyn_cast<ReshapeOp>(op); reshape && !isEmpty)
    if (RuleBuilder other(op); other.addRealigned(reshape))
      rules.push_back(other.finish());
  return rules;
}

SmallVector<std::pair<Shape, Shape>> findReshapeGroups(ReshapeOp op) {
  ArrayRef<int64_t> from = shapeOf(op.getOperand()), to = shapeOf(op);
  SmallVector<std::pair<Shape, Shape>> groups;
  int64_t left = 1, right = 1;
  for (int64_t i = 0, j = 0; i < std::ssize(from) || j < std::ssize(to);) {
    bool takesLeft = i < std::ssize(from) && left <= right;
    int64_t dim = takesLeft ? i++ : j++, size = takesLeft ? from[dim] : to[dim];
    if (size == 1)
      continue;
    if (left == right)
      groups.emplace_back();
    (takesLeft ? groups.back().first : groups.back().second).push_back(dim);
    (takesLeft ? left : right) *= size;
  }
  return groups;
}

bool isCumulative(Operation *op) {
  auto pool = dyn_cast<ReduceWindowOp>(op);
  Operation *monoid = pool ? getMonoidOp(pool.getBody()) : nullptr;
  if (!monoid || !canRepeat(pool.getInitValues()[0], monoid))
    return false;
  Window window(pool);
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  return shape == shapeOf(op->getResult(0)) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t dim) {
           return window.strides[dim] * window.dilations[dim] *
                          window.baseDilations[dim] ==
                      1 &&
                  window.low[dim] * window.high[dim] == 0 &&
                  (window.sizes[dim] == 1 ||
                   (window.sizes[dim] == shape[dim] &&
                    product(window.sizes) == shape[dim]));
         });
}

bool sumsOverWindow(ConvolutionOp op, size_t spatial) {
  ConvDimensionsAttr dims = op.getDimensionNumbers();
  return shapeOf(op.getRhs())[dims.getKernel()[spatial + 2]] >
             shapeOf(op)[dims.getOutput()[spatial + 2]] &&
         !(op.getWindowReversal() && (*op.getWindowReversal())[spatial]);
}

SliceOp getJoinedSlice(ConcatenateOp op, size_t number) {
  auto slice = op.getInputs()[number].getDefiningOp<SliceOp>();
  if (!slice || slice.getStrides()[op.getDimension()] != 1)
    return nullptr;
  Shape shape(shapeOf(slice.getOperand()));
  shape[op.getDimension()] = shapeOf(slice)[op.getDimension()];
  return shape == shapeOf(slice) ? slice : nullptr;
}

} // namespace hloc::partition
