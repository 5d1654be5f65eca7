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
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "passes/Passes.h.inc"

namespace {
/// A reduction that is not yet built.
struct Reduction {
  Replacement inputs, inits;
  /// Ascending.
  Shape dims;
};

/// Builds reductions with one body, in as many steps as the device wants. The
/// elements keep their order.
struct Splitter {
  int64_t chooseChunk(const Reduction &reduction) const;
  Replacement build(Reduction reduction);

  HloBuilder &b;
  const DeviceModel &device;
  function_ref<Replacement(ValueRange)> combine;
  /// What the body leaves every value unchanged with.
  Replacement neutrals;
  bool keepsOrder = false;
};
} // namespace

int64_t Splitter::chooseChunk(const Reduction &reduction) const {
  if (reduction.dims.empty())
    return 0;
  ArrayRef<int64_t> shape = shapeOf(reduction.inputs[0]);
  int64_t reduced = product(pick(shape, reduction.dims));
  return device.chooseChunk(
      {reduced, product(shape) / reduced,
       product(shape.drop_front(reduction.dims.back() + 1)), keepsOrder});
}

/// A divisor of `size` near `chunk` if there is one, which saves padding.
static int64_t preferDivisor(int64_t size, int64_t chunk) {
  for (int64_t candidate = chunk; 2 * candidate > chunk; --candidate)
    if (size % candidate == 0)
      return candidate;
  return chunk;
}

Replacement Splitter::build(Reduction reduction) {
  auto &[inputs, inits, dims] = reduction;
  Shape shape(shapeOf(inputs[0]));
  llvm::erase_if(dims, [&](int64_t dim) { return shape[dim] == 1; });
  int64_t chunk = chooseChunk(reduction);
  if (chunk == 0)
    return reduceWith(b, inputs, inits, dims, combine);

  // The outermost dimension is left for the second step.
  int64_t outer = dims[0];
  if (dims.size() > 1) {
    dims.erase(dims.begin());
    return build({build({inputs, neutrals, dims}), inits, {outer}});
  }
  int64_t size = shape[outer];
  chunk = preferDivisor(size, chunk);
  shape[outer] = llvm::divideCeilSigned(size, chunk);
  int64_t padding = shape[outer] * chunk - size;
  shape.insert(shape.begin() + outer + 1, chunk);
  for (auto [input, neutral] : llvm::zip(inputs, neutrals))
    input = b.reshape(b.padEnd(input, neutral, outer, padding), shape);
  return build(
      {reduceWith(b, inputs, neutrals, outer + 1, combine), inits, {outer}});
}

static Reduction getReduction(ReduceOp op) {
  Shape dims(op.getDimensions());
  llvm::sort(dims);
  return {op.getInputs(), op.getInitValues(), dims};
}

/// For a body other than one monoid. If it has no known neutral element, a flag
/// tells the elements from the padding, so the initial values count only once.
static Replacement splitAmongBlocks(HloBuilder &b, ReduceOp op) {
  size_t count = op.getNumResults();
  bool hasFlag = !isReorderable(op);
  auto combine = [&](ValueRange x) {
    if (!hasFlag)
      return applyRegion(b, op.getBody(), x);
    Replacement sides(x.take_front(count));
    llvm::append_range(sides, x.slice(count + 1, count));
    Value hasLeft = x[count], hasRight = x.back();
    Replacement results = applyRegion(b, op.getBody(), sides);
    for (auto [i, result] : llvm::enumerate(results))
      result = b.select(hasRight, b.select(hasLeft, result, sides[count + i]),
                        sides[i]);
    results.push_back(b.apply<OrOp>({hasLeft, hasRight}));
    return results;
  };
  Reduction reduction = getReduction(op);
  Splitter splitter = {b, getDeviceModel(op), combine, reduction.inits,
                       hasFlag};
  if (splitter.chooseChunk(reduction) == 0)
    return {};
  if (isFold(op)) {
    decline(op, "parallel reduction", "its body does not associate");
    return {};
  }
  if (hasFlag) {
    Type flag = b.builder.getI1Type();
    reduction.inputs.push_back(b.splat(shapeOf(op.getInputs()[0]), flag, 1));
    reduction.inits.push_back(b.splat({}, flag, 1));
    splitter.neutrals.push_back(b.splat({}, flag, 0));
  } else {
    for (auto [i, value] : llvm::enumerate(splitter.neutrals))
      if (DenseElementsAttr neutral = getNeutral(op, i))
        value = b.constant(neutral);
  }
  Replacement results = splitter.build(reduction);
  results.truncate(count);
  for (Value &result : results)
    result = b.reshape(result, shapeOf(op.getResult(0)));
  return results;
}

/// A body that may not commute still associates, as the specification demands.
/// So consecutive chunks are reduced on their own, and then in order.
static Replacement splitInOrder(HloBuilder &b, ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  Shape kept = otherDims(shape.size(), op.getDimensions());
  int64_t results = product(pick(shape, kept)), size = product(shape) / results;
  if (size < kMinOrderedSplit || results >= kMinOrderedResults)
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
  const DeviceModel &device = getDeviceModel(op);
  if (!identity && device.hasBlocks)
    return splitAmongBlocks(b, op);
  if (!identity)
    return isReorderable(op) ? Replacement() : splitInOrder(b, op);
  auto combine = [&](ValueRange x) {
    return Replacement{applyMonoid(b, monoid->getName(), x)};
  };
  Value result = op.getResult(0);
  Reduction reduction = getReduction(op);
  Splitter splitter = {b, device, combine};
  bool widens = isNarrowFloat(elementOf(result)) && isa<AddOp, MulOp>(monoid);
  if (reduction.dims.empty() ||
      (!widens && splitter.chooseChunk(reduction) == 0))
    return {};

  Type element = widens ? b.builder.getF32Type() : elementOf(result);
  reduction.inputs[0] = b.convert(reduction.inputs[0], element);
  reduction.inits[0] = b.convert(reduction.inits[0], element);
  splitter.neutrals = {b.convert(b.constant(identity), element)};
  Value reduced = splitter.build(reduction)[0];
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
