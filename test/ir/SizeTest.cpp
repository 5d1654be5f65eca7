#include "ir/sizes/Limits.h"

#include <gtest/gtest.h>

#include <random>

namespace hloc {
namespace {

int64_t divideDown(int64_t a, int64_t b) {
  return b == 0 ? 0 : llvm::divideFloorSigned(a, b);
}

/// `point` has the value of each dimension, by position.
int64_t valueAt(const Size &size, ArrayRef<int64_t> point) {
  using Kind = SizeAtom::Kind;
  int64_t sum = 0;
  for (const Size::Term &term : size.getTerms()) {
    int64_t product = term.coefficient;
    for (const SizeAtom *atom : term.atoms) {
      int64_t a = valueAt(atom->a, point), b = valueAt(atom->b, point);
      product *= atom->kind == Kind::Dimension  ? point[atom->position]
                 : atom->kind == Kind::FloorDiv ? divideDown(a, b)
                 : atom->kind == Kind::Min      ? std::min(a, b)
                                                : std::max(a, b);
    }
    sum += product;
  }
  return sum;
}

TEST(Size, SimplifyingKeepsValueAndRange) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    auto draw = [&](int64_t min, int64_t max) {
      return min + int64_t(random() % (max - min + 1));
    };
    SizeContext context;
    Shape point;
    SmallVector<std::pair<Size, int64_t>> known;
    for (int i = 0; i < 2; ++i) {
      // Narrow ranges are searched whole, and wide ones are bounded by rules.
      Interval range = {draw(0, 2), seed % 2 ? draw(3, 9) : draw(900, 2000)};
      point.push_back(draw(0, 1) ? draw(range.min, range.max) : range.min);
      known.emplace_back(context.createDimension("n", range, i), point[i]);
      int64_t number = draw(-3, 6);
      known.emplace_back(number, number);
    }
    for (int step = 0; step < 5; ++step) {
      auto [a, x] = known[random() % known.size()];
      auto [b, y] = known[random() % known.size()];
      auto apply = [&]() -> std::pair<Size, int64_t> {
        switch (draw(0, 7)) {
        case 0:
          return {a + b, x + y};
        case 1:
          return {a - b, x - y};
        case 2:
          return {a * known[0].first, x * known[0].second};
        case 3:
          return y == 0 ? known[0] : std::pair(a.floorDiv(b), divideDown(x, y));
        case 4:
          return {a.min(b), std::min(x, y)};
        case 5:
          return {a.max(b), std::max(x, y)};
        case 6:
          return {a.isAtLeast(b), x >= y};
        default:
          return {a.equals(b), x == y};
        }
      };
      auto [size, value] = known.emplace_back(apply());
      ASSERT_EQ(valueAt(size, point), value) << seed << ": " << size.toString();
      ASSERT_LE(size.getRange().min, value) << seed << ": " << size.toString();
      ASSERT_GE(size.getRange().max, value) << seed << ": " << size.toString();
    }
  }
}

TEST(Size, EqualSizesAreKnownToBe) {
  SizeContext context;
  Size n = context.createDimension("n", {1, 512});
  Size past = context.createDimension("past", {0, 512}, 1);
  EXPECT_EQ(n + past - past, n);
  EXPECT_EQ((12 * n + 5).floorDiv(4), 3 * n + 1);
  EXPECT_EQ(n.min(600), n);
  EXPECT_TRUE(isSurelyEqual(n.floorDiv(2) + n.ceilDiv(2), n));
  EXPECT_FALSE(isSurelyEqual(n.floorDiv(2) * 2, n));
}

TEST(Limits, AUnionHoldsWhatEitherHolds) {
  auto holds = [](ArrayRef<Limit> limits, int64_t offset, int64_t size) {
    return llvm::all_of(limits, [&](const Limit &limit) {
      return offset / limit.stride % limit.count * limit.unit < size;
    });
  };
  Limits all;
  for (int64_t stride : {1, 2, 3, 4})
    for (int64_t count : {2, 3, 6, 12})
      for (int64_t unit : {1, 2})
        all.push_back({stride, count, unit, 1});
  for (const Limit &a : all)
    for (const Limit &b : all) {
      Limits both = unite(a, b);
      EXPECT_TRUE(a != b || both == Limits{a});
      for (int64_t size : {0, 1, 2, 5})
        for (int64_t offset = 0; offset < 144; ++offset)
          ASSERT_GE(holds(both, offset, size),
                    holds(a, offset, size) || holds(b, offset, size));
    }
}

} // namespace
} // namespace hloc
