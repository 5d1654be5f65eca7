// The operations whose results have a size that depends on data.

#include "compiler/import/builder/ArrayBuilder.h"
#include "passes/expand/Regions.h"

namespace hloc {

Expr ArrayBuilder::findTrue(Value flags) {
  Type i64 = builder.getI64Type();
  Size size = sizesOf(flags)[0];
  Expr ones = wrap(flags).convert(
      llvm::isInt<32>(size.getBound()) ? builder.getI32Type() : i64);
  Expr places =
      (scan(Combiner::Add, ones, 0, false, false) - 1).unless(~wrap(flags), -1);
  Expr found = scatterRows(Combiner::Replace, zerosOf(size, i64), places,
                           iotaOf(size, i64, 0));
  return withSizes(found, toSize(reduceOver(Combiner::Add, ones, 0), 0, size));
}

Value ArrayBuilder::unravel(Value positions, ArrayRef<Size> sizes) {
  Expr rest = wrap(positions);
  if (sizes.empty())
    return zerosOf({sizesOf(rest)[0], 0}, rest.getElement());
  SmallVector<Value> columns(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 1;) {
    Expr size = spreadSize(sizes[dim], rest);
    columns[dim] = insertAxis(rest.apply<RemOp>(size), 1);
    rest = rest / size;
  }
  columns[0] = insertAxis(rest, 1);
  return concatenateAlong(columns, 1);
}

/// A stable sort brings equal elements together, with the earliest first.
ArrayBuilder::Firsts ArrayBuilder::findFirsts(Expr x) {
  Type i64 = builder.getI64Type();
  Expr position = iotaOf(sizesOf(x), i64, 0);
  SortOp sort =
      buildSort(*this, {x, position}, 0, [&](ValueRange pair) -> Value {
        Expr a = wrap(pair[0]), b = wrap(pair[1]);
        return (a < b) | (b.isNan() & ~a.isNan());
      });
  Expr sorted = wrap(adopt(sort.getResult(0))),
       origins = wrap(adopt(sort.getResult(1)));
  Expr leaders =
      scan(Combiner::Max,
           position.unless(sorted.equals(take(sorted, position - 1, 0)), 0), 0,
           false, false);
  Expr firsts = scatterRows(Combiner::Replace, position, origins,
                            take(origins, leaders, 0));
  Expr isFirst = firsts.equals(position);
  return {isFirst,
          take(scan(Combiner::Add, isFirst.convert(i64), 0, false, false) - 1,
               firsts, 0)};
}

/// Of box `chosen` with each: the area that they share, over that of both.
static Expr getOverlaps(ArrayBuilder &b, Value boxes, Value chosen) {
  int64_t count = shapeOf(boxes)[0];
  Expr shared = b.wrap(b.splat(count, elementOf(boxes), 1)), areas = shared;
  auto ofChosen = [&](Expr all) {
    return b.take(all, chosen, 0).spread(count);
  };
  for (int64_t axis : {0, 1}) {
    auto getCorner = [&](int64_t column) {
      return b.wrap(b.reshape(b.slice(boxes, 1, column, column + 1), count));
    };
    Expr one = getCorner(axis), other = getCorner(axis + 2);
    Expr low = one.min(other), high = one.max(other);
    areas = areas * (high - low);
    shared =
        shared * (high.min(ofChosen(high)) - low.max(ofChosen(low))).max(0);
  }
  return (shared / (areas + ofChosen(areas) - shared))
      .unless((areas <= 0) | (ofChosen(areas) <= 0), 0);
}

/// Each trip takes the best box that is left. One that is not has the score
/// -inf.
std::pair<Value, Value> ArrayBuilder::suppressBoxes(Value boxes, Value scores,
                                                    const Size &most,
                                                    const Suppression &limits) {
  Type i32 = builder.getI32Type(), real = elementOf(scores);
  Size limit = most.min(sizesOf(scores)[0]).max(0);
  int64_t count = shapeOf(scores)[0], room = limit.getBound();
  if (room == 0)
    return {zeros(0, i32), zeros(0, real)};
  auto keepGood = [&](Expr all) {
    return all.unless(~(all > wrap(limits.leastScore).spread(count)),
                      -HUGE_VAL);
  };
  boxes = withSizes(boxes, {count, 4});
  scores = adopt(scores);
  scores = withSizes(skipPending(extents.mask(
                         *this, scores, getNeutral(Combiner::Max, real), 0)),
                     Size(count));
  Expr trips = makeSize(limit, i32);
  SmallVector<Value> inits = {splat({}, i32, 0), keepGood(wrap(scores)),
                              zeros(room, i32), zeros(room, real)};
  auto loop = create<WhileOp>(ValueRange(inits).getTypes(), inits);
  {
    OpBuilder::InsertionGuard restore(builder);
    auto enter = [&](Region &region) {
      return builder
          .createBlock(&region, {}, loop.getResultTypes(),
                       SmallVector<Location>(inits.size(), loc))
          ->getArguments();
    };
    ValueRange given = enter(loop.getCond());
    create<ReturnOp>(
        Value((wrap(given[0]) < trips) &
              (reduceOver(Combiner::Max, given[1], 0) > -HUGE_VAL)));

    given = enter(loop.getBody());
    Expr left = wrap(given[1]), best = findExtreme(Combiner::Max, left, 0);
    Expr overlaps = getOverlaps(*this, boxes, best),
         sigma = wrap(limits.sigma).spread(count);
    Expr next =
        left.unless(overlaps > wrap(limits.mostOverlap).spread(count),
                    -HUGE_VAL)
            .unless(
                sigma > 0,
                left * (overlaps * overlaps * (sigma.like(-0.5) / sigma)).exp())
            .unless(positions(count, 0).equals(best.spread(count)), -HUGE_VAL);
    auto record = [&](Value list, Value scalar) -> Value {
      return create<DynamicUpdateSliceOp>(list.getType(), list,
                                          reshape(scalar, 1), given[0]);
    };
    create<ReturnOp>(ValueRange{wrap(given[0]) + 1, keepGood(next),
                                record(given[2], best),
                                record(given[3], take(left, best, 0))});
  }
  Size found = toSize(loop.getResult(0), 0, limit);
  return {withSizes(loop.getResult(2), found),
          withSizes(loop.getResult(3), found)};
}

} // namespace hloc
