#include "compiler/import/expand/Expansion.h"
#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

Combiner findCombiner(const Call &n) {
  constexpr std::pair<StringLiteral, Combiner> kWords[] = {
      {"Add", Combiner::Add}, {"Sum", Combiner::Add},  {"Mean", Combiner::Add},
      {"Sub", Combiner::Sub}, {"Prod", Combiner::Mul}, {"Mul", Combiner::Mul},
      {"Div", Combiner::Div}, {"Min", Combiner::Min},  {"All", Combiner::Min},
      {"Max", Combiner::Max}, {"Any", Combiner::Max}};
  for (auto [word, combiner] : kWords)
    if (n.is(word))
      return combiner;
  return Combiner::Replace;
}

static Expr combine(Combiner combiner, Expr x, Expr y) {
  bool isLogic = isBool(x.getElement());
  switch (combiner) {
  case Combiner::Replace:
    return y;
  case Combiner::Add:
    return x + y;
  case Combiner::Sub:
    return x - y;
  case Combiner::Mul:
    return x * y;
  case Combiner::Div:
    return x / y;
  case Combiner::Min:
    return isLogic ? x & y : x.min(y);
  case Combiner::Max:
    return isLogic ? x | y : x.max(y);
  case Combiner::LogSumExp:
    // Equal infinities have no difference.
    return x.max(y) + (-(x - y).abs()).unless(x.equals(y), 0).exp().log1p();
  }
  llvm_unreachable("every combiner is handled");
}

void fillBody(Call &n, Region &body, Combiner combiner, Type element) {
  OpBuilder::InsertionGuard restore(n.builder);
  Type scalar = RankedTensorType::get({}, element);
  Block *block =
      n.builder.createBlock(&body, {}, {scalar, scalar}, {n.loc, n.loc});
  n.create<ReturnOp>(Value(combine(combiner, n.wrap(block->getArgument(0)),
                                   n.wrap(block->getArgument(1)))));
}

Value getNeutral(Call &n, Combiner combiner, Type element) {
  bool isMin = combiner == Combiner::Min;
  if (!isMin && combiner != Combiner::Max && combiner != Combiner::LogSumExp)
    return n.splat({}, element, combiner == Combiner::Mul);
  if (!element.isInteger())
    return n.splat({}, element, isMin ? HUGE_VAL : -HUGE_VAL);
  unsigned bits = getBitWidth(element);
  APInt highest = isUnsigned(element) ? APInt::getMaxValue(bits)
                                      : APInt::getSignedMaxValue(bits);
  return n.constant(createIntegerSplat(RankedTensorType::get({}, element),
                                       isMin ? highest : ~highest));
}

Expr reduceOver(Call &n, Combiner combiner, Value input,
                ArrayRef<int64_t> dims) {
  if (dims.empty())
    return n.wrap(input);
  ReduceOp op =
      n.reduce(input, getNeutral(n, combiner, elementOf(input)), dims);
  fillBody(n, op.getBody(), combiner, elementOf(input));
  return n.wrap(op.getResult(0));
}

Expr widen(Expr value) {
  return isNarrowFloat(value.getElement())
             ? value.convert(value.getBuilder().builder.getF32Type())
             : value;
}

static Outputs importReduction(Call &n) {
  Shape dims = n.integers(1), shape(shapeOf(n[0]));
  for (int64_t &dim : dims)
    dim = n.axis(dim, rankOf(n[0]));
  if (n.hasFailed())
    return {};
  llvm::sort(dims);
  dims.erase(llvm::unique(dims), dims.end());
  Expr x = widen(n[0]);
  if (n.is("Mean") && x.getElement().isInteger() && x.getBits() < 64)
    x = x.convert(n.builder.getI64Type());
  if (n.is("Norm"))
    x = reduceOver(n, Combiner::Add, x * n.wrap(n.conjugate(x)), dims);
  else
    x = reduceOver(n, findCombiner(n), x, dims);
  if (n.is("Norm"))
    x = (x.getElement().isInteger() ? x.convert(n.builder.getF64Type()) : x)
            .sqrt();
  if (n.is("Mean"))
    x = x / product(pick(shape, dims));
  x = x.convert(n[0].getElement());
  for (int64_t dim : dims)
    shape[dim] = 1;
  return n.getBool("keep_dims") ? n.reshape(x, shape) : x;
}

/// The first of equal extremes.
static Outputs importArgExtreme(Call &n) {
  int64_t axis = n.axis(n.integer(1), rankOf(n[0]));
  ArrayRef<int64_t> shape = shapeOf(n[0]);
  HLOC_REQUIRE(shape[axis] > 0, "the axis is empty");
  Combiner combiner = findCombiner(n);
  Expr x = n[0];
  if (isFloat(x.getElement()))
    x = x.unless(x.isNan(),
                 n.expand(getNeutral(n, combiner, x.getElement()), shape));
  Expr extreme = n.wrap(n.broadcast(reduceOver(n, combiner, x, axis), shape,
                                    otherDims(rankOf(x), axis)));
  Expr index = n.positions(shape, axis).unless(x.differs(extreme), shape[axis]);
  return reduceOver(n, Combiner::Min, index, axis)
      .convert(n.getType("output_type", kInt64));
}

