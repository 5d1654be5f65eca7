#include "ir/builder/HloBuilder.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

namespace hloc {

static int64_t resolveDim(Value value, int64_t dim) {
  return dim < 0 ? dim + rankOf(value) : dim;
}

Value HloBuilder::splat(ArrayRef<int64_t> shape, Type element, double value) {
  return constant(createSplat(RankedTensorType::get(shape, element), value));
}

Value HloBuilder::splatLike(Value like, double value) {
  return constant(createSplat(typeOf(like), value));
}

Value HloBuilder::iota(ArrayRef<int64_t> shape, Type element, int64_t dim) {
  return create<IotaOp>(RankedTensorType::get(shape, element), uint64_t(dim));
}

Value HloBuilder::compare(ComparisonDirection direction, Value lhs, Value rhs) {
  return create<CompareOp>(typeOf(lhs).clone(builder.getI1Type()), lhs, rhs,
                           direction, ComparisonTypeAttr());
}

Value HloBuilder::select(Value predicate, Value onTrue, Value onFalse) {
  return create<SelectOp>(onTrue.getType(), predicate, onTrue, onFalse);
}

Value HloBuilder::convert(Value value, Type element) {
  if (elementOf(value) == element)
    return value;
  return create<ConvertOp>(typeOf(value).clone(element), value);
}

Value HloBuilder::real(Value value) {
  return create<RealOp>(typeOf(value).clone(getPartType(elementOf(value))),
                        value);
}

Value HloBuilder::imag(Value value) {
  return create<ImagOp>(typeOf(value).clone(getPartType(elementOf(value))),
                        value);
}

Value HloBuilder::complex(Value real, Value imag) {
  return create<ComplexOp>(
      typeOf(real).clone(ComplexType::get(elementOf(real))), real, imag);
}

Value HloBuilder::conjugate(Value value) {
  if (!isComplex(elementOf(value)))
    return value;
  Value realPart = real(value);
  return complex(realPart, apply<NegOp>(imag(value)));
}

Value HloBuilder::broadcast(Value value, ArrayRef<int64_t> shape,
                            ArrayRef<int64_t> dims) {
  if (shapeOf(value) == shape && llvm::is_sorted(dims))
    return value;
  return create<BroadcastInDimOp>(typeOf(value).clone(shape), value, dims);
}

Value HloBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  if (shapeOf(value) == shape)
    return value;
  return create<ReshapeOp>(typeOf(value).clone(shape), value);
}

Value HloBuilder::transpose(Value value, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return value;
  return create<TransposeOp>(
      typeOf(value).clone(pick(shapeOf(value), permutation)), value,
      permutation);
}

Value HloBuilder::transposeMatrices(Value value) {
  int64_t rank = rankOf(value);
  return transpose(value,
                   join(dimRange(0, rank - 2), Shape{rank - 1, rank - 2}));
}

Value HloBuilder::reverse(Value value, ArrayRef<int64_t> dims) {
  if (dims.empty())
    return value;
  return create<ReverseOp>(value.getType(), value, dims);
}

Value HloBuilder::slice(Value value, int64_t dim, int64_t begin, int64_t end) {
  Shape starts(rankOf(value), 0), limits(shapeOf(value));
  starts[resolveDim(value, dim)] = begin;
  limits[resolveDim(value, dim)] = end;
  return slice(value, starts, limits, Shape(rankOf(value), 1));
}

Value HloBuilder::slice(Value value, ArrayRef<int64_t> starts,
                        ArrayRef<int64_t> limits, ArrayRef<int64_t> strides) {
  Shape shape;
  for (auto [start, limit, stride] : llvm::zip(starts, limits, strides))
    shape.push_back(llvm::divideCeilSigned(limit - start, stride));
  if (shapeOf(value) == ArrayRef(shape))
    return value;
  return create<SliceOp>(typeOf(value).clone(shape), value, starts, limits,
                         strides);
}

Value HloBuilder::pad(Value value, Value padding, ArrayRef<int64_t> low,
                      ArrayRef<int64_t> high, ArrayRef<int64_t> interior) {
  if (llvm::all_of(join(low, high, interior), std::logical_not()))
    return value;
  Shape shape(shapeOf(value));
  for (auto [d, size] : llvm::enumerate(shape))
    size += low[d] + high[d] + std::max<int64_t>(size - 1, 0) * interior[d];
  return create<PadOp>(typeOf(value).clone(shape), value, padding, low, high,
                       interior);
}

Value HloBuilder::padEnd(Value value, Value padding, int64_t dim,
                         int64_t count) {
  Shape none(rankOf(value), 0), high = none;
  high[resolveDim(value, dim)] = count;
  return pad(value, padding, none, high, none);
}

Value HloBuilder::concatenate(ValueRange values, int64_t dim) {
  if (values.size() == 1)
    return values[0];
  dim = resolveDim(values[0], dim);
  Shape shape(shapeOf(values[0]));
  for (Value value : values.drop_front())
    shape[dim] += shapeOf(value)[dim];
  return create<ConcatenateOp>(typeOf(values[0]).clone(shape), values,
                               uint64_t(dim));
}

ReduceOp HloBuilder::reduce(ValueRange inputs, ValueRange inits,
                            ArrayRef<int64_t> dims) {
  Shape shape = pick(shapeOf(inputs[0]), otherDims(rankOf(inputs[0]), dims));
  SmallVector<Type> types;
  for (Value input : inputs)
    types.push_back(typeOf(input).clone(shape));
  return create<ReduceOp>(types, inputs, inits, dims);
}

Value HloBuilder::reduce(StringRef opName, Value input, Value init,
                         ArrayRef<int64_t> dims) {
  ReduceOp op = reduce(input, init, dims);
  OpBuilder::InsertionGuard guard(builder);
  Type scalar = init.getType();
  Block *body =
      builder.createBlock(&op.getBody(), {}, {scalar, scalar}, {loc, loc});
  Operation *combined = builder.create(loc, builder.getStringAttr(opName),
                                       body->getArguments(), scalar);
  create<ReturnOp>(combined->getResults());
  return op.getResult(0);
}

Value HloBuilder::dot(Value lhs, Value rhs, DotDimensionsAttr dims,
                      Type element) {
  auto getFreeSizes = [](Value value, ArrayRef<int64_t> batch,
                         ArrayRef<int64_t> contracting) {
    return pick(shapeOf(value),
                otherDims(rankOf(value), join(batch, contracting)));
  };
  Shape shape = join(pick(shapeOf(lhs), dims.getLhsBatchingDimensions()),
                     getFreeSizes(lhs, dims.getLhsBatchingDimensions(),
                                  dims.getLhsContractingDimensions()),
                     getFreeSizes(rhs, dims.getRhsBatchingDimensions(),
                                  dims.getRhsContractingDimensions()));
  return create<DotGeneralOp>(RankedTensorType::get(shape, element), lhs, rhs,
                              dims, ArrayAttr(), Attribute());
}

Value HloBuilder::matmul(Value lhs, Value rhs) {
  int64_t rank = rankOf(lhs);
  Shape batch = dimRange(0, rank - 2);
  return dot(lhs, rhs,
             DotDimensionsAttr::get(builder.getContext(), batch, batch,
                                    rank - 1, rank - 2),
             elementOf(lhs));
}

} // namespace hloc
