#include "passes/expand/SortKeys.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "passes/expand/Regions.h"

namespace hloc {

using enum ComparisonDirection;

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

static CompareOp getKeyOrder(Value value, Region &comparator) {
  auto test = value.getDefiningOp<CompareOp>();
  DenseSet<std::pair<Value, Value>> proven;
  if (!test || llvm::is_contained({EQ, NE}, test.getComparisonDirection()) ||
      isComplex(elementOf(test.getLhs())) ||
      !isMirrored(test.getLhs(), test.getRhs(), comparator, proven))
    return {};
  return test;
}

static bool isTieOf(Value value, CompareOp order) {
  auto test = value.getDefiningOp<CompareOp>();
  auto isTotal = [](CompareOp op) {
    return op.getCompareType() == ComparisonType::TOTALORDER;
  };
  return test && test.getComparisonDirection() == EQ &&
         llvm::equal(test.getOperands(), order.getOperands()) &&
         isTotal(test) == isTotal(order);
}

/// The order and the rest of `a < b or (a == b and rest)`, or of
/// `a == b ? rest : a < b`; else nulls.
static std::pair<CompareOp, Value> splitFirstKey(Value value,
                                                 Region &comparator) {
  if (auto choice = value.getDefiningOp<SelectOp>()) {
    CompareOp order = getKeyOrder(choice.getOnFalse(), comparator);
    if (order && isTieOf(choice.getPred(), order))
      return {order, choice.getOnTrue()};
  }
  auto either = value.getDefiningOp<OrOp>();
  for (int side = 0; either && side < 2; ++side) {
    CompareOp order = getKeyOrder(either.getOperand(side), comparator);
    auto both = either.getOperand(1 - side).getDefiningOp<AndOp>();
    if (!order || !both ||
        !llvm::is_contained({LT, GT}, order.getComparisonDirection()))
      continue;
    for (int tie : {0, 1})
      if (isTieOf(both.getOperand(tie), order))
        return {order, both.getOperand(1 - tie)};
  }
  return {};
}

SmallVector<SortKey, 2> SortKey::find(Region &comparator) {
  SmallVector<SortKey, 2> keys;
  for (Value rest = comparator.front().back().getOperand(0); rest;) {
    if (CompareOp last = getKeyOrder(rest, comparator)) {
      keys.push_back(SortKey(last));
      return keys;
    }
    auto [order, others] = splitFirstKey(rest, comparator);
    keys.push_back(SortKey(order));
    rest = others;
  }
  return {};
}

/// The width of the mask that a key ends with, if it does.
static std::optional<int64_t> countMaskBits(Value key) {
  auto masked = key.getDefiningOp<AndOp>();
  std::optional<int64_t> mask =
      masked ? getSplatInteger(masked.getRhs()) : std::nullopt;
  if (!mask || *mask <= 0)
    return std::nullopt;
  return llvm::bit_width(uint64_t(*mask));
}

bool SortKey::isWide() const {
  return getBitWidth(elementOf(test.getLhs())) > 32;
}

int64_t SortKey::countBits() const {
  Type element = elementOf(test.getLhs());
  // Such a key is the f32 of the same value, whose last bits are zeros.
  constexpr int64_t kExponentBits = 8;
  if (isNarrowFloat(element))
    return kExponentBits + cast<FloatType>(element).getFPMantissaWidth();
  return countMaskBits(test.getLhs()).value_or(getBitWidth(element));
}

static Value getBits(HloBuilder &b, Value like, const APInt &bits) {
  return b.constant(createIntegerSplat(typeOf(like), bits));
}

Value SortKey::computeSigned(HloBuilder &b, ArrayRef<Value> inputs) const {
  SmallVector<Value> arguments;
  ArrayRef<int64_t> shape;
  for (Value input : inputs) {
    arguments.append({input, Value()});
    shape = input ? shapeOf(input) : shape;
  }
  Value key = applyRegion(b, *test->getParentRegion(), test.getLhs(), arguments,
                          shape)[0];
  unsigned bits = isWide() ? 64 : 32;
  Type integer = b.builder.getIntegerType(bits);
  APInt sign = APInt::getSignMask(bits);
  bool flipsSign = elementOf(key).isUnsignedInteger(bits);
  if (isFloat(elementOf(key))) {
    if (!isWide())
      key = b.convert(key, b.builder.getF32Type());
    key = b.create<BitcastConvertOp>(typeOf(key).clone(integer), key);
    // Only the total order tells the zeros apart. Adding 0 would merge them,
    // and leave a NaN's bits to each kernel's chance.
    if (test.getCompareType() != ComparisonType::TOTALORDER)
      key = b.select(b.compare(EQ, key, getBits(b, key, sign)),
                     b.splatLike(key, 0), key);
    key = b.select(b.compare(LT, key, b.splatLike(key, 0)),
                   b.apply<XorOp>({key, getBits(b, key, ~sign)}), key);
  }
  key = b.convert(key, integer);
  if (flipsSign)
    key = b.apply<XorOp>({key, getBits(b, key, sign)});
  bool descends = llvm::is_contained({GT, GE}, test.getComparisonDirection());
  return descends ? b.apply<NotOp>(key) : key;
}

Value SortKey::computeUnsigned(HloBuilder &b, ArrayRef<Value> inputs) const {
  Value key = computeSigned(b, inputs);
  Type element = elementOf(test.getLhs());
  unsigned width = isWide() ? 64 : 32, bits = countBits();
  if (isFloat(element) || bits == width) {
    key = b.apply<XorOp>({key, getBits(b, key, APInt::getSignMask(width))});
    key = b.apply<ShiftRightLogicalOp>({key, b.splatLike(key, width - bits)});
  } else {
    if (!isUnsigned(element) && !countMaskBits(test.getLhs()))
      key = b.apply<XorOp>(
          {key, getBits(b, key, APInt::getOneBitSet(width, bits - 1))});
    key = b.apply<AndOp>(
        {key, getBits(b, key, APInt::getLowBitsSet(width, bits))});
  }
  return b.convert(key, b.builder.getIntegerType(bits > 32 ? 64 : 32,
                                                 /*isSigned=*/false));
}

} // namespace hloc
