#include "passes/layouts/Quantized.h"
#include "ir/analysis/Strides.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Shards.h"
#include "ir/stablehlo/Constants.h"
#include "passes/layouts/ConstantView.h"

namespace hloc {

Value Factor::spread(HloBuilder &b, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> to) const {
  return b.broadcast(value, pick(shape, to),
                     llvm::map_to_vector(dims, [&](int64_t dim) -> int64_t {
                       return llvm::find(to, dim) - to.begin();
                     }));
}

static Interval getRangeOf(Type integer) {
  int64_t count = int64_t{1} << std::min<int64_t>(getBitWidth(integer), 62);
  return isUnsigned(integer) ? Interval{0, count - 1}
                             : Interval{-count / 2, count / 2 - 1};
}

static std::optional<Interval> findRangeOf(DenseElementsAttr constant) {
  Interval range = {INT64_MAX, INT64_MIN};
  Type element = constant.getElementType();
  for (int64_t i = 0; i < (constant.isSplat() ? 1 : constant.size()); ++i) {
    double number = isFloat(element)
                        ? constant.getValues<APFloat>()[i].convertToDouble()
                        : constant.getValues<APInt>()[i].roundToDouble(
                              !isUnsigned(element));
    if (number != std::floor(number) || std::abs(number) > INT32_MAX)
      return std::nullopt;
    range = {std::min(range.min, int64_t(number)),
             std::max(range.max, int64_t(number))};
  }
  return range;
}

/// Of the numbers that a chain of min and max lets through.
static Interval findBounds(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<MinOp, MaxOp, RoundEvenOp>(op))
    return {INT64_MIN, INT64_MAX};
  Interval range = findBounds(op->getOperand(0));
  SplatElementsAttr splat = getSplat(op->getOperands().back());
  if (isa<RoundEvenOp>(op))
    return range;
  std::optional<Interval> bound = splat ? findRangeOf(splat) : std::nullopt;
  if (!bound)
    return {INT64_MIN, INT64_MAX};
  return isa<MinOp>(op) ? Interval{std::min(range.min, bound->min),
                                   std::min(range.max, bound->min)}
                        : Interval{std::max(range.min, bound->min),
                                   std::max(range.max, bound->min)};
}

/// Whether `value` is sure to hold integers within `range`, which holds 0.
static bool holdsIntegers(Value value, Interval range) {
  auto isWithin = [&](Interval other) {
    return other.isWithin(range.min, range.max + 1);
  };
  Operation *op = value.getDefiningOp();
  bool isInteger = elementOf(value).isInteger();
  if (isInteger && isWithin(getRangeOf(elementOf(value))))
    return true;
  if (auto constant =
          dyn_cast_if_present<DenseElementsAttr>(getConstant(value))) {
    std::optional<Interval> found = findRangeOf(constant);
    return found && isWithin(*found);
  }
  if (!op || !(op->hasTrait<View>() || isa<ConvertOp>(op)) ||
      (isa<ConvertOp>(op) && getBitWidth(elementOf(value)) < 16))
    return false;
  return holdsIntegers(op->getOperand(0), range) ||
         (isInteger && isa<ConvertOp>(op) &&
          isWithin(findBounds(op->getOperand(0))));
}

static bool isZero(Value value) {
  SplatElementsAttr splat = getSplat(value);
  std::optional<Interval> range = splat ? findRangeOf(splat) : std::nullopt;
  return range && range->min == 0;
}

static Value getViewed(Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->hasTrait<View>() ? getViewed(op->getOperand(0)) : value;
}

static bool isUniform(Value value) {
  Operation *op = getViewed(value).getDefiningOp();
  return getSplat(getViewed(value)) || sizeOf(getViewed(value)) == 1 ||
         (isa_and_present<ConvertOp>(op) && isUniform(op->getOperand(0)));
}

/// Whether `value` may be the codes' side of a product with a scale.
static bool leadsToBytes(Value value) {
  Operation *op = getViewed(value).getDefiningOp();
  return isa_and_present<SubOp, MulOp>(op) ||
         (isa_and_present<ConvertOp>(op) &&
          elementOf(op->getOperand(0)).isInteger());
}

