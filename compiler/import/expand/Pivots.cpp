// Turns the row swaps of an LU factorization into a permutation.
//
// Each element follows its own index back through the swaps, so that this is
// one kernel. The reduction is a fold (ir/analysis/Reductions.h), and so runs
// in order.

#include "compiler/import/expand/Pivots.h"
#include "ir/base/Dims.h"

namespace hloc {

Value buildPermutation(HloBuilder &b, Value pivots, int64_t size) {
  int64_t rank = rankOf(pivots), count = shapeOf(pivots).back();
  Type i32 = elementOf(pivots);
  auto getShape = [&](int64_t steps) {
    return join(shapeOf(pivots).drop_back(), Shape{size, steps});
  };
  auto isEqual = [&](Value x, Value y) {
    return b.compare(ComparisonDirection::EQ, x, y);
  };
  auto isBelow = [&](Value x, int64_t limit) {
    return b.compare(ComparisonDirection::LT, x, b.splatLike(x, double(limit)));
  };
  // A swap with a row that does not exist is skipped.
  Value rows = b.iota(shapeOf(pivots), i32, rank - 1);
  Value exists = b.apply<AndOp>({isBelow(pivots, size), isBelow(rows, size)});
  Value others =
      b.select(isBelow(pivots, 0), rows, b.select(exists, pivots, rows));
  // The first step, marked with -1, brings the element's own index.
  auto listSteps = [&](Value first, Value rest) {
    rest = b.broadcast(b.reverse(rest, rank - 1), getShape(count),
                       join(dimRange(0, rank - 1), Shape{rank}));
    return b.concatenate({first, rest}, rank);
  };
  Value zero = b.splat({}, i32, 0);
  ReduceOp walk =
      b.reduce({listSteps(b.splat(getShape(1), i32, -1), rows),
                listSteps(b.iota(getShape(1), i32, rank - 1), others)},
               {zero, zero}, rank);
  OpBuilder::InsertionGuard guard(b.builder);
  Block *body = b.builder.createBlock(&walk.getBody(), {},
                                      SmallVector<Type>(4, zero.getType()),
                                      SmallVector<Location>(4, b.loc));
  Value index = body->getArgument(1), row = body->getArgument(2),
        other = body->getArgument(3);
  Value takesOther = b.apply<OrOp>({isBelow(row, 0), isEqual(index, row)});
  b.create<ReturnOp>(
      ValueRange{row, b.select(takesOther, other,
                               b.select(isEqual(index, other), row, index))});
  return walk.getResult(1);
}

} // namespace hloc
