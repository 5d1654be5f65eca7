#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

static Outputs importShapes(Call &n) {
  Outputs outputs;
  for (const Item &input : n.inputs)
    outputs.items.push_back(Item::of(
        n.makeIntegers(shapeOf(input.value), n.getType("out_type", kInt32))));
  return outputs;
}

static Outputs importReshape(Call &n) {
  Shape shape = n.integers(1), known = shape;
  llvm::erase(known, -1);
  HLOC_REQUIRE(known.size() + 1 >= shape.size() && isSound(known),
               "no tensor can have the shape {0}", toString(shape));
  Shape given(shapeOf(n[0]));
  // Zeros on both sides say nothing of the missing size.
  if (product(known) == 0) {
    llvm::erase(known, 0);
    llvm::erase(given, 0);
  }
  llvm::replace(shape, int64_t{-1}, product(given) / product(known));
  HLOC_REQUIRE(isSound(shape) && product(shape) == sizeOf(n[0]),
               "a tensor of shape {0} cannot take the shape {1}",
               toString(shapeOf(n[0])), toString(n.integers(1)));
  return n.reshape(n[0], shape);
}

static Outputs importSqueeze(Call &n) {
  Shape dims = n.getInts("squeeze_dims");
  if (dims.empty())
    return n.reshape(n[0], withoutOnes(shapeOf(n[0])));
  for (int64_t &dim : dims)
    dim = n.axis(dim, rankOf(n[0]));
  return n.reshape(n[0], pick(shapeOf(n[0]), otherDims(rankOf(n[0]), dims)));
}

static bool isPermutation(Shape order, int64_t size) {
  llvm::sort(order);
  return order == dimRange(0, size);
}

static Outputs importTranspose(Call &n, bool conjugates) {
  Shape order = n.integers(1);
  for (int64_t &dim : order)
    dim = n.axis(dim, rankOf(n[0]));
  HLOC_REQUIRE(isPermutation(order, rankOf(n[0])),
               "{0} is no order of {1} axes", toString(order), rankOf(n[0]));
  return n.transpose(conjugates ? n.conjugate(n[0]) : n[0], order);
}

static Outputs importInvertPermutation(Call &n) {
  Expr inverse = n.scatterRows(Combiner::Replace, n[0].like(-1), n[0],
                               n.iota(shapeOf(n[0]), n[0].getElement(), 0));
  n.check(inverse >= 0, "is not given a permutation");
  return inverse;
}

static Outputs concatenate(Call &n, ArrayRef<Value> values, int64_t axis) {
  HLOC_REQUIRE(!values.empty(), "it has no inputs");
  for (Value value : values)
    HLOC_REQUIRE(rankOf(value) == rankOf(values[0]),
                 "the inputs differ in rank");
  return n.concatenate(values, n.axis(axis, rankOf(values[0])));
}

static Outputs importPack(Call &n) {
  SmallVector<Value> values = n.values(0, n.inputs.size());
  for (Value &value : values)
    value = n.insertAxis(value, n.getInt("axis"));
  return concatenate(n, values, n.getInt("axis"));
}

static Outputs importConcatOffset(Call &n) {
  Outputs outputs;
  int64_t offset = 0;
  for (size_t i = 1; i < n.inputs.size(); ++i) {
    Shape shape = n.integers(i), offsets(shape.size());
    int64_t axis = n.axis(n.integer(0), int64_t(shape.size()));
    if (n.hasFailed())
      return {};
    offsets[axis] = std::exchange(offset, offset + shape[axis]);
    outputs.items.push_back(
        Item::of(n.makeIntegers(offsets, n[i].getElement())));
  }
  return outputs;
}

static Outputs split(Call &n, Value value, int64_t axis, Shape sizes) {
  int64_t whole = shapeOf(value)[axis], start = 0;
  for (int64_t size : sizes)
    HLOC_REQUIRE(size >= -1 && size <= whole, "no part can have the size {0}",
                 size);
  if (llvm::count(sizes, -1) == 1)
    llvm::replace(sizes, int64_t{-1}, whole - llvm::sum_of(sizes) - 1);
  HLOC_REQUIRE(llvm::sum_of(sizes) == whole, "{0} cannot be split into {1}",
               whole, toString(sizes));
  Outputs outputs;
  for (int64_t size : sizes) {
    outputs.items.push_back(
        Item::of(n.slice(value, axis, start, start + size)));
    start += size;
  }
  return outputs;
}

constexpr int64_t kMaxParts = 1 << 16;

static Outputs importSplit(Call &n) {
  int64_t axis = n.axis(n.integer(0), rankOf(n[1])),
          count = n.getInt("num_split");
  HLOC_REQUIRE(count > 0 && count <= kMaxParts, "there cannot be {0} parts",
               count);
  return split(n, n[1], axis, Shape(count, shapeOf(n[1])[axis] / count));
}

