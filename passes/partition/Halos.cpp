#include "passes/partition/Halos.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Window.h"
#include "passes/partition/Rules.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace hloc::partition {

/// With more, the program would grow with the number of devices.
constexpr size_t kMaxPieces = 8;

namespace {
/// The elements [begin, end) of a shard, which the devices [first, last] need.
struct Piece {
  int64_t begin = INT64_MAX, end = 0, first = -1, last = 0;
};

/// Device i gets piece k from device sign * i + k.
struct Plan {
  Plan(const Halo &halo, int64_t shardSize) : sign(halo.step < 0 ? -1 : 1) {
    for (int64_t i = 0; i < halo.active && pieces.size() <= kMaxPieces; ++i) {
      int64_t start = halo.step * i + halo.offset;
      int64_t low = std::max(start, halo.begin);
      int64_t high = std::min(start + halo.width, halo.end);
      overhangs |= high - low != halo.width;
      if (low >= high)
        continue;
      least = std::min(least, start - sign * shardSize * i);
      most = std::max(most, start - sign * shardSize * i);
      for (int64_t j = shardSize ? low / shardSize : 0;
           shardSize && j * shardSize < high && pieces.size() <= kMaxPieces;
           ++j) {
        Piece &piece = pieces[j - sign * i];
        piece = {
            std::min(piece.begin, std::max<int64_t>(low - j * shardSize, 0)),
            std::max(piece.end, std::min(high - j * shardSize, shardSize)),
            piece.first < 0 ? i : piece.first, i};
      }
    }
  }

  bool isOwn(int64_t k) const { return sign == 1 && k == 0; }

  int64_t sign;
  std::map<int64_t, Piece> pieces;
  /// Of the starts, as seen from where piece 0 would begin.
  int64_t least = INT64_MAX, most = INT64_MIN;
  bool overhangs = false;
};

/// One dimension of a Window.
struct Sliding {
  int64_t size = 1, stride = 1, dilation = 1, baseDilation = 1, low = 0;
};
} // namespace

static Sliding getSliding(const Window &window, size_t dim) {
  return {window.sizes[dim], window.strides[dim], window.dilations[dim],
          window.baseDilations[dim], window.low[dim]};
}

/// For `positions` of the window over `length` elements, of which the devices
/// share out either the positions or the window.
static std::optional<Halo> slide(Sliding window, int64_t length,
                                 int64_t positions, int64_t count,
                                 bool cutsWindow = false) {
  int64_t &shared = cutsWindow ? window.size : positions, all = shared;
  shared = llvm::divideCeilSigned(all, count);
  int64_t step = shared * (cutsWindow ? window.dilation : window.stride);
  int64_t span =
      (positions - 1) * window.stride + (window.size - 1) * window.dilation + 1;
  int64_t offset = llvm::divideCeilSigned(-window.low, window.baseDilation);
  int64_t low = offset * window.baseDilation + window.low;
  if (step % window.baseDilation != 0 || low >= span)
    return std::nullopt;
  return Halo{step / window.baseDilation,
              offset,
              (span - 1 - low) / window.baseDilation + 1,
              0,
              length,
              llvm::divideCeilSigned(all, shared),
              count,
              low,
              (span - 1 - low) % window.baseDilation};
}

static Halo findJoined(ConcatenateOp op, size_t number, int64_t dim,
                       int64_t count) {
  Halo halo =
      *slide({}, shapeOf(op.getInputs()[number])[dim], shapeOf(op)[dim], count);
  if (SliceOp slice = getJoinedSlice(op, number))
    halo.offset = halo.begin = slice.getStartIndices()[dim];
  halo.end += halo.begin;
  for (Value earlier : op.getInputs().take_front(number))
    halo.offset -= shapeOf(earlier)[dim];
  return halo;
}

static Halo findRealigned(ReshapeOp op, int64_t dim, int64_t count) {
  auto groups = findReshapeGroups(op);
  const auto &[from, to] = *llvm::find_if(
      groups, [&](const auto &group) { return group.first[0] == dim; });
  int64_t size = product(pick(shapeOf(op), to)), rows = shapeOf(op)[to[0]];
  int64_t width = llvm::divideCeilSigned(rows, count) * (size / rows);
  return {.step = width,
          .width = width,
          .end = size,
          .active = llvm::divideCeilSigned(size, width),
          .count = count,
          .unit = size / shapeOf(op.getOperand())[dim]};
}

