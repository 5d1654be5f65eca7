// A reshape keeps the order of the elements within their extents.
//
// Its dimensions fall into groups that have as many elements on both sides. In
// a group where only the first varies, that order is the one in memory. Any
// other is packed into one dense dimension, and unpacked from that:
//
//   [b, n, 64] -> [b * n, 64]      result[p] = x[p / n, p % n]
//   [b * n, 64] -> [b, n, 64]      result[i] = x[i * n : i * n + 512]

#include "compiler/import/extents/Movement.h"
#include "ir/base/Dims.h"

namespace hloc {

namespace {
/// Neighbouring dimensions of one side.
struct Group {
  Group(ArrayRef<Size> all) : total(product(all)) {
    for (const Size &size : all)
      if (size != 1)
        varying.push_back(size);
    while (varying.size() > 1 && varying.back().isFixed())
      run *= varying.pop_back_val().getBound();
  }

  bool isDense() const { return varying.size() <= 1; }
  int64_t getRoom() const { return product(getBounds(varying)) * run; }

  Size total;
  /// Up to the last that varies. The others make runs that stay together.
  Sizes varying;
  int64_t run = 1;
};
} // namespace

/// Of [outer, length, inner]: `slice` rows of the second dimension from each of
/// `starts` on. Gives [outer, starts, slice, inner].
static Value takeRows(HloBuilder &b, Value value, Value starts, int64_t slice) {
  ArrayRef<int64_t> shape = shapeOf(value);
  auto dims = GatherDimensionsAttr::get(b.builder.getContext(), {0, 2, 3}, {},
                                        {}, {}, int64_t{1}, 1);
  return b.create<GatherOp>(
      typeOf(value).clone({shape[0], sizeOf(starts), slice, shape[2]}), value,
      starts, dims, ArrayRef{shape[0], slice, shape[2]}, false);
}

/// For each of `count` positions in an array of sizes `from`, that in one of
/// sizes `to`. Both have as many dimensions.
static Value translate(Extents &extents, HloBuilder &b, int64_t count,
                       ArrayRef<Size> from, ArrayRef<Size> to) {
  Type index = b.builder.getIntegerType(
      llvm::isInt<32>(std::max(count, product(getBounds(to)))) ? 32 : 64);
  auto spread = [&](const Size &size) {
    return b.broadcast(extents.build(b, size, index), count, {});
  };
  Value rest = b.iota(count, index, 0), offset = spread(0);
  for (size_t dim = from.size(); dim-- > 0;) {
    Value digit = rest;
    if (dim > 0) {
      rest = b.apply<DivOp>({rest, spread(from[dim])});
      digit =
          b.apply<SubOp>({digit, b.apply<MulOp>({rest, spread(from[dim])})});
    }
    offset = b.apply<AddOp>(
        {offset,
         b.apply<MulOp>({digit, spread(product(to.drop_front(dim + 1)))})});
  }
  return offset;
}

/// Of [outer, the group's room, inner].
static Value reshapeGroup(Extents &extents, HloBuilder &b, Value value,
                          const Group &from, const Group &to) {
  int64_t outer = shapeOf(value)[0], inner = shapeOf(value)[2];
  auto flatten = [&](int64_t run) {
    int64_t length = sizeOf(value) / outer / inner;
    value = b.reshape(value, {outer, length / run, run * inner});
  };
  auto resize = [&](int64_t length) {
    flatten(1);
    value = b.padEnd(value, b.splat({}, elementOf(value), 0), 1,
                     length - shapeOf(value)[1]);
  };
  auto bounds = [](const Group &group) {
    return llvm::to_vector_of<Size>(getBounds(group.varying));
  };
  if (!from.isDense()) {
    flatten(from.run);
    value = takeRows(b, value,
                     translate(extents, b, product(from.varying).getBound(),
                               from.varying, bounds(from)),
                     1);
  }
  resize(to.getRoom());
  if (to.isDense())
    return value;

  // The last that varies is read as one slice, which runs on into the next.
  value = extents.need(
      b, extents.fit(b, value, {outer, to.total.min(to.getRoom()), inner}));
  resize(to.getRoom());
  flatten(to.run);
  Sizes leading = bounds(to);
  int64_t slice = leading.back().getBound();
  leading.back() = 1;
  value = takeRows(
      b, value,
      translate(extents, b, product(leading).getBound(), leading, to.varying),
      slice);
  flatten(1);
  return value;
}

Value VaryingBuilder::reshape(Value value, ArrayRef<Size> sizes) {
  Sizes given = extents.get(value);
  if (sizeOf(value) == 0 || product(getBounds(sizes)) == 0)
    return extents.fit(b, b.splat(getBounds(sizes), elementOf(value), 0),
                       sizes);

  for (size_t i = 0, j = 0; i < given.size() || j < sizes.size();) {
    // The shortest that agree; else all that is left.
    ArrayRef<Size> from = ArrayRef(given).drop_front(i),
                   to = sizes.drop_front(j);
    for (size_t length = 1, left = from.size() + to.size(); length < left;
         ++length)
      for (size_t count = 0; count <= std::min(length, from.size()); ++count)
        if (length - count <= to.size() &&
            isSurelyEqual(product(from.take_front(count)),
                          product(to.take_front(length - count)))) {
          from = from.take_front(count);
          to = to.take_front(length - count);
          left = 0;
          break;
        }

    Group before(from), after(to);
    Sizes next(sizes.take_front(j + to.size()));
    next.append(given.begin() + std::ptrdiff_t(i + from.size()), given.end());
    if (from != to && !(before.isDense() && after.isDense() &&
                        before.getRoom() == after.getRoom())) {
      int64_t outer = product(shapeOf(value).take_front(j));
      value = b.reshape(
          extents.need(b, value),
          {outer, before.getRoom(), sizeOf(value) / outer / before.getRoom()});
      value = reshapeGroup(extents, b, value, before, after);
    }
    value = extents.fit(b, b.reshape(value, getBounds(next)), next);
    i += from.size();
    j += to.size();
  }
  return value;
}

} // namespace hloc
