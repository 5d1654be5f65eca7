#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

namespace {
/// A strided slice. Each list covers the dimensions of the whole.
struct Cut {
  /// From the lowest element, whichever way the slice runs.
  Shape starts, counts, strides;
  /// Where not null, a start that is known only at run time.
  SmallVector<Value> offsets;
  Shape reversed;
  /// With new axes, and without the dropped ones.
  Shape shape;

  void add(int64_t start, int64_t count, int64_t stride = 1,
           Value offset = nullptr) {
    if (stride < 0)
      reversed.push_back(int64_t(starts.size()));
    starts.push_back(
        count == 0 ? 0 : start + std::min<int64_t>(stride, 0) * (count - 1));
    counts.push_back(count);
    strides.push_back(count > 1 ? std::abs(stride) : 1);
    offsets.push_back(offset);
  }
  int64_t getSpan(size_t dim) const {
    return hloc::getSpan(counts[dim], strides[dim]);
  }
};
} // namespace

/// Element i of a vector, from before it was packed, so that one element can be
/// known while another is not.
static Value getElement(Call &n, Value vector, int64_t i) {
  Operation *op = stripCopies(vector).getDefiningOp();
  if (isa_and_present<ReshapeOp>(op) && rankOf(op->getOperand(0)) == 0)
    return stripCopies(op->getOperand(0));
  if (isa_and_present<ConcatenateOp>(op))
    for (Value part : op->getOperands()) {
      if (i < sizeOf(part))
        return getElement(n, part, i);
      i -= sizeOf(part);
    }
  return n.reshape(n.slice(vector, 0, i, i + 1), {});
}

static std::optional<int64_t> findInteger(Call &n, Value scalar) {
  std::optional<Shape> known = n.emitter.findIntegers(scalar);
  return known ? std::optional(known->front()) : std::nullopt;
}

/// Of x[i : i + 3].
static std::optional<int64_t> findDistance(Call &n, Value begin, Value end) {
  if (auto sum = end.getDefiningOp<AddOp>())
    for (int side : {0, 1})
      if (stripCopies(sum->getOperand(side)) == begin)
        return findInteger(n, sum->getOperand(1 - side));
  return std::nullopt;
}

static void addRange(Call &n, Cut &cut, int64_t size, Value begin, Value end,
                     int64_t stride, bool isIndex) {
  auto wrap = [&](Expr index) { return index.unless(index < 0, index + size); };
  std::optional<int64_t> first = begin ? findInteger(n, begin) : 0;
  std::optional<int64_t> last = end && !isIndex ? findInteger(n, end) : 0;
  if (isIndex) {
    if (first ? *first < -size || *first >= size : size == 0)
      n.fail("the index {0} is out of range for the size {1}",
             first.value_or(0), size);
    if (first)
      return cut.add(*first + (*first < 0 ? size : 0), 1);
    Expr index = wrap(n.wrap(begin));
    n.checkIndices(index, size);
    return cut.add(0, 1, 1, index);
  }
  if (!first || !last) {
    int64_t count =
        begin && end ? findDistance(n, begin, end).value_or(-1) : -1;
    if (count < 0 || count > size || stride != 1) {
      n.fail(
          "the size of the slice must be known at compile time, but depends on "
          "the values of inputs or variables");
      return;
    }
    // TensorFlow would give a shorter slice.
    Expr start = wrap(n.wrap(begin));
    n.check((start >= 0) & (wrap(n.wrap(end)).min(size) - start).equals(count),
            "is out of range");
    cut.add(0, count, 1, start);
  } else {
    int64_t lowest = stride > 0 ? 0 : -1, highest = size + lowest;
    auto clamp = [&](int64_t index) {
      return std::clamp(index < 0 ? index + size : index, lowest, highest);
    };
    int64_t from = begin ? clamp(*first) : stride > 0 ? lowest : highest;
    int64_t to = end ? clamp(*last) : stride > 0 ? highest : lowest;
    cut.add(from,
            std::max<int64_t>(llvm::divideCeilSigned(to - from, stride), 0),
            stride);
  }
  cut.shape.push_back(cut.counts.back());
}

/// Inputs 1 to 3 are the beginnings, the ends and the strides.
static Cut readCut(Call &n, ArrayRef<int64_t> whole) {
  constexpr int64_t kMaxEntries = 32;
  Shape strides = n.integers(3);
  auto count = int64_t(strides.size());
  Cut cut;
  if (sizeOf(n[1]) != count || sizeOf(n[2]) != count || count > kMaxEntries ||
      llvm::is_contained(strides, 0)) {
    n.fail("there must be as many beginnings and ends as strides, and no "
           "stride of 0");
    return cut;
  }
  auto has = [&](StringRef mask, int64_t i) {
    return bool(n.getInt(mask) >> i & 1);
  };
  auto keepUntil = [&](int64_t end) {
    while (int64_t(cut.starts.size()) < end) {
      cut.shape.push_back(whole[cut.starts.size()]);
      cut.add(0, cut.shape.back());
    }
  };
  for (int64_t i = 0; i < count && !n.hasFailed(); ++i) {
    bool isIndex = has("shrink_axis_mask", i);
    if (has("ellipsis_mask", i))
      keepUntil(int64_t(whole.size()) -
                llvm::count_if(llvm::seq(i + 1, count), [&](int64_t j) {
                  return !has("new_axis_mask", j);
                }));
    else if (has("new_axis_mask", i))
      cut.shape.push_back(1);
    else if (cut.starts.size() == whole.size())
      n.fail("there are more indices than the {0} axes", whole.size());
    else
      addRange(n, cut, whole[cut.starts.size()],
               has("begin_mask", i) && !isIndex ? nullptr
                                                : getElement(n, n[1], i),
               has("end_mask", i) ? nullptr : getElement(n, n[2], i),
               strides[i], isIndex);
  }
  keepUntil(int64_t(whole.size()));
  return cut;
}

