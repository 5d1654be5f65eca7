#include "passes/probes/Statistics.h"
#include "hloc/abi.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/sizes/SizeTable.h"
#include "passes/expand/Regions.h"

#include <cmath>

namespace hloc {

/// The elements that one thread, or one block of a GPU, sums up.
constexpr int64_t kChunk = 8192;

namespace {
using enum ComparisonDirection;

/// What is reduced to one reading.
struct Column {
  Value values;
  StringRef opName = AddOp::getOperationName();
  double neutral = 0;
};

class StatisticsBuilder {
public:
  /// `sizes` may be null.
  StatisticsBuilder(OpBuilder &builder, Location loc, Value sizes)
      : b(builder, loc), f64(builder.getF64Type()) {
    if (sizes)
      extent = b.reshape(b.slice(sizes, 0, 1, 2), {});
  }

  Replacement countNans(Value x) {
    return reduce({count(keepWithin(isNan(x)))});
  }

  Replacement summarize(Value x) {
    Value nan = keepWithin(isNan(x)), size = b.convert(getSize(x), f64);
    Value isNumber = keepWithin(b.apply<NotOp>(nan));
    auto equals = [&](double number) {
      return b.apply<AndOp>(
          {b.compare(EQ, size, b.splatLike(size, number)), isNumber});
    };
    Value isFinite = b.apply<AndOp>(
        {b.compare(LT, b.apply<AbsOp>(size), b.splatLike(size, HUGE_VAL)),
         isNumber});
    auto finiteOr = [&](Value value, double other) {
      return b.select(isFinite, value, b.splatLike(value, other));
    };
    // Scaled so that no sum of finite numbers overflows.
    double scale = HLOC_ABI_SUM_SCALE(double(sizeOf(x)));
    Value scaled = b.apply<MulOp>({size, b.splatLike(size, scale)});
    Replacement readings = reduce(
        {count(nan),
         count(equals(HUGE_VAL)),
         count(equals(-HUGE_VAL)),
         count(equals(0)),
         {finiteOr(size, HUGE_VAL), MinOp::getOperationName(), HUGE_VAL},
         {finiteOr(size, -HUGE_VAL), MaxOp::getOperationName(), -HUGE_VAL},
         {finiteOr(scaled, 0)}});

    // A second pass, since the sum of squares would cancel.
    Value finite =
        extent ? b.convert(extent, f64) : b.splat({}, f64, double(sizeOf(x)));
    for (Value others : ArrayRef(readings).take_front(HLOC_READING_ZEROS))
      finite = b.apply<SubOp>({finite, others});
    Value mean =
        b.apply<DivOp>({readings[HLOC_READING_SCALED_SUM],
                        b.apply<MulOp>({finite, b.splatLike(finite, scale)})});
    Value gap = b.apply<SubOp>({size, b.broadcast(mean, shapeOf(x), {})});
    readings.append(reduce({{finiteOr(b.apply<MulOp>({gap, gap}), 0)}}));
    return readings;
  }

private:
  /// False past the extent.
  Value keepWithin(Value flags) {
    if (!extent)
      return flags;
    ArrayRef<int64_t> shape = shapeOf(flags);
    return b.apply<AndOp>(
        {flags, b.compare(LT, b.iota(shape, elementOf(extent), 0),
                          b.broadcast(extent, shape, {}))});
  }

  Value isNan(Value x) {
    if (isComplex(elementOf(x)))
      return b.apply<OrOp>({isNan(b.real(x)), isNan(b.imag(x))});
    return b.compare(NE, x, x);
  }

  /// A complex number counts by its magnitude.
  Value getSize(Value x) {
    if (!isComplex(elementOf(x)))
      return x;
    Value real = b.apply<AbsOp>(b.convert(b.real(x), f64));
    Value imag = b.apply<AbsOp>(b.convert(b.imag(x), f64));
    Value large = b.apply<MaxOp>({real, imag});
    Value ratio = b.apply<DivOp>({b.apply<MinOp>({real, imag}), large});
    Value one = b.splatLike(large, 1);
    // 0/0 and inf/inf leave the larger part as it is.
    ratio = b.select(b.compare(LE, ratio, one), ratio, b.splatLike(one, 0));
    Value square = b.apply<AddOp>({one, b.apply<MulOp>({ratio, ratio})});
    return b.apply<MulOp>({large, b.apply<SqrtOp>(square)});
  }