static Outputs importUnpack(Call &n) {
  int64_t axis = n.axis(n.getInt("axis"), rankOf(n[0])),
          count = n.getInt("num");
  HLOC_REQUIRE(count >= 0 && count <= kMaxParts, "there cannot be {0} parts",
               count);
  Outputs outputs = split(n, n[0], axis, Shape(count, 1));
  for (Item &item : outputs.items)
    item.value = n.reshape(item.value,
                           pick(shapeOf(n[0]), otherDims(rankOf(n[0]), axis)));
  return outputs;
}

static Outputs importGradientAxes(Call &n) {
  Shape common = n.getCommonShape(n.integers(0), n.integers(1));
  Outputs outputs;
  for (size_t i : {0, 1}) {
    Shape shape = n.integers(i), axes;
    shape.insert(shape.begin(), common.size() - shape.size(), 1);
    for (auto [dim, size] : llvm::enumerate(shape))
      if (size == 1 && n.integers(0) != n.integers(1))
        axes.push_back(int64_t(dim));
    outputs.items.push_back(Item::of(n.makeIntegers(axes, n[i].getElement())));
  }
  return outputs;
}

static Outputs importRange(Call &n) {
  SmallVector<double> bounds;
  for (size_t i = 0; i < 3; ++i) {
    DenseElementsAttr value =
        n.emitter.findConstant(n[i].convert(n.builder.getF64Type()));
    HLOC_REQUIRE(value, "'{0}' must be known at compile time",
                 n.node.inputs[i].text);
    bounds.push_back(value.getSplatValue<double>());
  }
  double count = (bounds[1] - bounds[0]) / bounds[2];
  if (n[0].getElement().isF32())
    count = (float(bounds[1]) - float(bounds[0])) / float(bounds[2]);
  HLOC_REQUIRE(count >= 0 && count < 0x1p40,
               "steps of {0} do not lead from {1} to {2}", bounds[2], bounds[0],
               bounds[1]);
  Shape shape = {int64_t(std::ceil(count))};
  return n.wrap(n.iota(shape, n[0].getElement(), 0)) * n[2].spread(shape) +
         n[0].spread(shape);
}

static Outputs importLinSpace(Call &n) {
  Shape shape = n.integers(2);
  HLOC_REQUIRE(shape[0] > 0, "the count must be positive");
  Expr index = n.wrap(n.iota(shape, n[0].getElement(), 0));
  Expr step = (n[1] - n[0]) / std::max<int64_t>(shape[0] - 1, 1);
  return (index * step.spread(shape) + n[0].spread(shape))
      .unless(index.equals(shape[0] - 1) & (index > 0), n[1].spread(shape));
}

static Outputs importReverse(Call &n, bool takesMask) {
  std::optional<Shape> given = n.emitter.findIntegers(n[1]);
  HLOC_REQUIRE(given, "the axes must be known at compile time");
  Shape dims;
  for (auto [i, dim] : llvm::enumerate(*given))
    if (!takesMask || dim)
      dims.push_back(n.axis(takesMask ? int64_t(i) : dim, rankOf(n[0])));
  return n.reverse(n[0], dims);
}

/// The columns of a constant with a row for each of `count` dimensions.
static std::pair<Shape, Shape> getMargins(Call &n, size_t input, size_t count) {
  Shape pairs = n.integers(input), low(count), high(count);
  if (pairs.size() != 2 * count ||
      !llvm::all_of(pairs, [](int64_t size) { return isSound(size); }))
    n.fail("expected {0} pairs of sizes, but got {1}", count, toString(pairs));
  for (size_t i = 0; i < count && !n.hasFailed(); ++i)
    std::tie(low[i], high[i]) = std::tie(pairs[2 * i], pairs[2 * i + 1]);
  return {low, high};
}

static Outputs importPad(Call &n) {
  auto [low, high] = getMargins(n, 1, rankOf(n[0]));
  return n.pad(n[0],
               n.inputs.size() > 2 ? n[2] : n.zeros({}, n[0].getElement()), low,
               high, Shape(low.size()));
}

