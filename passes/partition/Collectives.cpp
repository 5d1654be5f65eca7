#include "passes/partition/Collectives.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "passes/expand/Regions.h"
#include "support/Collective.h"

namespace hloc {

Reducer::Reducer(Region &body) : body(&body) {
  if (Operation *op = getMonoidOp(body))
    monoid = op->getName();
}

Reducer Reducer::sum(MLIRContext *context) {
  Reducer reducer;
  reducer.monoid = OperationName(AddOp::getOperationName(), context);
  return reducer;
}

static Value getNumber(HloBuilder &b, int64_t number) {
  return b.splat({}, b.builder.getI64Type(), double(number));
}

Value getPlace(HloBuilder &b, ArrayRef<Axis> axes, int64_t step,
               int64_t offset) {
  Value place = getNumber(b, offset);
  Value device = b.create<DeviceNumberOp>(place.getType());
  for (Axis axis : llvm::reverse(coarsen(axes))) {
    Value digit =
        b.apply<RemOp>({b.apply<DivOp>({device, getNumber(b, axis.stride)}),
                        getNumber(b, axis.size)});
    place =
        b.apply<AddOp>({place, b.apply<MulOp>({digit, getNumber(b, step)})});
    step *= axis.size;
  }
  return place;
}

Value isInRange(HloBuilder &b, ArrayRef<int64_t> shape, int64_t dim,
                Value start, int64_t begin, int64_t end) {
  Value index = b.apply<AddOp>({b.iota(shape[dim], elementOf(start), 0),
                                b.broadcast(start, shape[dim], {})});
  auto compare = [&](ComparisonDirection direction, int64_t bound) {
    return b.compare(direction, index, b.splatLike(index, double(bound)));
  };
  return b.broadcast(b.apply<AndOp>({compare(ComparisonDirection::GE, begin),
                                     compare(ComparisonDirection::LT, end)}),
                     shape, dim);
}

Value sliceAt(HloBuilder &b, Value value, int64_t dim, Value start,
              int64_t size) {
  Shape shape(shapeOf(value));
  if (std::exchange(shape[dim], size) == size)
    return value;
  SmallVector<Value> starts(shape.size(), b.splatLike(start, 0));
  starts[dim] = start;
  return b.create<DynamicSliceOp>(typeOf(value).clone(shape), value, starts,
                                  shape);
}

Value resize(HloBuilder &b, Value value, int64_t dim, int64_t size) {
  int64_t missing = size - shapeOf(value)[dim];
  return missing <= 0
             ? b.slice(value, dim, 0, size)
             : b.padEnd(value, b.splat({}, elementOf(value), 0), dim, missing);
}

Value fillPadding(HloBuilder &b, Value shard, ArrayRef<int64_t> whole,
                  const Sharding &sharding, ArrayRef<int64_t> dims,
                  Value fill) {
  ArrayRef<int64_t> shape = shapeOf(shard);
  for (int64_t dim : dims)
    if (whole[dim] % countPlaces(sharding[dim]) != 0)
      shard = b.select(isInRange(b, shape, dim,
                                 getPlace(b, sharding[dim], shape[dim]), 0,
                                 whole[dim]),
                       shard, b.broadcast(fill, shape, {}));
  return shard;
}

static Value call(HloBuilder &b, CollectiveKind kind, Value value,
                  GroupsAttr groups) {
  ArrayRef<int64_t> shape = shapeOf(value);
  return b.create<CollectiveOp>(
      typeOf(value).clone(
          kind == CollectiveKind::AllGather
              ? join(Shape{groups.getSize()}, shape)
              : Shape(shape.drop_front(kind == CollectiveKind::SumScatter))),
      value, kind, groups);
}

/// Cuts `dim` into pieces, which then lie along a new first dimension.
static Value split(HloBuilder &b, Value value, int64_t dim, int64_t count) {
  Shape shape(shapeOf(value));
  shape[dim] /= count;
  shape.insert(shape.begin() + dim, count);
  return b.transpose(b.reshape(value, shape),
                     join(Shape{dim}, otherDims(std::ssize(shape), dim)));
}

static Value merge(HloBuilder &b, Value pieces, int64_t dim) {
  Shape shape(shapeOf(pieces).drop_front()),
      order = dimRange(1, rankOf(pieces));
  shape[dim] *= shapeOf(pieces)[0];
  order.insert(order.begin() + dim, 0);
  return b.reshape(b.transpose(pieces, order), shape);
}

Value stackAll(HloBuilder &b, Value value, GroupsAttr groups) {
  return groups.getSize() == 1
             ? b.reshape(value, join(Shape{1}, shapeOf(value)))
             : call(b, CollectiveKind::AllGather, value, groups);
}

Value allGather(HloBuilder &b, Value value, GroupsAttr groups, int64_t dim) {
  return merge(b, stackAll(b, value, groups), dim);
}

Value allToAll(HloBuilder &b, Value value, GroupsAttr groups, int64_t splitDim,
               int64_t concatDim) {
  if (groups.getSize() == 1)
    return value;
  return merge(b,
               call(b, CollectiveKind::AllToAll,
                    split(b, value, splitDim, groups.getSize()), groups),
               concatDim);
}

Value permute(HloBuilder &b, Value value, GroupsAttr route) {
  return call(b, CollectiveKind::Permute, value, route);
}

template <typename Op>
static bool is(const Reducer &reducer) {
  return reducer.monoid && reducer.monoid->getTypeID() == TypeID::get<Op>();
}

/// Of the types that the runtime combines.
static bool isWord(Type element) {
  return element.isF32() || element.isF64() || element.isSignlessInteger(32) ||
         element.isSignlessInteger(64);
}

/// Combines neighbours along the first dimension until one is left.
static Replacement combine(HloBuilder &b, Replacement stacks,
                           const Reducer &reducer) {
  Type element = elementOf(stacks[0]);
  bool widens = is<AddOp>(reducer) && isNarrowFloat(element);
  if (widens)
    stacks[0] = b.convert(stacks[0], b.builder.getF32Type());
  for (int64_t count; (count = shapeOf(stacks[0])[0]) > 1;) {
    SmallVector<Value> sides;
    for (int64_t first : {0, 1})
      for (Value stack : stacks) {
        Shape starts(rankOf(stack), 0), limits(shapeOf(stack));
        Shape strides(rankOf(stack), 1);
        std::tie(starts[0], limits[0], strides[0]) =
            std::tuple(first, count / 2 * 2, 2);
        sides.push_back(b.slice(stack, starts, limits, strides));
      }
    Replacement pairs =
        reducer.monoid ? Replacement{applyMonoid(b, *reducer.monoid, sides)}
                       : applyRegion(b, *reducer.body, sides);
    for (auto [stack, pair] : llvm::zip(stacks, pairs))
      stack =
          count % 2 == 0
              ? pair
              : b.concatenate({pair, b.slice(stack, 0, count - 1, count)}, 0);
  }
  for (Value &stack : stacks)
    stack = b.reshape(stack, shapeOf(stack).drop_front());
  if (widens)
    stacks[0] = b.convert(stacks[0], element);
  return stacks;
}

/// NCCL does not say what its maximum makes of NaN or of signed zeros, so
/// floats go as integers that are in the same order, with NaN above all.
static Value findMax(HloBuilder &b, Value value, GroupsAttr groups) {
  if (!isFloat(elementOf(value)))
    return call(b, CollectiveKind::AllMax, value, groups);
  unsigned width = getBitWidth(elementOf(value));
  RankedTensorType type = typeOf(value).clone(b.builder.getIntegerType(width));
  Value most =
      b.constant(createIntegerSplat(type, APInt::getSignedMaxValue(width)));
  auto flip = [&](Value bits) {
    return b.select(
        b.compare(ComparisonDirection::LT, bits, b.splatLike(bits, 0)),
        b.apply<XorOp>({bits, most}), bits);
  };
  Value key = b.select(b.compare(ComparisonDirection::NE, value, value), most,
                       flip(b.create<BitcastConvertOp>(type, value)));
  return b.create<BitcastConvertOp>(value.getType(),
                                    flip(findMax(b, key, groups)));
}

Replacement reduceScatter(HloBuilder &b, ValueRange values, GroupsAttr groups,
                          int64_t dim, const Reducer &reducer) {
  if (groups.getSize() == 1)
    return values;
  Replacement stacks;
  for (Value value : values) {
    Value pieces = split(b, value, dim, groups.getSize());
    if (is<AddOp>(reducer) && isWord(elementOf(value)))
      return {call(b, CollectiveKind::SumScatter, pieces, groups)};
    stacks.push_back(call(b, CollectiveKind::AllToAll, pieces, groups));
  }
  return combine(b, stacks, reducer);
}

Replacement allReduce(HloBuilder &b, ValueRange values, GroupsAttr groups,
                      const Reducer &reducer) {
  Value first = values[0];
  int64_t count = groups.getSize(), size = sizeOf(first);
  if (count == 1)
    return values;
  auto turn = [&](Value value) {
    return isFloat(elementOf(value)) ? b.apply<NegOp>(value)
                                     : b.apply<NotOp>(value);
  };
  if (isWord(elementOf(first))) {
    if (is<AddOp>(reducer))
      return {call(b, CollectiveKind::AllSum, first, groups)};
    if (is<MaxOp>(reducer))
      return {findMax(b, first, groups)};
    if (is<MinOp>(reducer))
      return {turn(findMax(b, turn(first), groups))};
  }
  Replacement parts;
  // Below that, one round moves no more than two would.
  if (count == 2 || size <= 2) {
    for (Value value : values)
      parts.push_back(stackAll(b, value, groups));
    return combine(b, parts, reducer);
  }
  for (Value value : values)
    parts.push_back(resize(b, b.reshape(value, size), 0,
                           int64_t(llvm::alignTo(size, count))));
  parts = reduceScatter(b, parts, groups, 0, reducer);
  for (Value &part : parts)
    part = b.reshape(resize(b, allGather(b, part, groups, 0), 0, size),
                     shapeOf(first));
  return parts;
}

double countTrips(Operation *op) {
  auto loop = op->getParentOfType<WhileOp>();
  return loop ? double(loop.getTripCount().value_or(1)) * countTrips(loop) : 1;
}

double countReceivedBytes(Operation *function) {
  double bytes = 0;
  function->walk([&](CollectiveOp op) {
    Shape parameters = getParameters(op);
    bytes += countTrips(op) * Collective(parameters)
                                  .countBytes(getTensorBytes(op.getOperand()),
                                              countDevices(function));
  });
  return bytes;
}

} // namespace hloc
