// Turns each sort into a bitonic network, which finds the order, and gathers,
// which put every operand in it.
//
// Rows are padded to a power of two, and each element's position breaks ties,
// so every sort is stable. Most comparators are `key(a) < key(b)`. Such a key
// is computed once and packed with the position into one integer, which the
// network then compares in one instruction.

#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_EXPANDSORTPASS
#include "passes/Passes.h.inc"

using enum ComparisonDirection;

namespace {
class Network {
public:
  Network(HloBuilder &b, int64_t rows, int64_t size, int64_t maxBlock)
      : b(b), rows(rows), size(size), length(llvm::PowerOf2Ceil(size)) {
    int64_t shared =
        std::min<int64_t>(llvm::PowerOf2Ceil(rows * length), kMinSortBlock);
    block = std::clamp(length, shared, maxBlock);
    paddedRows = llvm::alignTo(rows * length, block) / length;
  }

  /// Each element's position in its row, padding included.
  Value getPositions(Type type) {
    return b.reshape(b.iota({paddedRows, length}, type, 1),
                     paddedRows * length);
  }

  Value flatten(Value matrix, double padding) {
    return b.reshape(b.pad(matrix, b.splat({}, elementOf(matrix), padding),
                           {0, 0}, {paddedRows - rows, length - size}, {0, 0}),
                     paddedRows * length);
  }

  /// Gives the last of the sorted arrays, without its padding.
  Value sort(Replacement arrays, function_ref<Value(ValueRange)> goesBefore) {
    auto addStages = [&](int64_t first, int64_t second, bool isInBlocks) {
      auto type = RankedTensorType::get({2}, b.builder.getI64Type());
      Value stages = b.constant(DenseElementsAttr::get(type, {first, second}));
      auto op = b.create<SortStagesOp>(
          ValueRange(arrays).getTypes(), arrays, stages, uint64_t(length),
          isInBlocks ? b.builder.getI64IntegerAttr(block) : IntegerAttr());
      Replacement pairs;
      for (Value array : arrays)
        pairs.append(2, array);
      fillRegion(b, op.getComparator(), pairs, [&](ValueRange arguments) {
        return Replacement{goesBefore(arguments)};
      });
      arrays = op.getResults();
    };
    addStages(2, 2 * std::min(length, block), true);
    for (int64_t run = 2 * block; run <= length; run *= 2) {
      for (int64_t gap = run / 2; gap >= block; gap /= 2)
        addStages(run, gap, false);
      addStages(run, 2 * run, true);
    }
    return b.slice(b.reshape(arrays.back(), {paddedRows, length}), {0, 0},
                   {rows, size}, {1, 1});
  }

private:
  HloBuilder &b;
  int64_t rows, size, length, block, paddedRows;
};
} // namespace

/// Whether `lhs` is to the first element of each pair of arguments what `rhs`
/// is to the second.
static bool isMirrored(Value lhs, Value rhs, Region &region,
                       DenseSet<std::pair<Value, Value>> &proven) {
  if (proven.contains({lhs, rhs}))
    return true;
  if (lhs.getParentRegion() != &region)
    return lhs == rhs;
  if (auto argument = dyn_cast<BlockArgument>(lhs))
    return argument.getArgNumber() % 2 == 0 &&
           rhs == region.getArgument(argument.getArgNumber() + 1);
  Operation *left = lhs.getDefiningOp(), *right = rhs.getDefiningOp();
  auto matchOperands = [&](Value x, Value y) {
    return success(isMirrored(x, y, region, proven));
  };
  if (!right || left == right ||
      !OperationEquivalence::isEquivalentTo(
          left, right, matchOperands, nullptr,
          OperationEquivalence::IgnoreLocations))
    return false;
  proven.insert({lhs, rhs});
  return true;
}

/// The comparison that the comparator returns, if it is of keys of 32 bits or
/// fewer.
static CompareOp findKeyComparison(Region &comparator) {
  auto test =
      comparator.front().back().getOperand(0).getDefiningOp<CompareOp>();
  DenseSet<std::pair<Value, Value>> proven;
  if (!test || llvm::is_contained({EQ, NE}, test.getComparisonDirection()) ||
      getBitWidth(elementOf(test.getLhs())) > 32 ||
      !isMirrored(test.getLhs(), test.getRhs(), comparator, proven))
    return {};
  return test;
}

