#include "compiler/import/builder/ArrayBuilder.h"
#include "ir/chlo/Chlo.h"

namespace hloc {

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

void ArrayBuilder::fillBody(Region &body, Combiner combiner, Type element) {
  OpBuilder::InsertionGuard restore(builder);
  Type scalar = RankedTensorType::get({}, element);
  Block *block = builder.createBlock(&body, {}, {scalar, scalar}, {loc, loc});
  create<ReturnOp>(Value(combine(combiner, wrap(block->getArgument(0)),
                                 wrap(block->getArgument(1)))));
}

Value ArrayBuilder::getNeutral(Combiner combiner, Type element) {
  bool isMin = combiner == Combiner::Min;
  if (!isMin && combiner != Combiner::Max && combiner != Combiner::LogSumExp)
    return splat({}, element, combiner == Combiner::Mul);
  if (!element.isInteger())
    return splat({}, element, isMin ? HUGE_VAL : -HUGE_VAL);
  unsigned bits = getBitWidth(element);
  APInt highest = isUnsigned(element) ? APInt::getMaxValue(bits)
                                      : APInt::getSignedMaxValue(bits);
  return constant(createIntegerSplat(RankedTensorType::get({}, element),
                                     isMin ? highest : ~highest));
}

Expr ArrayBuilder::reduceOver(Combiner combiner, Value input,
                              ArrayRef<int64_t> dims) {
  if (dims.empty())
    return wrap(input);
  ReduceOp op = reduce(input, getNeutral(combiner, elementOf(input)), dims);
  fillBody(op.getBody(), combiner, elementOf(input));
  return wrap(op.getResult(0));
}

Expr ArrayBuilder::mean(Expr x, ArrayRef<int64_t> dims) {
  if (x.getElement().isInteger() && x.getBits() < 64)
    x = x.convert(builder.getI64Type());
  Expr sum = reduceOver(Combiner::Add, x, dims);
  return sum / spreadSize(product(pick(sizesOf(x), dims)), sum);
}

Expr ArrayBuilder::reduceAndSpread(Combiner combiner, Value x, int64_t dim) {
  return wrap(broadcast(reduceOver(combiner, x, dim), shapeOf(x),
                        otherDims(rankOf(x), dim)));
}

Expr ArrayBuilder::findExtreme(Combiner combiner, Expr x, int64_t dim) {
  ArrayRef<int64_t> shape = shapeOf(x);
  require(sizesOf(x)[dim].isAtLeast(1), "the axis is empty");
  if (isFloat(x.getElement()))
    x = x.unless(x.isNan(),
                 expand(getNeutral(combiner, x.getElement()), shape));
  Expr index =
      positions(shape, dim)
          .unless(x.differs(reduceAndSpread(combiner, x, dim)), shape[dim]);
  return reduceOver(Combiner::Min, index, dim);
}

Expr ArrayBuilder::scan(Combiner combiner, Expr x, int64_t dim, bool isReversed,
                        bool isExclusive) {
  int64_t rank = rankOf(x), size = shapeOf(x)[dim];
  if (size == 0)
    return x;
  if (isExclusive) {
    Shape none(rank), low = none, high = none;
    low[dim] = isReversed ? -1 : 1;
    high[dim] = -low[dim];
    x = wrap(pad(x, getNeutral(combiner, x.getElement()), low, high, none));
  }
  Window window(Shape(rank, 1));
  window.sizes[dim] = size;
  (isReversed ? window.high : window.low)[dim] = size - 1;
  return reduceWindows(combiner, x, window);
}

std::pair<Value, Value> ArrayBuilder::findLargest(Value x, const Size &count) {
  x = adopt(x);
  Shape shape(shapeOf(x));
  shape.back() = count.getBound();
  auto top =
      create<chlo::TopKOp>(typeOf(x).clone(shape),
                           RankedTensorType::get(shape, builder.getI32Type()),
                           x, uint64_t(shape.back()), /*is_stable=*/nullptr);
  if ((extents.varies(x) || !count.isFixed()) &&
      failed(adoptVaryingTopK(extents, top, count)))
    fail("there are not {0} elements", count.toString());
  return {skipPending(top.getValues()), top.getIndices()};
}

Expr ArrayBuilder::softmax(Expr x, int64_t dim) {
  Expr powers = (x - reduceAndSpread(Combiner::Max, x, dim)).exp();
  return powers / reduceAndSpread(Combiner::Add, powers, dim);
}

Expr ArrayBuilder::logSoftmax(Expr x, int64_t dim) {
  Expr shifted = x - reduceAndSpread(Combiner::Max, x, dim);
  return shifted - reduceAndSpread(Combiner::Add, shifted.exp(), dim).log();
}

} // namespace hloc
