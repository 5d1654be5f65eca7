// Sorts the updates of a large scatter on a GPU by where they go, so that each
// target has one thread and no atomics are needed.
//
//   %order = sort(offset of %indices, iota)
//   scatter(%x, %indices[%order], %updates[%order]) {hloc.grouped}
//
// The sort is stable, so updates that meet keep their order and no value
// changes. Windows that can partly overlap are left alone. Runs before sorts
// are expanded.

#include "ir/stablehlo/SliceIndexing.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_GROUPSCATTERSPASS
#include "passes/Passes.h.inc"

using enum ComparisonDirection;

static bool shouldGroup(ScatterOp op, const SliceIndexing &dims) {
  ArrayRef<int64_t> updates = shapeOf(op.getUpdates()[0]);
  if (!isOnGpu(op) || op.getUniqueIndices() || dims.indexed.empty())
    return false;
  for (auto [dim, inOperand] :
       llvm::zip(dims.window, dims.getOperandWindowDims()))
    if (updates[dim] != 1 && llvm::is_contained(dims.indexed, inOperand))
      return false;
  return product(pick(updates, dims.getPickingDims())) >=
         kMinSerialUpdates *
             product(pick(shapeOf(op.getScatterIndices()), dims.indicesBatch));
}

/// For each indexed and then each batching dimension, an i64 for each update.
static Replacement getStarts(HloBuilder &b, Value indices,
                             const SliceIndexing &dims, int64_t count) {
  Type i64 = b.builder.getI64Type();
  Replacement starts;
  for (int64_t i : llvm::seq<int64_t>(dims.indexed.size())) {
    Value component = dims.vectorDim < dims.indicesRank
                          ? b.slice(indices, dims.vectorDim, i, i + 1)
                          : indices;
    starts.push_back(b.convert(component, i64));
  }
  for (int64_t dim : dims.indicesBatch)
    starts.push_back(b.iota(shapeOf(starts[0]), i64, dim));
  for (Value &start : starts)
    start = b.reshape(start, count);
  return starts;
}

/// The updates that fall outside come first.
static Value findOrder(HloBuilder &b, ValueRange starts,
                       ArrayRef<int64_t> limits) {
  Value key = b.splatLike(starts[0], 0);
  Value isInside = b.splat(shapeOf(key), b.builder.getI1Type(), 1);
  for (auto [start, size] : llvm::zip(starts, limits)) {
    Value limit = b.splatLike(start, double(size));
    key = b.apply<AddOp>({b.apply<MulOp>({key, limit}), start});
    isInside = b.apply<AndOp>(
        {isInside, b.apply<AndOp>({b.compare(GE, start, b.splatLike(start, 0)),
                                   b.compare(LT, start, limit)})});
  }
  auto getType = [&](int64_t most) {
    return b.builder.getIntegerType(llvm::isInt<32>(most) ? 32 : 64);
  };
  key = b.convert(b.select(isInside, key, b.splatLike(key, -1)),
                  getType(product(limits)));
  Value positions = b.iota(shapeOf(key), getType(sizeOf(key)), 0);
  auto sort = b.create<SortOp>(TypeRange{key.getType(), positions.getType()},
                               ValueRange{key, positions}, 0, true);
  fillRegion(
      b, sort.getComparator(), {key, key, positions, positions},
      [&](ValueRange x) { return Replacement{b.compare(LT, x[0], x[1])}; });
  return sort.getResult(1);
}

static Value takeRows(HloBuilder &b, Value value, Value order) {
  Shape sizes(shapeOf(value));
  sizes[0] = 1;
  auto dims = GatherDimensionsAttr::get(
      b.builder.getContext(), dimRange(1, rankOf(value)), 0, {}, {}, 0, 1);
  return b.create<GatherOp>(value.getType(), value, order, dims, sizes);
}

static Replacement group(HloBuilder &b, ScatterOp op) {
  SliceIndexing dims(op);
  if (!shouldGroup(op, dims))
    return {};
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  int64_t count = product(pick(shape, dims.getPickingDims()));
  Shape indexed = join(dims.indexed, dims.operandBatch);
  Replacement starts = getStarts(b, op.getScatterIndices(), dims, count);
  Value order = findOrder(b, starts, pick(shapeOf(op.getResult(0)), indexed));
  for (Value &start : starts)
    start = b.reshape(takeRows(b, start, order), {count, 1});
  auto updates = llvm::map_to_vector(op.getUpdates(), [&](Value update) {
    update = b.transpose(update, join(dims.getPickingDims(), dims.window));
    return takeRows(
        b, b.reshape(update, join(Shape{count}, pick(shape, dims.window))),
        order);
  });

  Shape inserted = join(dims.collapsed, dims.operandBatch);
  llvm::sort(inserted);
  auto grouped = b.create<ScatterOp>(
      op.getResultTypes(), op.getInputs(), b.concatenate(starts, 1), updates,
      ScatterDimensionsAttr::get(op.getContext(),
                                 dimRange(1, rankOf(updates[0])), inserted, {},
                                 {}, indexed, 1));
  grouped.getUpdateComputation().takeBody(op.getUpdateComputation());
  grouped.setGrouped(true);
  return grouped.getResults();
}

namespace {
struct GroupScatters : impl::GroupScattersPassBase<GroupScatters> {
  void runOnOperation() override {
    replaceEach<ScatterOp>(getOperation(), group);
  }
};
} // namespace
} // namespace hloc
