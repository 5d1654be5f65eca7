// Merges and removes ops that only move data. Whatever keeps the order of the
// elements becomes a reshape, which needs no kernel.

#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/SliceIndexing.h"
#include "passes/simplify/Patterns.h"

namespace hloc {

static Shape getNonUnitDims(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(dimRange(0, shape.size()),
                                [&](int64_t dim) { return shape[dim] != 1; });
}

static Value simplifyReshape(HloBuilder &b, ReshapeOp op) {
  if (op.getOperand().getType() == op.getType())
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<ReshapeOp>();
  return inner ? b.reshape(inner.getOperand(), shapeOf(op)) : Value();
}

static Value simplifyBroadcast(HloBuilder &b, BroadcastInDimOp op) {
  Value operand = op.getOperand();
  ArrayRef<int64_t> dims = op.getBroadcastDimensions();
  Shape kept = pick(dims, getNonUnitDims(shapeOf(operand)));
  if (sizeOf(operand) == sizeOf(op) && llvm::is_sorted(kept))
    return b.reshape(operand, shapeOf(op));
  if (auto inner = operand.getDefiningOp<BroadcastInDimOp>())
    return b.broadcast(inner.getOperand(), shapeOf(op),
                       pick(dims, inner.getBroadcastDimensions()));
  auto reshape = operand.getDefiningOp<ReshapeOp>();
  if (reshape &&
      shapeOf(reshape.getOperand()) == ArrayRef(withoutOnes(shapeOf(operand))))
    return b.broadcast(reshape.getOperand(), shapeOf(op), kept);
  return {};
}

/// The operand of an earlier transpose, if `op` undoes that across a reshape.
static Value findUndoneTranspose(TransposeOp op) {
  auto reshape = op.getOperand().getDefiningOp<ReshapeOp>();
  auto inner = reshape ? reshape.getOperand().getDefiningOp<TransposeOp>()
                       : TransposeOp();
  if (!inner || sizeOf(op) == 0)
    return {};
  IndexContext context;
  Index given = createIndex(context, shapeOf(op)), index = given;
  for (Operation *view : std::array<Operation *, 3>{op, reshape, inner})
    index = mapView(context, view, index);
  return linearize(context, index, shapeOf(inner.getOperand())) ==
                 linearize(context, given, shapeOf(op))
             ? inner.getOperand()
             : Value();
}

static Value simplifyTranspose(HloBuilder &b, TransposeOp op) {
  Value operand = op.getOperand();
  ArrayRef<int64_t> permutation = op.getPermutation();
  if (llvm::is_sorted(pick(permutation, getNonUnitDims(shapeOf(op)))))
    return b.reshape(operand, shapeOf(op));
  if (auto inner = operand.getDefiningOp<TransposeOp>())
    return b.transpose(inner.getOperand(),
                       pick(inner.getPermutation(), permutation));
  if (auto inner = operand.getDefiningOp<BroadcastInDimOp>())
    return b.broadcast(
        inner.getOperand(), shapeOf(op),
        pick(invertPermutation(permutation), inner.getBroadcastDimensions()));
  Value unmoved = findUndoneTranspose(op);
  return unmoved ? b.reshape(unmoved, shapeOf(op)) : Value();
}

static Value simplifyReverse(HloBuilder &, ReverseOp op) {
  if (product(pick(shapeOf(op), op.getDimensions())) == 1)
    return op.getOperand();
  auto inner = op.getOperand().getDefiningOp<ReverseOp>();
  return inner && inner.getDimensions() == op.getDimensions()
             ? inner.getOperand()
             : Value();
}

static Value mergeSlices(HloBuilder &b, SliceOp outer, SliceOp inner) {
  Shape starts, limits, strides;
  for (auto [d, size] : llvm::enumerate(shapeOf(outer))) {
    int64_t step = inner.getStrides()[d];
    starts.push_back(inner.getStartIndices()[d] +
                     outer.getStartIndices()[d] * step);
    strides.push_back(size == 1 ? 1 : outer.getStrides()[d] * step);
    limits.push_back(starts[d] + (size - 1) * strides[d] + 1);
  }
  return b.slice(inner.getOperand(), starts, limits, strides);
}

static Value sliceOneInput(HloBuilder &b, SliceOp op, ConcatenateOp joined) {
  int64_t dim = joined.getDimension();
  Shape starts(op.getStartIndices()), limits(op.getLimitIndices());
  for (Value input : joined.getInputs()) {
    int64_t size = shapeOf(input)[dim];
    if (starts[dim] >= 0 && limits[dim] <= size)
      return b.slice(input, starts, limits, op.getStrides());
    starts[dim] -= size;
    limits[dim] -= size;
  }
  return {};
}

static Value simplifySlice(HloBuilder &b, SliceOp op) {
  Value operand = op.getOperand();
  if (operand.getType() == op.getType())
    return operand;
  if (auto inner = operand.getDefiningOp<SliceOp>())
    return mergeSlices(b, op, inner);
  if (auto joined = operand.getDefiningOp<ConcatenateOp>())
    return sliceOneInput(b, op, joined);
  return {};
}

static Value simplifyPad(HloBuilder &b, PadOp op) {
  if (llvm::any_of(join(op.getEdgePaddingLow(), op.getEdgePaddingHigh(),
                        op.getInteriorPadding()),
                   [](int64_t amount) { return amount > 0; }))
    return {};
  // Nothing is added, so at most it crops.
  Shape starts, limits;
  for (auto [low, size] : llvm::zip(op.getEdgePaddingLow(), shapeOf(op))) {
    starts.push_back(-low);
    limits.push_back(size - low);
  }
  return b.slice(op.getOperand(), starts, limits, Shape(starts.size(), 1));
}

static Value simplifyConcatenate(HloBuilder &b, ConcatenateOp op) {
  SmallVector<Value> inputs = llvm::filter_to_vector(
      op.getInputs(), [](Value input) { return sizeOf(input) != 0; });
  if (inputs.size() > 1 && inputs.size() == op.getInputs().size())
    return {};
  return b.concatenate(inputs, op.getDimension());
}

static Value simplifyDynamicSlice(HloBuilder &b, DynamicSliceOp op) {
  Shape starts, limits;
  for (auto [index, size, limit] :
       llvm::zip(op.getStartIndices(), op.getSliceSizes(),
                 shapeOf(op.getOperand()))) {
    std::optional<int64_t> start = size == limit ? 0 : getSplatInteger(index);
    if (!start)
      return {};
    starts.push_back(std::clamp<int64_t>(*start, 0, limit - size));
    limits.push_back(starts.back() + size);
  }
  return b.slice(op.getOperand(), starts, limits, Shape(starts.size(), 1));
}

/// Of one slice, as JAX writes any indexing where sizes are symbolic.
static Value simplifyGather(HloBuilder &b, GatherOp op) {
  SliceIndexing dims(op);
  int64_t count = std::ssize(dims.indexed);
  if (count == 0 || sizeOf(op.getStartIndices()) != count ||
      sizeOf(op) != product(op.getSliceSizes()))
    return {};
  Value list = b.reshape(op.getStartIndices(), count);
  SmallVector<Value> starts(rankOf(op.getOperand()),
                            b.splat({}, elementOf(list), 0));
  for (auto [i, dim] : llvm::enumerate(dims.indexed))
    starts[dim] = b.reshape(b.slice(list, 0, int64_t(i), int64_t(i) + 1), {});
  return b.reshape(
      b.create<DynamicSliceOp>(typeOf(op).clone(op.getSliceSizes()),
                               op.getOperand(), starts, op.getSliceSizes()),
      shapeOf(op));
}

static Value simplifyUpdate(HloBuilder &, DynamicUpdateSliceOp op) {
  return op.getUpdate().getType() == op.getType() ? op.getUpdate() : Value();
}

void populateMovementPatterns(RewritePatternSet &patterns) {
  addRules(patterns, simplifyReshape, simplifyBroadcast, simplifyTranspose,
           simplifyReverse, simplifySlice, simplifyPad, simplifyConcatenate,
           simplifyDynamicSlice, simplifyGather, simplifyUpdate);
}

} // namespace hloc
