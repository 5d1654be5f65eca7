// The ops that combine many elements. Reductions go in order from the initial
// value, and contractions of floats sum in f64.

#include "ir/evaluator/Ops.h"
#include "ir/stablehlo/Window.h"

namespace hloc::reference {

/// For each index into the results of `op`, `reduce` feeds elements to the body
/// of `op`.
static Tensors reduceEach(
    Operation *op, const Operands &in,
    function_ref<void(const Shape &, function_ref<void(const Scalars &)>)>
        reduce) {
  Tensors results;
  for (Type type : op->getResultTypes())
    results.emplace_back(type);
  forEachIndex(results[0].getShape(), [&](const Shape &index) {
    Scalars sums;
    for (auto [i, result] : llvm::enumerate(results))
      sums.push_back(convert(in[results.size() + i].elements[0],
                             result.type.getElementType()));
    reduce(index, [&](const Scalars &next) {
      sums.append(next);
      sums = in.call(op->getRegion(0), sums);
    });
    for (auto [result, sum] : llvm::zip(results, sums))
      result[index] = sum;
  });
  return results;
}

static Scalars read(const Operands &in, size_t first, size_t count,
                    ArrayRef<int64_t> index) {
  Scalars scalars;
  for (size_t i = first; i < first + count; ++i)
    scalars.push_back(in[i][index]);
  return scalars;
}

Tensors evaluate(ReduceOp op, const Operands &in) {
  ArrayRef<int64_t> shape = in[0].getShape();
  Shape kept = otherDims(shape.size(), op.getDimensions());
  Shape reduced = otherDims(shape.size(), kept), from(shape);
  return reduceEach(op, in, [&](const Shape &index, auto feed) {
    place(from, kept, index);
    forEachIndex(pick(shape, reduced), [&](const Shape &inner) {
      place(from, reduced, inner);
      feed(read(in, 0, op.getNumResults(), from));
    });
  });
}

/// Where an element of a window lies in the input; outside it for padding.
static Shape locate(const Window &window, ArrayRef<int64_t> position,
                    ArrayRef<int64_t> offset) {
  Shape index;
  for (size_t d = 0; d < position.size(); ++d) {
    int64_t dilated = position[d] * window.strides[d] +
                      offset[d] * window.dilations[d] - window.low[d];
    int64_t step = window.baseDilations[d];
    index.push_back(dilated % step == 0 ? dilated / step : -1);
  }
  return index;
}

Tensors evaluate(ReduceWindowOp op, const Operands &in) {
  Window window(op);
  size_t count = op.getNumResults();
  return reduceEach(op, in, [&](const Shape &position, auto feed) {
    forEachIndex(window.sizes, [&](const Shape &offset) {
      Shape from = locate(window, position, offset);
      feed(in[0].contains(from) ? read(in, 0, count, from)
                                : read(in, count, count, {}));
    });
  });
}

Tensor evaluate(SelectAndScatterOp op, const Operands &in) {
  Window window(op);
  Tensor result(op.getType(), [&](const Shape &) {
    return convert(in[2].elements[0], elementOf(op));
  });
  forEachIndex(in[1].getShape(), [&](const Shape &position) {
    std::optional<Shape> best;
    forEachIndex(window.sizes, [&](const Shape &offset) {
      Shape next = locate(window, position, offset);
      if (in[0].contains(next) &&
          (!best ||
           !in.call(op.getSelect(), {in[0][*best], in[0][next]})[0].bits))
        best = next;
    });
    if (best)
      result[*best] =
          in.call(op.getScatter(), {result[*best], in[1][position]})[0];
  });
  return result;
}

Tensors evaluate(SortOp op, const Operands &in) {
  Tensors results;
  for (const Tensor *input : in.tensors)
    results.push_back(*input);
  Shape rows(in[0].getShape());
  size_t dim = (op.getDimension() + rows.size()) % rows.size();
  int64_t length = std::exchange(rows[dim], 1);
  forEachIndex(rows, [&](const Shape &row) {
    auto at = [&](int64_t position) {
      Shape index = row;
      index[dim] = position;
      return index;
    };
    Shape order = dimRange(0, length);
    llvm::stable_sort(order, [&](int64_t lhs, int64_t rhs) {
      Scalars arguments;
      for (const Tensor *input : in.tensors)
        arguments.append({(*input)[at(lhs)], (*input)[at(rhs)]});
      return in.call(op.getComparator(), arguments)[0].bits != 0;
    });
    for (auto [i, result] : llvm::enumerate(results))
      for (auto [to, from] : llvm::enumerate(order))
        result[at(to)] = in[i][at(from)];
  });
  return results;
}

namespace {
class SumOfProducts {
public:
  explicit SumOfProducts(Type element) : element(element), sum{element} {
    Type f64 = Float64Type::get(element.getContext());
    if (!element.isInteger())
      sum.type = isComplex(element) ? ComplexType::get(f64) : f64;
  }