static Outputs importScan(Call &n) {
  int64_t rank = rankOf(n[0]), axis = n.axis(n.integer(1), rank);
  int64_t size = shapeOf(n[0])[axis];
  if (size == 0)
    return n[0];
  Combiner combiner = n.is("prod")  ? Combiner::Mul
                      : n.is("Log") ? Combiner::LogSumExp
                                    : Combiner::Add;
  Window window(Shape(rank, 1));
  Expr x = widen(n[0]);
  bool isReversed = n.getBool("reverse");
  Shape &behind = isReversed ? window.high : window.low;
  if (n.getBool("exclusive")) {
    Shape none(rank), low = none, high = none;
    low[axis] = isReversed ? -1 : 1;
    high[axis] = -low[axis];
    x = n.wrap(
        n.pad(x, getNeutral(n, combiner, x.getElement()), low, high, none));
  }
  window.sizes[axis] = size;
  behind[axis] = size - 1;
  return reduceWindows(n, combiner, x, window).convert(n[0].getElement());
}

static Outputs importTopK(Call &n) {
  int64_t count = n.is("V2") ? n.integer(1) : n.getInt("k");
  Shape shape(shapeOf(n[0]));
  HLOC_REQUIRE(count >= 0 && count <= shape.back(),
               "there are not {0} among {1}", count, shape.back());
  shape.back() = count;
  auto top = n.create<chlo::TopKOp>(
      typeOf(n[0]).clone(shape),
      RankedTensorType::get(shape, n.builder.getI32Type()), n[0],
      uint64_t(count), /*is_stable=*/nullptr);
  return {top.getValues(),
          n.convert(top.getIndices(), n.getType("index_type", kInt32))};
}

static Outputs importNthElement(Call &n) {
  int64_t last = rankOf(n[0]) - 1, position = n.integer(1);
  HLOC_REQUIRE(position >= 0 && position < shapeOf(n[0])[last],
               "there is no element {0}", position);
  SortOp sorted =
      buildSort(n, Value(n[0]), last, [&](ValueRange pair) -> Value {
        Expr a = n.wrap(pair[0]), b = n.wrap(pair[1]);
        return n.getBool("reverse") ? a > b : a < b;
      });
  return n.reshape(n.slice(sorted.getResult(0), last, position, position + 1),
                   shapeOf(n[0]).drop_back());
}

/// Ties count in the target's favour.
static Outputs importInTopK(Call &n) {
  Type i64 = n.builder.getI64Type();
  Expr targets = n[1].convert(i64);
  Expr own = take(n, n[0], targets, 1, 1);
  Expr better = reduceOver(n, Combiner::Add,
                           (n[0] > n.along(own, n[0], 0)).convert(i64), 1);
  Expr count = n.is("V2") ? n[2].convert(i64).spread(shapeOf(better))
                          : better.like(n.getInt("k"));
  return (better < count) & reduceOver(n, Combiner::Min, n[0].isFinite(), 1) &
         (targets >= 0) & (targets < shapeOf(n[0])[1]);
}

/// A binary search of each row, written out.
/// Both compare only with `<`, so NaN is after everything, or before it.
static Outputs importBound(Call &n) {
  int64_t size = shapeOf(n[0])[1];
  Expr count = n.zeros(shapeOf(n[1]), n.builder.getI64Type());
  for (auto step = int64_t(llvm::bit_floor(uint64_t(size))); step > 0;
       step /= 2) {
    Expr next = count + step, probe = take(n, n[0], next - 1, 1, 1);
    count = count.unless((next <= size) &
                             (n.is("Upper") ? ~(n[1] < probe) : probe < n[1]),
                         next);
  }
  return count.convert(n.getType("out_type", kInt32));
}

constexpr OpRow kRows[] = {
    {"Sum Prod Mean Min Max All Any EuclideanNorm", "ti", importReduction},
    {"ArgMax ArgMin", "rk", importArgExtreme},
    {"Cumsum Cumprod CumulativeLogsumexp", "rk", importScan},
    {"TopK", "r", importTopK, "values indices"},
    {"TopKV2", "rk", importTopK, "values indices"},
    {"NthElement", "rk", importNthElement},
    {"InTopK", "21", importInTopK},
    {"InTopKV2", "210", importInTopK},
    {"LowerBound UpperBound", "22", importBound}};

ArrayRef<OpRow> getReductionOps() { return kRows; }

} // namespace hloc::tf
