// Prepares reductions for their kernels.
//
// Operands take the type of the body, and sums of narrow floats accumulate in
// f32. A long reduction with too few results to occupy the device becomes two:
//
//   reduce(%x : [1048576])  ->  reduce(reduce(%x : [64, 16384], 1), 0)
//
// The split depends on shapes alone, so the bits never depend on the number of
// threads. It also keeps rounding errors from piling up.

#include "ir/analysis/Indexing.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "passes/Passes.h.inc"

namespace {
/// A reduction with a monoid, not yet built.
struct Reduction {
  StringRef opName;
  Value input, init;
  /// Ascending.
  Shape dims;
};
} // namespace

static int64_t chooseChunk(const Reduction &reduction,
                           const DeviceModel &device) {
  ArrayRef<int64_t> shape = shapeOf(reduction.input);
  int64_t reduced = product(pick(shape, reduction.dims));
  return device.chooseChunk(
      {reduced, product(shape) / reduced,
       product(shape.drop_front(reduction.dims.back() + 1))});
}

/// A divisor of `size` near `chunk` if there is one, which saves padding.
static int64_t preferDivisor(int64_t size, int64_t chunk) {
  for (int64_t candidate = chunk; 2 * candidate > chunk; --candidate)
    if (size % candidate == 0)
      return candidate;
  return chunk;
}

static Value build(HloBuilder &b, Reduction reduction, Value identity,
                   const DeviceModel &device) {
  auto &[opName, input, init, dims] = reduction;
  llvm::erase_if(dims, [&](int64_t dim) { return shapeOf(input)[dim] == 1; });
  int64_t chunk = dims.empty() ? 0 : chooseChunk(reduction, device);
  if (chunk == 0)
    return b.reduce(opName, input, init, dims);

  // The outermost dimension is left for the second step.
  int64_t outer = dims[0];
  if (dims.size() > 1) {
    dims.erase(dims.begin());
    Value partial = build(b, {opName, input, identity, dims}, identity, device);
    return build(b, {opName, partial, init, {outer}}, identity, device);
  }
  Shape shape(shapeOf(input));
  int64_t size = shape[outer];
  chunk = preferDivisor(size, chunk);
  shape[outer] = llvm::divideCeilSigned(size, chunk);
  Value padded = b.padEnd(input, identity, outer, shape[outer] * chunk - size);
  shape.insert(shape.begin() + outer + 1, chunk);
  Value partial =
      b.reduce(opName, b.reshape(padded, shape), identity, outer + 1);
  return build(b, {opName, partial, init, {outer}}, identity, device);
}

/// A body that may not commute still associates, as the specification demands.
/// So consecutive chunks are reduced on their own, and then in order.
static Replacement splitInOrder(HloBuilder &b, ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  Shape kept = otherDims(shape.size(), op.getDimensions());
  int64_t results = product(pick(shape, kept)), size = product(shape) / results;
  if (size < kMinOrderedSplit ||
      results >= getDeviceModel(op).minOrderedResults)
    return {};
  Replacement partial;
  for (Value input : op.getInputs())
    partial.push_back(
        b.reshape(b.transpose(input, join(kept, otherDims(shape.size(), kept))),
                  {results, size}));
  for (; size > kOrderedChunk; size = shapeOf(partial[0])[1]) {
    // The rest is joined to the chunks' results as it is.
    int64_t whole = size / kOrderedChunk * kOrderedChunk;
    Replacement chunks = llvm::map_to_vector<2>(partial, [&](Value input) {
      return b.reshape(b.slice(input, 1, 0, whole),
                       {results, size / kOrderedChunk, kOrderedChunk});
    });
    chunks = reduceWith(b, chunks, op.getInitValues(), 2, op.getBody());
    for (auto [input, reduced] : llvm::zip(partial, chunks))
      input = b.concatenate({reduced, b.slice(input, 1, whole, size)}, 1);
  }
  return llvm::map_to_vector<2>(
      reduceWith(b, partial, op.getInitValues(), 1, op.getBody()),
      [&](Value result) { return b.reshape(result, pick(shape, kept)); });
}

static Replacement split(HloBuilder &b, ReduceOp op) {
  size_t count = op.getNumResults();
  for (OpOperand &operand : op->getOpOperands())
    operand.set(
        b.convert(operand.get(),
                  elementOf(op.getResult(operand.getOperandNumber() % count))));

  Operation *monoid = getMonoidOp(op.getBody());
  DenseElementsAttr identity = monoid ? getIdentity(monoid) : nullptr;
  if (!identity)
    return isReorderable(op) ? Replacement() : splitInOrder(b, op);
  Value result = op.getResult(0);
  Reduction reduction = {monoid->getName().getStringRef(), op.getInputs()[0],
                         op.getInitValues()[0], Shape(op.getDimensions())};
  llvm::sort(reduction.dims);
  bool widens = isNarrowFloat(elementOf(result)) && isa<AddOp, MulOp>(monoid);
  if (reduction.dims.empty() ||
      (!widens && chooseChunk(reduction, getDeviceModel(op)) == 0))
    return {};

  Type element = widens ? b.builder.getF32Type() : elementOf(result);
  reduction.input = b.convert(reduction.input, element);
  reduction.init = b.convert(reduction.init, element);
  Value reduced = build(b, reduction, b.convert(b.constant(identity), element),
                        getDeviceModel(op));
  return {b.convert(b.reshape(reduced, shapeOf(result)), elementOf(result))};
}

namespace {
struct SplitReductions : impl::SplitReductionsPassBase<SplitReductions> {
  void runOnOperation() override {
    replaceEach<ReduceOp>(getOperation(), split);
  }
};
} // namespace
} // namespace hloc