  void include(Scalar lhs, Scalar rhs) {
    sum = add(sum, multiply(convert(lhs, sum.type), convert(rhs, sum.type)));
  }
  Scalar get() const { return convert(sum, element); }

private:
  Type element;
  Scalar sum;
};
} // namespace

Tensor evaluate(DotGeneralOp op, const Operands &in) {
  DotDimensionsAttr dims = op.getDotDimensionNumbers();
  ArrayRef<int64_t> batch[] = {dims.getLhsBatchingDimensions(),
                               dims.getRhsBatchingDimensions()};
  ArrayRef<int64_t> summed[] = {dims.getLhsContractingDimensions(),
                                dims.getRhsContractingDimensions()};
  auto computeOne = [&](const Shape &index) {
    Shape at[] = {Shape(in[0].getShape()), Shape(in[1].getShape())};
    ArrayRef<int64_t> rest = ArrayRef(index).drop_front(batch[0].size());
    for (int side : {0, 1}) {
      Shape free = otherDims(at[side].size(), join(batch[side], summed[side]));
      place(at[side], batch[side], ArrayRef(index).take_front(batch[0].size()));
      place(at[side], free, rest.take_front(free.size()));
      rest = rest.drop_front(free.size());
    }
    SumOfProducts sum(elementOf(op));
    forEachIndex(pick(in[0].getShape(), summed[0]), [&](const Shape &inner) {
      for (int side : {0, 1})
        place(at[side], summed[side], inner);
      sum.include(in[0][at[0]], in[1][at[1]]);
    });
    return sum.get();
  };
  return {op.getType(), computeOne};
}

Tensor evaluate(ConvolutionOp op, const Operands &in) {
  Window window(op);
  ConvDimensionsAttr dims = op.getDimensionNumbers();
  Shape kernel = pick(in[1].getShape(), dims.getKernel());
  int64_t batch = shapeOf(op)[dims.getOutput()[0]];
  ArrayRef<bool> isReversed = op.getWindowReversal().value_or(ArrayRef<bool>());
  auto computeOne = [&](const Shape &index) {
    Shape output = pick(index, dims.getOutput()), lhs = index, rhs = index;
    int64_t batchGroup = output[1] / (kernel[1] / op.getBatchGroupCount());
    int64_t featureGroup = output[1] / (kernel[1] / op.getFeatureGroupCount());
    SumOfProducts sum(elementOf(op));
    forEachIndex(window.sizes, [&](Shape offset) {
      Shape from = locate(window, ArrayRef(output).drop_front(2), offset);
      for (auto [d, reverses] : llvm::enumerate(isReversed))
        offset[d] = reverses ? window.sizes[d] - 1 - offset[d] : offset[d];
      for (int64_t feature = 0; feature < kernel[0]; ++feature) {
        place(lhs, dims.getInput(),
              join(Shape{batchGroup * batch + output[0],
                         featureGroup * kernel[0] + feature},
                   from));
        place(rhs, dims.getKernel(), join(Shape{feature, output[1]}, offset));
        sum.include(in[0].contains(lhs) ? in[0][lhs]
                                        : Scalar{in[0].type.getElementType()},
                    in[1][rhs]);
      }
    });
    return sum.get();
  };
  return {op.getType(), computeOne};
}

} // namespace hloc::reference
