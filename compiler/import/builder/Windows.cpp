#include "compiler/import/builder/ArrayBuilder.h"

namespace hloc {

DenseIntElementsAttr ArrayBuilder::getPadding(const Window &window) {
  Shape pairs;
  for (auto [low, high] : llvm::zip(window.low, window.high))
    pairs.append({low, high});
  return DenseIntElementsAttr::get(
      RankedTensorType::get({int64_t(window.low.size()), 2},
                            builder.getI64Type()),
      pairs);
}

int64_t getSpan(int64_t count, int64_t step) {
  return count == 0 ? 0 : (count - 1) * step + 1;
}

Shape countPositions(ArrayRef<int64_t> input, const Window &w) {
  Shape counts;
  for (auto [d, size] : llvm::enumerate(input)) {
    int64_t room = getSpan(size, w.baseDilations[d]) + w.low[d] + w.high[d] -
                   getSpan(w.sizes[d], w.dilations[d]);
    counts.push_back(room < 0 ? 0 : room / w.strides[d] + 1);
  }
  return counts;
}

Expr ArrayBuilder::reduceWindows(Combiner combiner, Value input,
                                 const Window &w) {
  auto list = [&](ArrayRef<int64_t> values) {
    return builder.getDenseI64ArrayAttr(values);
  };
  auto op = create<ReduceWindowOp>(
      TypeRange(typeOf(input).clone(countPositions(shapeOf(input), w))),
      ValueRange(input), ValueRange(getNeutral(combiner, elementOf(input))),
      list(w.sizes), list(w.strides), list(w.baseDilations), list(w.dilations),
      getPadding(w));
  fillBody(op.getBody(), combiner, elementOf(input));
  return wrap(op.getResult(0));
}

Expr ArrayBuilder::divideByCounts(Expr sums, ArrayRef<int64_t> input,
                                  const Window &w) {
  Shape shape = countPositions(input, w);
  if (shapeOf(sums) != ArrayRef(shape))
    fail("the gradient must have the shape {0}", toString(shape));
  Expr counts = wrap(splat(shape, sums.getElement(), 1));
  double inner = 1;
  for (auto [d, size] : llvm::enumerate(input)) {
    if (w.low[d] == 0 && w.high[d] == 0) {
      inner *= double(w.sizes[d]);
      continue;
    }
    Expr start = positions(shape[d], 0) * w.strides[d] - w.low[d];
    Expr count = (start + w.sizes[d]).min(size) - start.max(0);
    counts =
        counts * along(count.convert(sums.getElement()), counts, int64_t(d));
  }
  return sums / (counts * inner);
}

Value ArrayBuilder::convolve(Value input, Value filter, const Window &w,
                             ArrayRef<Shape> layouts, ArrayRef<int64_t> shape,
                             int64_t featureGroups, int64_t batchGroups) {
  auto list = [&](ArrayRef<int64_t> values) {
    return builder.getDenseI64ArrayAttr(values);
  };
  return create<ConvolutionOp>(
      typeOf(input).clone(shape), input, filter, list(w.strides), getPadding(w),
      list(w.baseDilations), list(w.dilations), DenseBoolArrayAttr(),
      ConvDimensionsAttr::get(builder.getContext(), layouts[0], layouts[1],
                              layouts[2]),
      uint64_t(featureGroups), uint64_t(batchGroups), ArrayAttr());
}

void padToKeepSize(Window &w, ArrayRef<int64_t> input) {
  for (auto [d, size] : llvm::enumerate(input)) {
    int64_t covered =
        getSpan(llvm::divideCeilSigned(size, w.strides[d]), w.strides[d]) - 1 +
        getSpan(w.sizes[d], w.dilations[d]);
    int64_t total = size == 0 ? 0 : std::max<int64_t>(covered - size, 0);
    w.low[d] = total / 2;
    w.high[d] = total - w.low[d];
  }
}

} // namespace hloc
