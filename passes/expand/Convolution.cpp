// A convolution as a product of its windows and its kernel, with the groups as
// the batch. Products are summed in the order in which the input lies in
// memory.

#include "ir/base/Dims.h"
#include "ir/hloc/Annotations.h"
#include "ir/sizes/Limits.h"
#include "passes/expand/Windows.h"

namespace hloc {

/// [group, batch, positions..., feature, offsets...]
static Value getGroupedWindows(HloBuilder &b, ConvolutionOp op) {
  ArrayRef<int64_t> dims = op.getDimensionNumbers().getInput();
  ArrayRef<int64_t> spatial = dims.drop_front(2);
  int64_t rank = dims.size();
  Window given(op), window(Shape(rank, 1));
  for (Shape Window::*field :
       {&Window::sizes, &Window::strides, &Window::dilations,
        &Window::baseDilations, &Window::low, &Window::high})
    for (auto [dim, value] : llvm::zip(spatial, given.*field))
      (window.*field)[dim] = value;
  Value input = op.getLhs();
  Value windows =
      takeWindows(b, input, b.splat({}, elementOf(input), 0), window);

  auto getOffsetDims = [&](ArrayRef<int64_t> of) {
    return llvm::map_to_vector(of, [&](int64_t dim) { return rank + dim; });
  };
  windows = b.transpose(windows, join(dims.take_front(), spatial,
                                      dims.slice(1, 1), getOffsetDims(spatial),
                                      getOffsetDims(dims.take_front(2))));
  // At most one of the two counts is above 1.
  int64_t groups = op.getFeatureGroupCount() * op.getBatchGroupCount();
  int64_t split = op.getBatchGroupCount() > 1 ? 0 : rank - 1;
  Shape shape(shapeOf(windows).drop_back(2));
  shape[split] /= groups;
  shape.insert(shape.begin() + split, groups);
  return b.transpose(b.reshape(windows, shape),
                     join(Shape{split}, otherDims(shape.size(), split)));
}

/// With zeros at the offsets past a kernel whose size varies.
static Value maskWindows(HloBuilder &b, ConvolutionOp op, Value windows) {
  ArrayRef<int64_t> shape = shapeOf(windows);
  Type index = b.builder.getI64Type();
  for (const Limit &limit : getLimits(op, kSummedLimitsAttr)) {
    int64_t dim = std::ssize(shape) - 1;
    while (product(shape.drop_front(dim)) != limit.stride * limit.count)
      --dim;
    Value table = getSizesArgument(op->getParentOfType<func::FuncOp>());
    Value size = b.broadcast(
        b.reshape(b.slice(table, 0, limit.row, limit.row + 1), {}), shape, {});
    windows = b.select(
        b.compare(ComparisonDirection::LT, b.iota(shape, index, dim), size),
        windows, b.splatLike(windows, 0));
  }
  return windows;
}

/// [feature, offsets..., group, output feature]
static Value getGroupedKernel(HloBuilder &b, ConvolutionOp op, int64_t groups) {
  ArrayRef<int64_t> dims = op.getDimensionNumbers().getKernel();
  Shape reversed;
  for (auto [dim, isReversed] :
       llvm::zip(dims.drop_front(2),
                 op.getWindowReversal().value_or(ArrayRef<bool>())))
    if (isReversed)
      reversed.push_back(dim);
  Value kernel = b.transpose(
      b.reverse(op.getRhs(), reversed),
      join(dims.take_front(), dims.drop_front(2), dims.slice(1, 1)));
  ArrayRef<int64_t> shape = shapeOf(kernel);
  return b.reshape(
      kernel, join(shape.drop_back(), Shape{groups, shape.back() / groups}));
}

Replacement expandConvolution(HloBuilder &b, ConvolutionOp op) {
  ConvDimensionsAttr dims = op.getDimensionNumbers();
  int64_t rank = rankOf(op);
  Value windows = maskWindows(b, op, getGroupedWindows(b, op));
  Value kernel = getGroupedKernel(b, op, shapeOf(windows)[0]);

  Shape inKernel = dimRange(0, rank - 1);
  llvm::sort(inKernel, [&](int64_t x, int64_t y) {
    return dims.getInput()[x + 1] < dims.getInput()[y + 1];
  });
  Shape inWindows = pick(dimRange(rank, 2 * rank - 1), inKernel);
  // [group, batch, positions..., output feature]
  Value products = b.dot(
      windows, kernel,
      DotDimensionsAttr::get(op.getContext(), 0, rank - 1, inWindows, inKernel),
      elementOf(op));

  ArrayRef<int64_t> output = dims.getOutput();
  Shape order =
      join(output.take_front(), output.drop_front(2), output.slice(1, 1));
  Value result =
      b.reshape(b.transpose(products, join(dimRange(1, rank), Shape{0, rank})),
                pick(shapeOf(op), order));
  return {b.transpose(result, invertPermutation(order))};
}

} // namespace hloc
