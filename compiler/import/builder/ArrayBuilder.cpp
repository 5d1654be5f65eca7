#include "compiler/import/builder/ArrayBuilder.h"
#include "compiler/import/refusals/Limits.h"

namespace hloc {

int64_t ArrayBuilder::axis(int64_t given, int64_t rank) {
  if (given >= -rank && given < rank)
    return given < 0 ? given + rank : given;
  fail("there is no axis {0} among {1}", given, rank);
  return 0;
}

Value ArrayBuilder::makeIntegers(ArrayRef<int64_t> values, Type element) {
  if (!element.isInteger()) {
    fail("{0} is not a type of integers", element);
    element = builder.getI64Type();
  }
  unsigned width = element.getIntOrFloatBitWidth();
  SmallVector<APInt> all;
  for (int64_t value : values) {
    if (!llvm::isIntN(width + isUnsigned(element), value))
      fail("{0} does not fit the type {1}", value, element);
    all.push_back(APInt(64, value).sextOrTrunc(width));
  }
  return constant(DenseElementsAttr::get(
      RankedTensorType::get({int64_t(all.size())}, element), all));
}

Value ArrayBuilder::makeInteger(int64_t value, Type element) {
  return reshape(makeIntegers(value, element), {});
}

Expr ArrayBuilder::zeros(ArrayRef<int64_t> shape, Type element) {
  return expand(splat({}, element, 0), shape);
}

Expr ArrayBuilder::positions(ArrayRef<int64_t> shape, int64_t dim) {
  return wrap(iota(shape, builder.getI32Type(), dim));
}

Shape ArrayBuilder::getCommonShape(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Shape shape(a.size() < b.size() ? b : a);
  for (auto [size, other] : llvm::zip(
           llvm::reverse(shape), llvm::reverse(a.size() < b.size() ? a : b)))
    if (size == 1)
      size = other;
    else if (other != 1 && other != size)
      fail("the shapes {0} and {1} do not broadcast", toString(a), toString(b));
  return shape;
}

Expr ArrayBuilder::expand(Value value, ArrayRef<int64_t> shape) {
  auto rank = int64_t(shape.size());
  if (!isSound(shape))
    fail("no tensor can have the shape {0}: {1}", toString(shape),
         kShapeLimits);
  else if (ArrayRef(getCommonShape(shapeOf(value), shape)) != shape)
    fail("the shape {0} does not broadcast to {1}", toString(shapeOf(value)),
         toString(shape));
  if (hasFailed())
    return wrap(splat(Shape(rank, 1), elementOf(value), 0));
  return wrap(broadcast(value, shape, dimRange(rank - rankOf(value), rank)));
}

Expr ArrayBuilder::along(Value vector, Value like, int64_t dim) {
  Sizes sizes = sizesOf(like), given = sizesOf(vector);
  if (given.size() == 1 && loose.contains(like) &&
      sizes[dim] == given[0].getBound())
    sizes[dim] = given[0];
  require(given.size() == 1 ? given[0].equals(sizes[dim]) : 0,
          "expected {0} values, one for each channel, but got the shape {1}",
          sizes[dim].toString(), describeSizes(given));
  Expr spread = broadcastTo(vector, sizes, dim);
  loose.insert(spread);
  return spread;
}

Value ArrayBuilder::insertAxis(Value value, int64_t at) {
  Sizes sizes = sizesOf(value);
  sizes.insert(sizes.begin() + axis(at, rankOf(value) + 1), 1);
  return reshapeTo(value, sizes);
}

Value ArrayBuilder::tile(Value value, ArrayRef<Size> multiples) {
  Sizes spread, sizes;
  Shape dims;
  if (std::ssize(multiples) != rankOf(value))
    fail("there must be a multiple for each axis");
  for (auto [multiple, size] : llvm::zip(multiples, sizesOf(value))) {
    if (!isSound({multiple.getBound(), size.getBound()}))
      fail("the result is too large: {0}", kShapeLimits);
    if (hasFailed())
      break;
    if (multiple != 1)
      spread.push_back(multiple);
    dims.push_back(int64_t(spread.size()));
    spread.push_back(size);
    sizes.push_back(multiple * size);
  }
  return hasFailed() ? value
                     : reshapeTo(broadcastTo(value, spread, dims), sizes);
}

Expr widen(Expr value) {
  return isNarrowFloat(value.getElement())
             ? value.convert(value.getBuilder().builder.getF32Type())
             : value;
}

/// Whether truncating division rounded up.
static Expr roundsUp(Expr remainder, Expr divisor) {
  return remainder.differs(0) & (remainder < 0).differs(divisor < 0);
}

Expr floorDivide(Expr x, Expr y) {
  if (!x.getElement().isInteger())
    return (x / y).apply<FloorOp>();
  return x / y - roundsUp(x.apply<RemOp>(y), y).convert(x.getElement());
}

Expr floorModulo(Expr x, Expr y) {
  Expr remainder = x.apply<RemOp>(y);
  return remainder.unless(roundsUp(remainder, y), remainder + y);
}

} // namespace hloc
