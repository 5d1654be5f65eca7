// The ops that move elements about.

#include "ir/evaluator/Ops.h"
#include "ir/stablehlo/SliceIndexing.h"

namespace hloc::reference {

/// A tensor of `type` whose elements come from `source` at a changed index.
static Tensor rearrange(Type type, const Tensor &source,
                        function_ref<int64_t(const Shape &, size_t)> locate) {
  return {type, [&](const Shape &index) {
            Shape from;
            for (size_t dim = 0; dim < source.getShape().size(); ++dim)
              from.push_back(locate(index, dim));
            return source[from];
          }};
}

Tensor evaluate(BitcastConvertOp op, const Operands &in) {
  auto forEachBit = [](Type element, auto visit) {
    int64_t width = getBitWidth(getPartType(element));
    for (int64_t bit = 0; bit < getBitWidth(element); ++bit)
      visit(bit < width ? &Scalar::bits : &Scalar::imagBits, bit % width);
  };
  std::vector<bool> bits;
  for (Scalar x : in[0].elements)
    forEachBit(x.type, [&](auto part, int64_t bit) {
      bits.push_back(x.*part >> bit & 1);
    });
  Tensor result(op.getType());
  auto next = bits.begin();
  for (Scalar &x : result.elements)
    forEachBit(x.type, [&](auto part, int64_t bit) {
      x.*part |= uint64_t{*next++} << bit;
    });
  return result;
}

Tensor evaluate(BroadcastInDimOp op, const Operands &in) {
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return in[0].getShape()[d] == 1 ? 0 : index[op.getBroadcastDimensions()[d]];
  });
}

Tensor evaluate(ConcatenateOp op, const Operands &in) {
  size_t dim = op.getDimension();
  return {op.getType(), [&](Shape index) {
            size_t input = 0;
            while (index[dim] >= in[input].getShape()[dim])
              index[dim] -= in[input++].getShape()[dim];
            return in[input][index];
          }};
}

static int64_t clampStart(Scalar start, int64_t size, int64_t limit) {
  return std::clamp<int64_t>(start.toIndex(), 0, limit - size);
}

Tensor evaluate(DynamicSliceOp op, const Operands &in) {
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return index[d] + clampStart(in[1 + d].elements[0], shapeOf(op)[d],
                                 in[0].getShape()[d]);
  });
}

Tensor evaluate(DynamicUpdateSliceOp op, const Operands &in) {
  Tensor result = in[0];
  forEachIndex(in[1].getShape(), [&](const Shape &index) {
    Shape to = index;
    for (auto [d, position] : llvm::enumerate(to))
      position += clampStart(in[2 + d].elements[0], in[1].getShape()[d],
                             result.getShape()[d]);
    result[to] = in[1][index];
  });
  return result;
}

/// From an index into the slices of a gather or a scatter to the operand.
static Shape locate(const SliceIndexing &dims, const Shape &index,
                    const Tensor &starts,
                    function_ref<int64_t(Scalar, int64_t)> getStart) {
  Shape result(dims.getOperandRank(), 0), inStarts(dims.indicesRank, 0);
  place(inStarts, dims.getIndicesDims(), pick(index, dims.getPickingDims()));
  place(result, dims.getOperandWindowDims(), pick(index, dims.window));
  place(result, dims.operandBatch, pick(inStarts, dims.indicesBatch));
  for (auto [component, dim] : llvm::enumerate(dims.indexed)) {
    if (dims.vectorDim < dims.indicesRank)
      inStarts[dims.vectorDim] = component;
    result[dim] += getStart(starts[inStarts], dim);
  }
  return result;
}

Tensor evaluate(GatherOp op, const Operands &in) {
  auto getStart = [&](Scalar start, int64_t dim) {
    return clampStart(start, op.getSliceSizes()[dim], in[0].getShape()[dim]);
  };
  return {op.getType(), [&](const Shape &index) {
            Shape from = locate(SliceIndexing(op), index, in[1], getStart);
            return in[0].contains(from) ? in[0][from] : Scalar{elementOf(op)};
          }};
}

Tensors evaluate(ScatterOp op, const Operands &in) {
  size_t count = op.getNumResults();
  Tensors results;
  for (OpResult result : op.getResults())
    results.emplace_back(result.getType(), [&](const Shape &index) {
      return convert(in[result.getResultNumber()][index], elementOf(result));
    });
  forEachIndex(in[count + 1].getShape(), [&](const Shape &index) {
    Shape to = locate(SliceIndexing(op), index, in[count],
                      [](Scalar start, int64_t) { return start.toIndex(); });
    if (!results[0].contains(to))
      return;
    Scalars arguments;
    for (size_t i = 0; i < 2 * count; ++i)
      arguments.push_back(i < count ? results[i][to] : in[i + 1][index]);
    for (auto [result, value] :
         llvm::zip(results, in.call(op.getUpdateComputation(), arguments)))
      result[to] = value;
  });
  return results;
}

Tensor evaluate(IotaOp op, const Operands &) {
  Type i64 = IntegerType::get(op.getContext(), 64);
  return {op.getType(), [&](const Shape &index) {
            return convert(Scalar::ofInteger(i64, index[op.getIotaDimension()]),
                           elementOf(op));
          }};
}

Tensor evaluate(PadOp op, const Operands &in) {
  Tensor result(op.getType(), [&](const Shape &) { return in[1].elements[0]; });
  forEachIndex(in[0].getShape(), [&](const Shape &index) {
    Shape to;
    for (auto [position, low, interior] :
         llvm::zip(index, op.getEdgePaddingLow(), op.getInteriorPadding()))
      to.push_back(low + position * (interior + 1));
    if (result.contains(to))
      result[to] = in[0][index];
  });
  return result;
}

Tensor evaluate(ReshapeOp op, const Operands &in) {
  Tensor result = in[0];
  result.type = op.getType();
  return result;
}

Tensor evaluate(ReverseOp op, const Operands &in) {
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return llvm::is_contained(op.getDimensions(), d)
               ? shapeOf(op)[d] - 1 - index[d]
               : index[d];
  });
}

Tensor evaluate(SliceOp op, const Operands &in) {
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return op.getStartIndices()[d] + index[d] * op.getStrides()[d];
  });
}

Tensor evaluate(TransposeOp op, const Operands &in) {
  Shape inverse = invertPermutation(op.getPermutation());
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return index[inverse[d]];
  });
}

Tensor evaluate(WindowsOp op, const Operands &in) {
  return rearrange(op.getType(), in[0], [&](const Shape &index, size_t d) {
    return index[d] * op.getStrides()[d] +
           index[index.size() / 2 + d] * op.getDilations()[d];
  });
}

} // namespace hloc::reference