  Column count(Value flags) {
    return {b.convert(flags, b.builder.getI32Type())};
  }

  /// All in one pass over the tensor, chunk by chunk.
  Replacement reduce(ArrayRef<Column> columns) {
    auto values = llvm::map_to_vector<2>(
        columns, [](const Column &column) { return column.values; });
    auto combine = [&](ValueRange x) {
      Replacement combined;
      for (auto [i, column] : llvm::enumerate(columns))
        combined.push_back(
            b.builder
                .create(b.loc, b.builder.getStringAttr(column.opName),
                        {x[i], x[columns.size() + i]}, x[i].getType())
                ->getResult(0));
      return combined;
    };
    while (rankOf(values[0]) != 0) {
      int64_t size = sizeOf(values[0]);
      int64_t chunks = llvm::divideCeilSigned(size, kChunk);
      int64_t length = llvm::divideCeilSigned(size, chunks);
      Replacement inits;
      for (auto [value, column] : llvm::zip(values, columns)) {
        inits.push_back(b.splat({}, elementOf(value), column.neutral));
        if (chunks > 1)
          value = b.reshape(
              b.padEnd(value, inits.back(), 0, chunks * length - size),
              {chunks, length});
      }
      values = reduceWith(b, values, inits, rankOf(values[0]) - 1, combine);
      // Only within a chunk is a count sure to fit 32 bits.
      for (Value &value : values)
        value = b.convert(value, f64);
    }
    return values;
  }

  HloBuilder b;
  Type f64;
  /// Null if all the elements count.
  Value extent;
};
} // namespace

Attribute getStatisticsKey(StatisticsKind kind, Value tensor, bool varies) {
  Type element = elementOf(tensor);
  if (sizeOf(tensor) == 0 ||
      (kind == StatisticsKind::NanCount && element.isInteger()))
    return {};
  Builder b(tensor.getContext());
  return b.getArrayAttr(
      {b.getStringAttr(kind == StatisticsKind::NanCount ? "nan_count"
                                                        : "summary"),
       TypeAttr::get(RankedTensorType::get({sizeOf(tensor)}, element)),
       b.getStringAttr(getDevice(tensor)), b.getBoolAttr(varies)});
}

Attribute getStatisticsKey(func::FuncOp program) {
  return program->getAttr(kStatisticsAttr);
}

static void addSizes(func::FuncOp function) {
  Builder b(function);
  SizeTable table;
  table.add(SizeOp::InputAxis, 0, 0);
  table.attachTo(function);
  (void)function.insertArgument(
      1, RankedTensorType::get(table.size(), b.getI64Type()),
      b.getDictionaryAttr(b.getNamedAttr(kSizesAttr, b.getUnitAttr())),
      function.getLoc());
}

OwningOpRef<func::FuncOp> buildStatistics(Attribute key) {
  auto fields = cast<ArrayAttr>(key);
  auto name = cast<StringAttr>(fields[0]);
  Type type = cast<TypeAttr>(fields[1]).getValue();
  Location loc = DeviceRequest{.device = cast<StringAttr>(fields[2])}.attachTo(
      NameLoc::get(name));
  OpBuilder builder(key.getContext());
  auto function =
      func::FuncOp::create(loc, name, builder.getFunctionType(type, {}));
  function->setAttr(kStatisticsAttr, key);
  builder.setInsertionPointToStart(function.addEntryBlock());
  if (cast<BoolAttr>(fields[3]).getValue())
    addSizes(function);
  StatisticsBuilder statistics(builder, loc, getSizesArgument(function));
  Value x = function.getArgument(0);
  Replacement readings =
      name == "nan_count" ? statistics.countNans(x) : statistics.summarize(x);
  func::ReturnOp::create(builder, loc, readings);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(readings).getTypes()));
  return function;
}

} // namespace hloc