std::optional<QuantizedOperand>
QuantizedOperand::find(const DotOperand &operand,
                       ArrayRef<int64_t> resultDims) {
  QuantizedOperand found(operand);
  found.resultDims.assign(resultDims);
  Value value = operand.value;
  while (!elementOf(value).isInteger(8)) {
    Operation *op = value.getDefiningOp();
    Type element = elementOf(value);
    // In any other type, the graph's own arithmetic would round or wrap.
    bool isWide = element.isF32() || element.isSignlessInteger(32);
    auto pad = dyn_cast_if_present<PadOp>(op);
    auto convert = dyn_cast_if_present<ConvertOp>(op);
    unsigned next = 0;
    if ((op && op->hasTrait<View>()) ||
        (pad && !found.zero.value && isZero(pad.getPaddingValue()))) {
      found.moves.push_back(op);
    } else if (isa_and_present<MulOp>(op) && element.isF32() &&
               !found.zero.value) {
      next = !leadsToBytes(op->getOperand(0));
      found.scales.push_back({op->getOperand(1 - next), found.moves.size()});
    } else if (isa_and_present<SubOp>(op) && isWide && !found.zero.value) {
      found.zero = {op->getOperand(1), found.moves.size()};
    } else if (!convert ||
               !(keepsValues(convert) ||
                 (isWide && elementOf(convert.getOperand()).isInteger(32)))) {
      return std::nullopt;
    }
    value = op->getOperand(next);
  }
  found.codes = value;
  if (!llvm::all_of(found.scales,
                    [&](Term each) { return found.isSummedEvenly(each); }))
    return std::nullopt;
  if (found.zero.value &&
      (!holdsIntegers(found.zero.value, getRangeOf(elementOf(value))) ||
       !found.isSummedEvenly(found.zero)))
    return std::nullopt;
  return found;
}

/// Where a term's element lies, for the operand's at `index`.
static Site locate(IndexContext &context, ArrayRef<Operation *> moves,
                   Value term, Index index) {
  for (Operation *view : moves)
    index = mapView(context, view, index);
  Site site = lookThroughViews(context, {term, index});
  while (auto convert = site.value.getDefiningOp<ConvertOp>())
    if (Site inner =
            lookThroughViews(context, {convert.getOperand(), site.index});
        keepsValues(convert) && sizeOf(inner.value) < sizeOf(site.value))
      site = inner;
    else
      break;
  return site;
}

bool QuantizedOperand::isSummedEvenly(Term term) const {
  ArrayRef<Operation *> above = ArrayRef(moves).take_front(term.depth);
  if (isUniform(term.value))
    return true;
  if (llvm::any_of(above, llvm::IsaPred<PadOp>))
    return false;
  IndexContext context;
  Index index = createIndex(context, shapeOf(operand.value));
  IndexExpr offset =
      locate(context, above, term.value, index).getOffset(context);
  return llvm::none_of(operand.contracting, [&](int64_t dim) {
    return llvm::is_contained(offset.getVariables(), index[dim].getAtom());
  });
}

/// The one value of what isUniform().
static Value takeScalar(HloBuilder &b, Value value) {
  Value source = getViewed(value);
  if (SplatElementsAttr splat = getSplat(source))
    return b.constant(
        splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>())));
  if (sizeOf(source) == 1)
    return b.reshape(source, {});
  return b.convert(takeScalar(b, source.getDefiningOp()->getOperand(0)),
                   elementOf(value));
}

