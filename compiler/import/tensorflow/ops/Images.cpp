// Resizing goes one axis at a time. Where each new pixel lies among the old
// ones is worked out here, in f32 as TensorFlow does, so that it rounds alike.

#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

namespace {
/// One of the old pixels that each new one is made from.
struct Tap {
  Shape sources;
  SmallVector<float> weights;
};
} // namespace

/// Keys' cubic kernel, at a distance of less than 2.
static float getCubicWeight(float distance, float a) {
  return distance <= 1
             ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
             : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

static SmallVector<Tap> getTaps(Call &n, int64_t from, int64_t to) {
  constexpr float kCubicSteps = 1024;
  bool alignsCorners = n.getBool("align_corners"),
       isCentered = n.getBool("half_pixel_centers");
  float scale = alignsCorners && to > 1 ? float(from - 1) / float(to - 1)
                                        : float(from) / float(to);
  SmallVector<Tap> taps(n.is("Nearest") ? 1 : n.is("Bilinear") ? 2 : 4);
  for (int64_t i = 0; i < to; ++i) {
    float center = (float(i) + (isCentered ? 0.5f : 0)) * scale;
    float place = center - (isCentered ? 0.5f : 0),
          fraction = place - std::floor(place);
    auto first = int64_t(std::floor(place)) - (taps.size() == 4);
    if (taps.size() == 1)
      first = int64_t(alignsCorners ? std::round(center) : std::floor(center));
    SmallVector<float> weights = {taps.size() == 1 ? 1 : 1 - fraction,
                                  fraction};
    if (taps.size() == 4) {
      weights.clear();
      fraction = std::rint(fraction * kCubicSteps) / kCubicSteps;
      for (int k = 0; k < 4; ++k)
        weights.push_back(
            isCentered && (first + k < 0 || first + k >= from)
                ? 0
                : getCubicWeight(std::abs(float(k - 1) - fraction),
                                 isCentered ? -0.5f : -0.75f));
    }
    float total = taps.size() == 4 && isCentered ? llvm::sum_of(weights) : 1;
    for (auto [tap, weight] : llvm::zip(taps, weights)) {
      tap.sources.push_back(std::clamp<int64_t>(first++, 0, from - 1));
      tap.weights.push_back(weight / total);
    }
  }
  return taps;
}

static Expr weigh(Call &n, Expr x, const Tap &tap, int64_t axis) {
  if (n.is("Nearest"))
    return x;
  Value weights = n.constant(
      DenseElementsAttr::get(RankedTensorType::get(int64_t(tap.weights.size()),
                                                   n.builder.getF32Type()),
                             ArrayRef(tap.weights)));
  return x * n.along(n.convert(weights, x.getElement()), x, axis);
}

static bool areFit(ArrayRef<int64_t> sizes) {
  constexpr int64_t kMaxSize = 1 << 24;
  return sizes.size() == 2 && llvm::all_of(sizes, [](int64_t size) {
           return size > 0 && size <= kMaxSize;
         });
}

static Outputs importResize(Call &n) {
  Shape sizes = n.integers(1);
  HLOC_REQUIRE(areFit(sizes) && areFit(shapeOf(n[0]).slice(1, 2)),
               "an image cannot be resized from {0} to {1}",
               toString(shapeOf(n[0]).slice(1, 2)), toString(sizes));
  Expr x = n.is("Nearest") ? n[0] : n[0].convert(n.builder.getF32Type());
  for (int64_t axis : {2, 1}) {
    Value sum;
    for (const Tap &tap : getTaps(n, shapeOf(x)[axis], sizes[axis - 1])) {
      Expr term = weigh(
          n,
          take(n, x, n.makeIntegers(tap.sources, n.builder.getI32Type()), axis),
          tap, axis);
      sum = sum ? n.wrap(sum) + term : term;
    }
    x = n.wrap(sum);
  }
  return x;
}

/// Input 1 is the old image, or for the nearest neighbour, its size.
static Outputs importResizeGrad(Call &n) {
  Shape sizes =
      n.is("Nearest") ? n.integers(1) : Shape(shapeOf(n[1]).slice(1, 2));
  HLOC_REQUIRE(areFit(sizes) && areFit(shapeOf(n[0]).slice(1, 2)),
               "an image cannot be resized from {0} to {1}", toString(sizes),
               toString(shapeOf(n[0]).slice(1, 2)));
  Expr x = n[0];
  for (int64_t axis : {1, 2}) {
    Shape order = join(Shape{axis}, otherDims(4, axis));
    x = n.wrap(n.transpose(x, order));
    Expr sum = n.zeros(join(Shape{sizes[axis - 1]}, shapeOf(x).drop_front()),
                       x.getElement());
    for (const Tap &tap : getTaps(n, sizes[axis - 1], shapeOf(x)[0]))
      sum = scatterRows(n, Combiner::Add, sum,
                        n.makeIntegers(tap.sources, n.builder.getI32Type()),
                        weigh(n, x, tap, 0));
    x = n.wrap(n.transpose(sum, invertPermutation(order)));
  }
  return n.is("Nearest") ? x : x.convert(n[1].getElement());
}

static Outputs importAdjustContrast(Call &n) {
  int64_t rank = rankOf(n[0]);
  HLOC_REQUIRE(rank >= 3, "an image has three axes");
  Expr x = widen(n[0]);
  Shape dims = {rank - 3, rank - 2};
  Expr mean =
      reduceOver(n, Combiner::Add, x, dims) / product(pick(shapeOf(x), dims));
  mean = n.wrap(n.broadcast(mean, shapeOf(x), otherDims(rank, dims)));
  return ((x - mean) * n[1].spread(shapeOf(x)) + mean)
      .convert(n[0].getElement());
}

constexpr OpRow kRows[] = {
    {"ResizeNearestNeighbor ResizeBilinear ResizeBicubic", "4i", importResize},
    {"ResizeNearestNeighborGrad", "4i", importResizeGrad},
    {"ResizeBilinearGrad ResizeBicubicGrad", "44", importResizeGrad},
    {"AdjustContrastv2", "t0", importAdjustContrast}};

ArrayRef<OpRow> getImageOps() { return kRows; }

} // namespace hloc::tf