static Outputs importMirrorPad(Call &n, bool isGradient) {
  auto [lows, highs] = getMargins(n, 1, rankOf(n[0]));
  int64_t skip = n.getString("mode") == "REFLECT";
  Value x = n[0];
  for (int64_t dim = 0; dim < rankOf(x); ++dim) {
    int64_t low = lows[dim], high = highs[dim], size = shapeOf(x)[dim];
    if (low == 0 && high == 0)
      continue;
    size -= isGradient ? low + high : 0;
    HLOC_REQUIRE(std::max(low, high) <= size - skip,
                 "the padding exceeds the input");
    auto mirror = [&](int64_t begin, int64_t count) {
      return n.reverse(n.slice(x, dim, begin, begin + count), dim);
    };
    if (!isGradient) {
      x = n.concatenate(
          {mirror(skip, low), x, mirror(size - skip - high, high)}, dim);
      continue;
    }
    auto place = [&](Value part, int64_t at) {
      Shape none(rankOf(x)), before = none, after = none;
      before[dim] = at;
      after[dim] = size - at - shapeOf(part)[dim];
      return n.wrap(
          n.pad(part, n.zeros({}, elementOf(x)), before, after, none));
    };
    x = n.wrap(n.slice(x, dim, low, low + size)) + place(mirror(0, low), skip) +
        place(mirror(low + size, high), size - skip - high);
  }
  return x;
}

/// Between [batch, (size * block)..., rest...] and [block... * batch, size...,
/// rest...].
static Outputs importBatchShuffle(Call &n, bool toBatch) {
  Shape blocks =
      n.inputs.size() == 3 ? n.integers(1) : Shape(2, n.getInt("block_size"));
  auto count = int64_t(blocks.size());
  HLOC_REQUIRE(count < rankOf(n[0]) && isSound(blocks) && product(blocks) > 0,
               "the blocks {0} do not fit the input", toString(blocks));
  auto [low, high] = getMargins(n, n.inputs.size() - 1, count);
  Shape none(rankOf(n[0])), before = none, after = none;
  for (int64_t i = 0; i < count; ++i) {
    before[i + 1] = toBatch ? low[i] : -low[i];
    after[i + 1] = toBatch ? high[i] : -high[i];
  }
  Value zero = n.zeros({}, n[0].getElement());
  Value x = toBatch ? n.pad(n[0], zero, before, after, none) : n[0];
  ArrayRef<int64_t> shape = shapeOf(x), rest = shape.drop_front(count + 1);
  int64_t batch = shape[0] / (toBatch ? 1 : product(blocks));
  Shape apart = {batch}, whole = {batch}, sizes, blockDims, sizeDims;
  for (int64_t i = 0; i < count; ++i) {
    sizes.push_back(shape[i + 1] / (toBatch ? blocks[i] : 1));
    apart.append({sizes[i], blocks[i]});
    whole.push_back(sizes[i] * blocks[i]);
    sizeDims.push_back(2 * i + 1);
    blockDims.push_back(2 * i + 2);
  }
  llvm::append_range(apart, rest);
  Shape order = join(blockDims, Shape{0}, sizeDims,
                     dimRange(2 * count + 1, int64_t(apart.size())));
  if (toBatch)
    return n.reshape(n.transpose(n.reshape(x, apart), order),
                     join(Shape{batch * product(blocks)}, sizes, rest));
  x = n.transpose(n.reshape(x, pick(apart, order)), invertPermutation(order));
  return n.pad(n.reshape(x, join(whole, rest)), zero, before, after, none);
}

static Outputs importDepthShuffle(Call &n, bool toSpace) {
  int64_t block = n.getInt("block_size");
  HLOC_REQUIRE(block > 0 && isSound({block, block}),
               "a block cannot have the size {0}", block);
  Value x = n.isChannelsFirst() ? n.transpose(n[0], {0, 2, 3, 1}) : n[0];
  ArrayRef<int64_t> s = shapeOf(x);
  Shape apart = {s[0], s[1] / block, block, s[2] / block, block, s[3]};
  Shape shape = {s[0], s[1] / block, s[2] / block, s[3] * block * block};
  if (toSpace) {
    apart = {s[0], s[1], s[2], block, block, s[3] / block / block};
    shape = {s[0], s[1] * block, s[2] * block, apart[5]};
  }
  x = n.reshape(n.transpose(n.reshape(x, apart), {0, 1, 3, 2, 4, 5}), shape);
  return n.isChannelsFirst() ? n.transpose(x, {0, 3, 1, 2}) : x;
}

static Outputs importOneHot(Call &n) {
  int64_t axis = n.axis(n.getInt("axis", -1), rankOf(n[0]) + 1);
  Shape shape(shapeOf(n[0]));
  shape.insert(shape.begin() + axis, n.integer(1));
  HLOC_REQUIRE(isSound(shape), "no tensor can have the shape {0}",
               toString(shape));
  Type index = n[0].getBits() < 32 ? n.builder.getI32Type() : n[0].getElement();
  Expr wanted = n.expand(n.insertAxis(n[0].convert(index), axis), shape);
  return n[3].spread(shape).unless(
      wanted.equals(n.wrap(n.iota(shape, index, axis))), n[2].spread(shape));
}