Factor QuantizedOperand::buildFactor(HloBuilder &b, Term term) const {
  if (isUniform(term.value))
    return {takeScalar(b, term.value), {}};
  ArrayRef<Operation *> above = ArrayRef(moves).take_front(term.depth);
  ArrayRef<int64_t> shape = shapeOf(operand.value);
  IndexContext context;
  Index index = createIndex(context, shape);
  Site site = locate(context, above, term.value, index);
  IndexExpr offset = site.getOffset(context);
  Shape kept, dims, limits(shape.size(), 1);
  for (auto [dim, inResult] :
       llvm::zip(join(operand.batch, operand.free), resultDims))
    if (llvm::is_contained(offset.getVariables(), index[dim].getAtom())) {
      kept.push_back(dim);
      dims.push_back(inResult);
      limits[dim] = shape[dim];
    }
  Shape sizes = pick(shape, kept);
  // Taken from its source, a constant stays one.
  if (product(sizes) == sizeOf(site.value) &&
      offset == linearize(context, pick(index, kept), sizes))
    return {b.convert(b.reshape(site.value, sizes), elementOf(term.value)),
            dims};
  Value value = term.value;
  for (Operation *view : llvm::reverse(above))
    value = repeatView(b, view, value);
  value =
      b.slice(value, Shape(shape.size(), 0), limits, Shape(shape.size(), 1));
  return {
      b.reshape(b.transpose(value, join(kept, otherDims(shape.size(), kept))),
                sizes),
      dims};
}

bool QuantizedOperand::isUnsigned() const {
  return hloc::isUnsigned(elementOf(codes));
}

Factor QuantizedOperand::buildZero(HloBuilder &b, bool asUnsigned) const {
  Type i32 = b.builder.getI32Type();
  double shift = 128 * (int(asUnsigned) - int(isUnsigned()));
  Factor factor =
      zero.value ? buildFactor(b, zero) : Factor{b.splat({}, i32, 0), {}};
  if (SplatElementsAttr splat = getSplat(factor.value)) {
    shift += double(findRangeOf(splat).value_or(Interval()).min);
    return {shift == 0 ? Value() : b.splat({}, i32, shift), {}};
  }
  Value wide = b.convert(factor.value, i32);
  return {b.apply<AddOp>({wide, b.splatLike(wide, shift)}), factor.dims};
}

/// The same numbers, moved by 128 into the other type of bytes.
static Value flip(HloBuilder &b, Value codes, Type to) {
  constexpr char kTopBit = char(0x80);
  Operation *op = codes.getDefiningOp();
  if (ElementsAttr constant = getConstant(codes);
      constant && !getSplat(codes)) {
    std::vector<char> bytes;
    forEachShard(constant, [&](ArrayRef<char> shard) {
      llvm::append_range(bytes, shard);
    });
    for (char &byte : bytes)
      byte ^= kTopBit;
    return b.constant(
        createLike(constant, typeOf(codes).clone(to), std::move(bytes)));
  }
  if (op && (op->hasTrait<View>() || findPlainWeight(codes)) &&
      !isa<ConvertOp>(op))
    return repeatView(b, op, flip(b, op->getOperand(0), to));
  return b.create<BitcastConvertOp>(
      typeOf(codes).clone(to),
      b.apply<XorOp>({codes, b.splatLike(codes, kTopBit)}));
}

Value QuantizedOperand::buildCodes(HloBuilder &b, bool asUnsigned) const {
  Type byte = asUnsigned ? b.builder.getIntegerType(8, /*isSigned=*/false)
                         : b.builder.getI8Type();
  Value value = asUnsigned == isUnsigned() ? codes : flip(b, codes, byte);
  for (Operation *move : llvm::reverse(moves)) {
    value = repeatView(b, move, value);
    if (auto pad = value.getDefiningOp<PadOp>()) {
      OpBuilder::InsertionGuard guard(b.builder);
      b.builder.setInsertionPoint(pad);
      Factor padding = buildZero(b, asUnsigned);
      pad.getPaddingValueMutable().assign(
          padding ? b.convert(padding.value, byte) : b.splat({}, byte, 0));
    }
  }
  return value;
}

SmallVector<Factor> QuantizedOperand::buildScales(HloBuilder &b) const {
  return llvm::map_to_vector(scales,
                             [&](Term each) { return buildFactor(b, each); });
}

} // namespace hloc
