#include "ir/analysis/Indexing.h"

#include <gtest/gtest.h>

#include <random>

namespace hloc {
namespace {

using Point = DenseMap<const IndexAtom *, int64_t>;

int64_t valueAt(IndexExpr expr, const Point &point) {
  int64_t sum = expr.getOffset();
  for (auto [atom, coefficient] : expr.getTerms()) {
    if (atom->kind == IndexAtom::Kind::Variable) {
      sum += coefficient * point.at(atom);
      continue;
    }
    int64_t dividend = valueAt(atom->dividend, point);
    EXPECT_GE(dividend, 0) << "kernels divide without a sign";
    sum += coefficient * (atom->kind == IndexAtom::Kind::Mod
                              ? dividend % atom->divisor
                              : dividend / atom->divisor);
  }
  return sum;
}

TEST(IndexExpr, SimplifyingKeepsValueAndRange) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    auto draw = [&](int64_t min, int64_t max) {
      return min + int64_t(random() % (max - min + 1));
    };
    IndexContext context;
    Point point;
    SmallVector<std::pair<IndexExpr, int64_t>> known;
    for (int i = 0; i < 3; ++i) {
      Interval range = {draw(-2, 0), draw(1, 15)};
      IndexExpr variable = context.createVariable(range);
      point[variable.getAtom()] = draw(range.min, range.max);
      known.emplace_back(variable, point[variable.getAtom()]);
    }
    for (int step = 0; step < 12; ++step) {
      auto [x, xValue] = known[draw(0, known.size() - 1)];
      auto [y, yValue] = known[draw(0, known.size() - 1)];
      int64_t c = draw(1, 8), quotient = llvm::divideFloorSigned(xValue, c);
      std::pair<IndexExpr, int64_t> choices[] = {
          {x * c + y, xValue * c + yValue},
          {x - y - c, xValue - yValue - c},
          {x.floorDiv(c), quotient},
          {x.mod(c), xValue - quotient * c}};
      auto [expr, value] = known.emplace_back(choices[draw(0, 3)]);
      ASSERT_EQ(valueAt(expr, point), value) << "seed " << seed;
      ASSERT_TRUE(expr.getRange().min <= value && value <= expr.getRange().max)
          << "seed " << seed;
    }
  }
}

TEST(IndexExpr, ReshapesCancel) {
  IndexContext context;
  Shape from = {6, 10, 14}, to = {4, 15, 2, 7};
  Index index = createIndex(context, from);
  EXPECT_EQ(linearize(context, reshapeIndex(context, index, from, to), to),
            linearize(context, index, from));
}

} // namespace
} // namespace hloc