/// Only of a constant, since the result's size depends on the values.
static Outputs importWhere(Call &n) {
  std::optional<Shape> flags = n.emitter.findIntegers(n[0].differs(0));
  HLOC_REQUIRE(flags,
               "its size depends on values known only at run time; use the "
               "form of tf.where that takes three arguments");
  Shape indices, position(rankOf(n[0]));
  for (auto [flat, isSet] : llvm::enumerate(*flags)) {
    auto rest = int64_t(flat);
    for (auto [index, size] :
         llvm::zip(llvm::reverse(position), llvm::reverse(shapeOf(n[0]))))
      index = std::exchange(rest, rest / size) % size;
    if (isSet)
      llvm::append_range(indices, position);
  }
  return n.reshape(n.makeIntegers(indices, n.builder.getI64Type()),
                   {llvm::sum_of(*flags), rankOf(n[0])});
}

static Outputs importListDiff(Call &n) {
  Shape all = n.integers(0), removed = n.integers(1), kept;
  for (auto [i, value] : llvm::enumerate(all))
    if (!llvm::is_contained(removed, value))
      kept.push_back(int64_t(i));
  return {n.makeIntegers(pick(all, kept), n[0].getElement()),
          n.makeIntegers(kept, n.getType("out_idx", kInt32))};
}

constexpr OpRow kRows[] = {
    {"Shape ShapeN", "tt*", importShapes},
    {"Size", "t",
     HLOC_GIVES(n.makeInteger(sizeOf(n[0]), n.getType("out_type", kInt32)))},
    {"Rank", "t",
     HLOC_GIVES(n.makeInteger(rankOf(n[0]), n.builder.getI32Type()))},
    {"Reshape", "ti", importReshape},
    {"ExpandDims", "tk", HLOC_GIVES(n.insertAxis(n[0], n.integer(1)))},
    {"Squeeze", "t", importSqueeze},
    {"Transpose", "ti", with<importTranspose, /*conjugates=*/false>},
    {"ConjugateTranspose", "ti", with<importTranspose, /*conjugates=*/true>},
    {"InvertPermutation", "1", importInvertPermutation},
    {"Concat", "kr*",
     HLOC_GIVES(concatenate(n, n.values(1, n.inputs.size()), n.integer(0)))},
    {"ConcatV2", "r*k",
     HLOC_GIVES(concatenate(n, n.values(0, n.inputs.size() - 1),
                            n.integer(n.inputs.size() - 1)))},
    {"ParallelConcat", "rr*",
     HLOC_GIVES(n.concatenate(n.values(0, n.inputs.size()), 0))},
    {"ConcatOffset", "kh*", importConcatOffset},
    {"Pack", "t*", importPack},
    {"Split", "kr", importSplit},
    {"SplitV", "rik",
     HLOC_GIVES(
         split(n, n[0], n.axis(n.integer(2), rankOf(n[0])), n.integers(1)))},
    {"Unpack", "r", importUnpack},
    {"Tile", "th", HLOC_GIVES(n.tile(n[0], n.integers(1)))},
    {"BroadcastTo", "th", HLOC_GIVES(n.expand(n[0], n.integers(1)))},
    {"BroadcastArgs", "hh",
     HLOC_GIVES(n.makeIntegers(n.getCommonShape(n.integers(0), n.integers(1)),
                               n[0].getElement()))},
    {"BroadcastGradientArgs", "hh", importGradientAxes, "r0 r1"},
    {"Fill", "ht", HLOC_GIVES(n.expand(n.reshape(n[1], {}), n.integers(0)))},
    {"Empty", "h", HLOC_GIVES(n.zeros(n.integers(0), n.getType("dtype")))},
    {"Range", "000", importRange},
    {"LinSpace", "00k", importLinSpace},
    {"Reverse", "tt", with<importReverse, /*takesMask=*/true>},
    {"ReverseV2", "tt", with<importReverse, /*takesMask=*/false>},
    {"Pad", "ti", importPad},
    {"PadV2", "ti0", importPad},
    {"MirrorPad", "ti", with<importMirrorPad, /*isGradient=*/false>},
    {"MirrorPadGrad", "ti", with<importMirrorPad, /*isGradient=*/true>},
    {"SpaceToBatchND", "rii", with<importBatchShuffle, /*toBatch=*/true>},
    {"BatchToSpaceND", "rii", with<importBatchShuffle, /*toBatch=*/false>},
    {"SpaceToBatch", "4i", with<importBatchShuffle, /*toBatch=*/true>},
    {"BatchToSpace", "4i", with<importBatchShuffle, /*toBatch=*/false>},
    {"SpaceToDepth", "4", with<importDepthShuffle, /*toSpace=*/false>},
    {"DepthToSpace", "4", with<importDepthShuffle, /*toSpace=*/true>},
    {"OneHot", "xk00", importOneHot},
    {"Where", "t", importWhere},
    {"ListDiff", "ii", importListDiff, "out idx"}};

ArrayRef<OpRow> getShapeOps() { return kRows; }

} // namespace hloc::tf