/// Empty if every start is known.
static SmallVector<Value> getOffsets(Call &n, const Cut &cut) {
  const Value *given =
      llvm::find_if(cut.offsets, [](Value offset) { return offset; });
  if (given == cut.offsets.end())
    return {};
  SmallVector<Value> offsets;
  for (auto [offset, start] : llvm::zip(cut.offsets, cut.starts))
    offsets.push_back(offset ? offset
                             : n.makeInteger(start, elementOf(*given)));
  return offsets;
}

static Outputs extract(Call &n, Value x, const Cut &cut) {
  if (n.hasFailed())
    return {};
  Shape starts = cut.starts, limits;
  for (size_t dim = 0; dim < starts.size(); ++dim)
    limits.push_back(cut.getSpan(dim));
  if (SmallVector<Value> offsets = getOffsets(n, cut); !offsets.empty()) {
    x = n.create<DynamicSliceOp>(typeOf(x).clone(limits), x, offsets, limits);
    llvm::fill(starts, 0);
  }
  for (auto [limit, start] : llvm::zip(limits, starts))
    limit += start;
  return n.reshape(
      n.reverse(n.slice(x, starts, limits, cut.strides), cut.reversed),
      cut.shape);
}

/// `part` in its place among zeros.
static Expr embed(Call &n, Value part, const Cut &cut,
                  ArrayRef<int64_t> whole) {
  Expr zeros = n.zeros(whole, elementOf(part));
  if (n.hasFailed())
    return zeros;
  part =
      n.reverse(n.reshape(n.expand(part, cut.shape), cut.counts), cut.reversed);
  Shape none(whole.size()), high, gaps;
  for (size_t dim = 0; dim < whole.size(); ++dim) {
    high.push_back(whole[dim] - cut.starts[dim] - cut.getSpan(dim));
    gaps.push_back(cut.strides[dim] - 1);
  }
  Value zero = n.zeros({}, elementOf(part));
  SmallVector<Value> offsets = getOffsets(n, cut);
  if (offsets.empty())
    return n.wrap(n.pad(part, zero, cut.starts, high, gaps));
  return n.wrap(n.create<DynamicUpdateSliceOp>(
      typeOf(zeros), zeros, n.pad(part, zero, none, none, gaps), offsets));
}

static Value replaceCut(Call &n) {
  ArrayRef<int64_t> whole = shapeOf(n[0]);
  Cut cut = readCut(n, whole);
  Expr isInside = embed(n, n.splat({}, n.builder.getI1Type(), 1), cut, whole);
  return n[0].unless(isInside, embed(n, n[4], cut, whole));
}

static Outputs importSlice(Call &n) {
  Shape sizes = n.integers(2);
  HLOC_REQUIRE(sizeOf(n[1]) == rankOf(n[0]) && sizeOf(n[2]) == rankOf(n[0]),
               "there must be a beginning and a size for each axis");
  Cut cut;
  for (auto [dim, whole, size] : llvm::enumerate(shapeOf(n[0]), sizes)) {
    Value begin = getElement(n, n[1], int64_t(dim));
    std::optional<int64_t> known = findInteger(n, begin);
    HLOC_REQUIRE(known || size != -1,
                 "the size of the slice must be known at compile time");
    int64_t start = known.value_or(0);
    HLOC_REQUIRE(start >= 0 && start <= whole && size >= -1 &&
                     size <= whole - start,
                 "{0} elements from {1} are out of range for the size {2}",
                 size, start, whole);
    if (!known)
      n.checkIndices(begin, whole - size + 1);
    cut.add(start, size == -1 ? whole - start : size, 1,
            known ? nullptr : begin);
  }
  cut.shape = cut.counts;
  return extract(n, n[0], cut);
}

constexpr OpRow kRows[] = {
    {"Slice", "t1i", importSlice},
    {"StridedSlice", "t11i",
     HLOC_GIVES(extract(n, n[0], readCut(n, shapeOf(n[0]))))},
    {"StridedSliceGrad", "h11it",
     HLOC_GIVES(embed(n, n[4], readCut(n, n.integers(0)), n.integers(0)))},
    {"TensorStridedSliceUpdate", "t11it", HLOC_GIVES(replaceCut(n))},
    {"StridedSliceAssign ResourceStridedSliceAssign", "w11it",
     HLOC_GIVES(assign(n, replaceCut(n)))}};

ArrayRef<OpRow> getSliceOps() { return kRows; }

} // namespace hloc::tf
