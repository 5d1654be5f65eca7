// reduce_window, with the running totals that JAX writes as one, and
// select_and_scatter.

#include "ir/analysis/Reductions.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"
#include "passes/expand/Regions.h"
#include "passes/expand/Windows.h"

namespace hloc {

using Combine = function_ref<Replacement(ValueRange)>;

template <typename Transform>
static Replacement mapEach(ValueRange values, Transform transform) {
  Replacement results;
  for (auto [i, value] : llvm::enumerate(values))
    results.push_back(transform(value, i));
  return results;
}

/// Reduces the last `count` dimensions. Lanes are different results, unless the
/// elements of one are many and adjacent.
static Replacement reduceOffsets(HloBuilder &b, ValueRange windows,
                                 ValueRange inits, int64_t count,
                                 Combine combine) {
  int64_t rank = rankOf(windows[0]);
  Shape offsets = dimRange(rank - count, rank);
  if (count == 0 || shapeOf(windows[0]).back() > kMaxInlineReduction)
    return reduceWith(b, windows, inits, offsets, combine);
  Shape order = join(offsets, dimRange(0, rank - count));
  return reduceWith(
      b,
      mapEach(windows, [&](Value x, size_t) { return b.transpose(x, order); }),
      inits, dimRange(0, count), combine);
}

static Replacement reduceWindows(HloBuilder &b, ValueRange inputs,
                                 ValueRange inits, const Window &window,
                                 Combine combine) {
  Replacement windows = mapEach(inputs, [&](Value input, size_t i) {
    return takeWindows(b, input, inits[i], window);
  });
  return reduceOffsets(b, windows, inits, window.sizes.size(), combine);
}

static Window getScanWindow(int64_t rank, int64_t dim, int64_t size,
                            bool isBackward) {
  Window window(Shape(rank, 1));
  window.sizes[dim] = size;
  (isBackward ? window.high : window.low)[dim] = size - 1;
  return window;
}

/// Scans short pieces, then their totals, and joins the two: linear work.
static Replacement scan(HloBuilder &b, ValueRange inputs, ValueRange inits,
                        int64_t dim, bool isBackward, Combine combine) {
  Shape shape(shapeOf(inputs[0]));
  int64_t rank = shape.size(), size = shape[dim];
  if (size <= kScanPiece)
    return reduceWindows(b, inputs, inits,
                         getScanWindow(rank, dim, size, isBackward), combine);
  Shape totalsShape = shape, paddedShape = shape, none(rank, 0);
  totalsShape[dim] = llvm::divideCeilSigned(size, kScanPiece);
  paddedShape[dim] = totalsShape[dim] * kScanPiece;
  Shape piecesShape = totalsShape;
  piecesShape.insert(piecesShape.begin() + dim + 1, kScanPiece);

  Replacement pieces = mapEach(inputs, [&](Value input, size_t i) {
    return b.reshape(b.padEnd(input, inits[i], dim, paddedShape[dim] - size),
                     piecesShape);
  });
  pieces = scan(b, pieces, inits, dim + 1, isBackward, combine);
  int64_t last = isBackward ? 0 : kScanPiece - 1;
  Replacement totals = mapEach(pieces, [&](Value piece, size_t) {
    return b.reshape(b.slice(piece, dim + 1, last, last + 1), totalsShape);
  });
  totals = scan(b, totals, inits, dim, isBackward, combine);

  Shape low = none, high = none;
  low[dim] = isBackward ? -1 : 1;
  high[dim] = -low[dim];
  Replacement others = mapEach(totals, [&](Value total, size_t i) {
    return b.broadcast(b.pad(total, inits[i], low, high, none), piecesShape,
                       otherDims(rank + 1, dim + 1));
  });
  others.insert(isBackward ? others.begin() : others.end(), pieces.begin(),
                pieces.end());
  return mapEach(combine(others), [&](Value joined, size_t) {
    return b.slice(b.reshape(joined, paddedShape), dim, 0, size);
  });
}

static Replacement scanInBlocks(HloBuilder &b, ValueRange inputs,
                                ValueRange inits, int64_t dim, bool isBackward,
                                Combine combine) {
  ArrayRef<int64_t> shape = shapeOf(inputs[0]);
  Shape lines = {product(shape.take_front(dim)), shape[dim],
                 product(shape.drop_front(dim + 1))};
  Replacement totals = scanWith(
      b, mapEach(inputs, [&](Value x, size_t) { return b.reshape(x, lines); }),
      inits, {.results = inputs.size(), .isBackward = isBackward}, combine);
  return mapEach(totals, [&](Value x, size_t) { return b.reshape(x, shape); });
}

/// The specification lets any reduction be regrouped, but a short one keeps its
/// order, and so does one whose initial value would count more than once.
static bool shouldRegroup(ReduceWindowOp op, int64_t size) {
  Operation *monoid = getMonoidOp(op.getBody());
  if (!monoid)
    return size > getDeviceModel(op).maxPlainScan;
  SplatElementsAttr init = getSplat(op.getInitValues()[0]);
  return isa<MaxOp, MinOp, AndOp, OrOp>(monoid) ||
         (init && init == createSplat(cast<RankedTensorType>(init.getType()),
                                      isa<MulOp>(monoid)));
}

Replacement expandReduceWindow(HloBuilder &b, ReduceWindowOp op) {
  auto promote = [&](Value value, size_t i) {
    return b.convert(value, elementOf(op.getResult(i)));
  };
  Replacement inputs = mapEach(op.getInputs(), promote),
              inits = mapEach(op.getInitValues(), promote);
  auto combine = [&](ValueRange arguments) {
    return applyRegion(b, op.getBody(), arguments);
  };
  Window window(op);
  for (auto [dim, size] : llvm::enumerate(shapeOf(inputs[0])))
    for (bool isBackward : {false, true})
      if (window == getScanWindow(window.sizes.size(), dim, size, isBackward) &&
          size > kScanPiece && shouldRegroup(op, size))
        return (getDeviceModel(op).hasBlocks ? scanInBlocks : scan)(
            b, inputs, inits, dim, isBackward, combine);
  return reduceWindows(b, inputs, inits, window, combine);
}

/// The row-major offset of each element of `shape`.
static Value getOffsets(HloBuilder &b, ArrayRef<int64_t> shape) {
  int64_t size = product(shape);
  Type type = b.builder.getIntegerType(llvm::isInt<32>(size) ? 32 : 64);
  return b.reshape(b.iota(size, type, 0), shape);
}

/// For each window, the offset of the element that it selects; -1 if it covers
/// only padding.
static Value selectOffsets(HloBuilder &b, SelectAndScatterOp op) {
  Value values = op.getOperand(), offsets = getOffsets(b, shapeOf(values));
  Value none = b.splat({}, elementOf(offsets), -1);
  auto choose = [&](ValueRange x) -> Replacement {
    auto isNone = [&](Value offset) {
      return b.compare(ComparisonDirection::EQ, offset, none);
    };
    Value isPreferred = applyRegion(b, op.getSelect(), {x[0], x[2]})[0];
    Value keeps = b.apply<OrOp>(
        {isNone(x[3]),
         b.apply<AndOp>({b.apply<NotOp>(isNone(x[1])), isPreferred})});
    return {b.select(keeps, x[0], x[2]), b.select(keeps, x[1], x[3])};
  };
  return reduceWindows(b, {values, offsets},
                       {b.splat({}, elementOf(values), 0), none}, Window(op),
                       choose)[1];
}

/// From a value for each window to the values of the few windows that may cover
/// each element of `shape`: [shape..., windows...].
static Value getCovering(HloBuilder &b, Value perWindow, Value padding,
                         const Window &window, ArrayRef<int64_t> shape) {
  // Element i lies in stride (i + low) / stride, as do a few windows' ends.
  int64_t rank = shape.size();
  Window recent(Shape(rank, 1));
  Shape repeated, kept, flat, starts, limits;
  for (int64_t d = 0; d < rank; ++d) {
    int64_t stride = window.strides[d], low = window.low[d];
    int64_t first = llvm::divideFloorSigned(low, stride);
    int64_t count = llvm::divideCeilSigned(low + shape[d], stride) - first;
    recent.sizes[d] = llvm::divideCeilSigned(window.sizes[d], stride);
    recent.low[d] = recent.sizes[d] - 1 - first;
    recent.high[d] = first + count - shapeOf(perWindow)[d];
    repeated.append({count, stride});
    kept.push_back(2 * d);
    flat.push_back(count * stride);
    starts.push_back(low - first * stride);
    limits.push_back(starts.back() + shape[d]);
  }
  Value covering = b.broadcast(takeWindows(b, perWindow, padding, recent),
                               join(repeated, recent.sizes),
                               join(kept, dimRange(2 * rank, 3 * rank)));
  return b.slice(b.reshape(covering, join(flat, recent.sizes)),
                 join(starts, Shape(rank, 0)), join(limits, recent.sizes),
                 Shape(2 * rank, 1));
}

/// Each element gathers from the windows that selected it, so none is written
/// twice.
Replacement expandSelectAndScatter(HloBuilder &b, SelectAndScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op);
  Window window(op);
  Value init = b.convert(op.getInitValue(), elementOf(op));
  Value sources = getCovering(b, b.convert(op.getSource(), elementOf(op)), init,
                              window, shape);
  Value selected = selectOffsets(b, op);
  selected = getCovering(b, selected, b.splat({}, elementOf(selected), -1),
                         window, shape);
  Value own = b.broadcast(getOffsets(b, shape), shapeOf(selected),
                          dimRange(0, shape.size()));
  Value isMine = b.compare(ComparisonDirection::EQ, selected, own);

  auto include = [&](ValueRange x) -> Replacement {
    Value both = applyRegion(b, op.getScatter(), {x[0], x[2]})[0];
    return {b.select(x[3], b.select(x[1], both, x[2]), x[0]),
            b.apply<OrOp>({x[1], x[3]})};
  };
  return {reduceOffsets(b, {sources, isMine},
                        {init, b.splat({}, b.builder.getI1Type(), 1)},
                        shape.size(), include)[0]};
}

} // namespace hloc