std::optional<Halo> Halo::find(Operation *op, size_t number, int64_t dim,
                               int64_t count) {
  int64_t length = shapeOf(op->getOperand(number))[dim];
  auto slideOver = [&](Sliding window) {
    return slide(window, length, shapeOf(op->getResult(0))[dim], count);
  };
  return llvm::TypeSwitch<Operation *, std::optional<Halo>>(op)
      .Case([&](SliceOp slice) {
        std::optional<Halo> halo =
            slideOver({.stride = slice.getStrides()[dim],
                       .low = -slice.getStartIndices()[dim]});
        halo->end = slice.getLimitIndices()[dim];
        return halo;
      })
      .Case([&](PadOp pad) {
        return slideOver({.baseDilation = pad.getInteriorPadding()[dim] + 1,
                          .low = pad.getEdgePaddingLow()[dim]});
      })
      .Case([&](ReverseOp) {
        std::optional<Halo> halo = slideOver({});
        halo->offset = length - halo->width;
        halo->step = -halo->step;
        return halo;
      })
      .Case([&](ReduceWindowOp pool) {
        return slideOver(getSliding(Window(pool), dim));
      })
      .Case([&](ConvolutionOp conv) {
        ConvDimensionsAttr dims = conv.getDimensionNumbers();
        ArrayRef<int64_t> spatial = dims.getInput().drop_front(2);
        size_t axis = llvm::find(spatial, dim) - spatial.begin();
        return slide(getSliding(Window(conv), axis), length,
                     shapeOf(conv)[dims.getOutput()[axis + 2]], count,
                     sumsOverWindow(conv, axis));
      })
      .Case([&](ConcatenateOp join) {
        return findJoined(join, number, dim, count);
      })
      .Case([&](ReshapeOp reshape) {
        return findRealigned(reshape, dim, count);
      });
}

std::optional<double> Halo::countRows(int64_t shardSize) const {
  Plan plan(*this, shardSize * unit);
  if (plan.pieces.size() > kMaxPieces)
    return std::nullopt;
  double elements = 0;
  for (auto [k, piece] : plan.pieces)
    if (!plan.isOwn(k))
      elements += double(piece.end - piece.begin) *
                  double(piece.last - piece.first + 1);
  return elements / double(count * unit);
}

Value Halo::getMask(HloBuilder &b, ArrayRef<int64_t> shape, int64_t dim,
                    ArrayRef<Axis> axes) const {
  return isInRange(b, shape, dim, getPlace(b, axes, step, offset), begin, end);
}

Value Halo::fetch(HloBuilder &b, Value source, int64_t dim, ArrayRef<Axis> axes,
                  bool isSharded, Value fill) const {
  int64_t size = shapeOf(source)[dim], shardSize = isSharded ? size : 0;
  Plan plan(*this, shardSize);
  if (plan.least > plan.most)
    plan.least = plan.most = 0;
  else if (!isSharded)
    plan.pieces[0] = {std::max<int64_t>(plan.least, 0),
                      std::min(plan.most + width, size)};

  SmallVector<Value> parts;
  int64_t reached = plan.least;
  auto skipTo = [&](int64_t place) {
    Shape shape(shapeOf(source));
    shape[dim] = place - std::exchange(reached, place);
    if (shape[dim] != 0)
      parts.push_back(b.splat(shape, elementOf(source), 0));
  };
  for (auto [k, piece] : plan.pieces) {
    skipTo(k * shardSize + piece.begin);
    reached += piece.end - piece.begin;
    parts.push_back(b.slice(source, dim, piece.begin, piece.end));
    Route route = {.axes = Axes(axes),
                   .step = plan.sign,
                   .shift = k,
                   .begin = piece.first,
                   .end = piece.last + 1};
    if (isSharded && !plan.isOwn(k))
      parts.back() = permute(b, parts.back(), route.write(source.getContext()));
  }
  skipTo(plan.most + width);
  Value start =
      getPlace(b, axes, step - plan.sign * shardSize, offset - plan.least);
  Value fetched = sliceAt(b, b.concatenate(parts, dim), dim, start, width);
  if (!fill || !plan.overhangs)
    return fetched;
  return b.select(getMask(b, shapeOf(fetched), dim, axes), fetched,
                  b.broadcast(fill, shapeOf(fetched), {}));
}

} // namespace hloc::partition