/// An i32 that is in the order that `test` asks for.
static Value toOrderedInteger(HloBuilder &b, Value key, CompareOp test) {
  Type i32 = b.builder.getI32Type();
  bool flipsSign = elementOf(key).isUnsignedInteger(32);
  if (isFloat(elementOf(key))) {
    key = b.convert(key, b.builder.getF32Type());
    // Only the total order tells the zeros apart.
    if (test.getCompareType() != ComparisonType::TOTALORDER)
      key = b.apply<AddOp>({key, b.splatLike(key, 0)});
    key = b.create<BitcastConvertOp>(typeOf(key).clone(i32), key);
    key = b.select(b.compare(LT, key, b.splatLike(key, 0)),
                   b.apply<XorOp>({key, b.splatLike(key, INT32_MAX)}), key);
  }
  key = b.convert(key, i32);
  if (flipsSign)
    key = b.apply<XorOp>({key, b.splatLike(key, INT32_MIN)});
  bool descends = llvm::is_contained({GT, GE}, test.getComparisonDirection());
  return descends ? b.apply<NotOp>(key) : key;
}

static Value orderByKey(HloBuilder &b, Network &network, Region &comparator,
                        CompareOp test, ArrayRef<Value> inputs) {
  SmallVector<Value> arguments;
  for (Value input : inputs)
    arguments.append({input, Value()});
  Value key = applyRegion(b, comparator, test.getLhs(), arguments,
                          shapeOf(inputs[0]))[0];
  Type i64 = b.builder.getI64Type();
  key = b.convert(network.flatten(toOrderedInteger(b, key, test), INT32_MAX),
                  i64);
  Value packed =
      b.apply<OrOp>({b.apply<ShiftLeftOp>({key, b.splatLike(key, 32)}),
                     network.getPositions(i64)});
  Value sorted = network.sort(
      {packed}, [&](ValueRange x) { return b.compare(LT, x[0], x[1]); });
  return b.convert(sorted, b.builder.getI32Type());
}

static Value orderByComparator(HloBuilder &b, Network &network,
                               Region &comparator, ArrayRef<Value> inputs) {
  int64_t size = shapeOf(inputs[0])[1];
  Shape compared;
  Replacement arrays;
  for (auto [i, input] : llvm::enumerate(inputs)) {
    if (comparator.getArgument(2 * i).use_empty() &&
        comparator.getArgument(2 * i + 1).use_empty())
      continue;
    compared.push_back(i);
    arrays.push_back(network.flatten(input, 0));
  }
  arrays.push_back(
      network.getPositions(b.builder.getIntegerType(size > 1 << 30 ? 64 : 32)));

  return network.sort(arrays, [&](ValueRange x) {
    auto ask = [&](int first) {
      SmallVector<Value> arguments(2 * inputs.size());
      for (auto [pair, i] : llvm::enumerate(compared))
        for (int side : {0, 1})
          arguments[2 * i + side] = x[2 * pair + (side ^ first)];
      return applyRegion(b, comparator, comparator.front().back().getOperands(),
                         arguments, {})[0];
    };
    Value isBefore = ask(0), isAfter = ask(1);
    Value lhs = x[x.size() - 2], rhs = x.back();
    Value areReal =
        b.compare(LT, b.apply<MaxOp>({lhs, rhs}), b.splatLike(lhs, size));
    Value isDecided =
        b.apply<AndOp>({areReal, b.apply<XorOp>({isBefore, isAfter})});
    return b.select(isDecided, isBefore, b.compare(LT, lhs, rhs));
  });
}

static Replacement expandSort(HloBuilder &b, SortOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  int64_t rank = shape.size(), dim = (op.getDimension() + rank) % rank;
  int64_t size = shape[dim], rows = product(shape) / size;
  if (size == 1)
    return op.getInputs();
  Shape toLast = join(otherDims(rank, dim), Shape{dim});
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) {
    return b.reshape(b.transpose(input, toLast), {rows, size});
  });

  Network network(b, rows, size, getDeviceModel(op).sortBlock);
  CompareOp test = findKeyComparison(op.getComparator());
  Value order = test && size <= 1 << 30
                    ? orderByKey(b, network, op.getComparator(), test, inputs)
                    : orderByComparator(b, network, op.getComparator(), inputs);

  auto alongRows =
      GatherDimensionsAttr::get(op.getContext(), {}, 1, 0, 0, 1, 2);
  return llvm::map_to_vector<2>(inputs, [&](Value input) {
    Value sorted = b.create<GatherOp>(input.getType(), input, order, alongRows,
                                      ArrayRef<int64_t>{1, 1});
    return b.transpose(b.reshape(sorted, pick(shape, toLast)),
                       invertPermutation(toLast));
  });
}

namespace {
struct ExpandSort : impl::ExpandSortPassBase<ExpandSort> {
  void runOnOperation() override {
    replaceEach<SortOp>(getOperation(), expandSort);
  }
};
} // namespace
} // namespace hloc
