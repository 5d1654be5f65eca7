// Cuts the attention that no library took among a GPU's blocks.
//
// With few queries, as in decoding, several blocks share the keys of a head.
// Ordinary ops then join their parts, in a fixed order:
//
//   %sums, %totals, %largest = hloc.attention ... {tile = [1, 16, 64, 8]}
//   %sum, %total = reduce(%sums, %totals, %largest)
//   %result = %sum / %total

#include "ir/base/Dims.h"
#include "ir/target/ProductTiles.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_TILEATTENTIONPASS
#include "passes/Passes.h.inc"

/// Each list is (sums, totals, largest).
static Replacement joinTwo(HloBuilder &b, ValueRange first, ValueRange second) {
  Value largest = b.apply<MaxOp>({first[2], second[2]});
  Value shift = b.select(b.compare(ComparisonDirection::EQ, largest,
                                   b.splatLike(largest, -HUGE_VAL)),
                         b.splatLike(largest, 0), largest);
  auto rescale = [&](ValueRange part) {
    Value scale = b.apply<ExpOp>({b.apply<SubOp>({part[2], shift})});
    return Replacement{b.apply<MulOp>({part[0], scale}),
                       b.apply<MulOp>({part[1], scale})};
  };
  Replacement joined = rescale(first);
  for (auto [sum, other] : llvm::zip(joined, rescale(second)))
    sum = b.apply<AddOp>({sum, other});
  joined.push_back(largest);
  return joined;
}

/// Each feature works out the scales for itself, so that all is one kernel.
static Value joinSplits(HloBuilder &b, ValueRange parts) {
  auto inputs = llvm::map_to_vector(parts, [&](Value part) {
    return b.broadcast(part, shapeOf(parts[0]), dimRange(0, rankOf(part)));
  });
  Value zero = b.splat({}, elementOf(parts[0]), 0);
  Replacement joined =
      reduceWith(b, inputs, {zero, zero, b.splatLike(zero, -HUGE_VAL)},
                 int64_t{0}, [&](ValueRange both) {
                   return joinTwo(b, both.take_front(3), both.take_back(3));
                 });
  return b.apply<DivOp>({joined[0], joined[1]});
}

static Value findFiniteHeads(HloBuilder &b, Value values) {
  Type answer = b.builder.getI1Type();
  return b.reduce(AndOp::getOperationName(),
                  b.create<IsFiniteOp>(typeOf(values).clone(answer), values),
                  b.splat({}, answer, 1), {2, 3});
}

namespace {
struct TileAttention : impl::TileAttentionPassBase<TileAttention> {
  using Base::Base;

  Replacement cut(HloBuilder &b, AttentionOp op) {
    Type element = elementOf(op.getKeys());
    auto sizes = AttentionSizes::of(op);
    std::optional<AttentionTile> tile;
    if (isNarrowFloat(element) || (allowTf32 && element.isF32()))
      tile = AttentionTile::choose({element, true}, sizes);
    op.setTensorCores(tile.has_value());
    if (!tile && !isNarrowFloat(element))
      tile = AttentionTile::choose({element, false}, sizes);
    if (!tile) {
      op.emitOpError("has more features than a block can hold");
      signalPassFailure();
      return {};
    }
    op.setTile(ArrayRef{tile->warps, tile->warpRows, tile->keys, tile->splits});
    if (tile->splits == 1) {
      if (op.getHidden() && sizes.keys >= kMinSkippedKeys &&
          !op->hasAttr(kSummedLimitsAttr))
        op.getFiniteMutable().assign(findFiniteHeads(b, op.getValues()));
      return {};
    }

    Value result = op.getResult(0);
    Shape shape = join(Shape{tile->splits}, shapeOf(result));
    Type rows =
        RankedTensorType::get(ArrayRef(shape).drop_back(), op.getSumType());
    auto parts = b.create<AttentionOp>(
        TypeRange{RankedTensorType::get(shape, op.getSumType()), rows, rows},
        op->getOperands(), op->getAttrDictionary().getValue());
    parts.getScore().takeBody(op.getScore());
    return {b.convert(joinSplits(b, parts.getResults()), elementOf(result))};
  }

  void runOnOperation() override {
    replaceEach<AttentionOp>(
        getOperation(),
        [&](HloBuilder &b, AttentionOp op) { return cut(b, op); });
  }
};
} // namespace
} // namespace hloc
