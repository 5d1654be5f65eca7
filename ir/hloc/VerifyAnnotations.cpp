// Declares each attribute of Annotations.h: where it stands, and what it holds.

#include "ir/hloc/Annotations.h"
#include "ir/hloc/Carried.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/stablehlo/ImportOps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace hloc {

namespace {
enum Place { kOp = 1, kFunction = 2, kModule = 4, kArgument = 8, kResult = 16 };

struct Annotation {
  StringLiteral name;
  int places;
  bool (*isValid)(Attribute);
  /// Whether it has an element for each result, or each argument of a function.
  bool isForEachValue = false;
};
} // namespace

template <typename... Kinds>
static bool is(Attribute value) {
  return isa<Kinds...>(value);
}

static bool isDevice(Attribute value) {
  auto text = dyn_cast<StringAttr>(value);
  StringRef name = text ? text.getValue() : "";
  unsigned number = 0;
  return name == "cpu" ||
         (name.consume_front("gpu:") && !name.getAsInteger(10, number));
}

template <bool (*IsValid)(Attribute)>
static bool isListOf(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list && llvm::all_of(list, IsValid);
}

template <int64_t Fields>
static bool isRecords(Attribute value) {
  auto numbers = dyn_cast<DenseI64ArrayAttr>(value);
  return numbers && numbers.size() % Fields == 0;
}

/// [text, numbers]
template <int64_t Fields>
static bool isNamed(Attribute value) {
  auto pair = dyn_cast<ArrayAttr>(value);
  return pair && pair.size() == 2 && isa<StringAttr>(pair[0]) &&
         isRecords<Fields>(pair[1]);
}

constexpr Annotation kAnnotations[] = {
    {kDeviceAttr, kOp | kFunction | kArgument, isDevice},
    {kResultDevicesAttr, kOp, isListOf<isDevice>, true},
    {kPlacementAttr, kFunction, isListOf<isListOf<is<StringAttr>>>},
    {kEntriesAttr, kModule, isListOf<is<FlatSymbolRefAttr>>},
    {kInitializerAttr, kModule, is<FlatSymbolRefAttr>},
    {kInitializerAttr, kFunction, is<UnitAttr>},
    {kVariableAttr, kArgument | kResult, is<StringAttr>},
    {kCarriedAttr, kArgument | kResult, is<UnitAttr>},
    {kSeedAttr, kArgument, is<UnitAttr>},
    {kDimsAttr, kArgument | kResult, isListOf<is<StringAttr>>},
    {kRangesAttr, kFunction, is<DictionaryAttr>},
    {kSizeTableAttr, kFunction, isRecords<3>},
    {kShapeAttr, kArgument | kResult, isRecords<1>},
    {kDimensionsAttr, kFunction, isListOf<isNamed<3>>},
    {kRequirementsAttr, kFunction, isListOf<isNamed<1>>},
    {kSizesAttr, kArgument | kResult, is<UnitAttr>},
    {kLimitsAttr, kOp, isRecords<4>},
    {kSummedLimitsAttr, kOp, isRecords<4>},
    {kStatusAttr, kResult, is<StringAttr>},
    {kDeterministicAttr, kFunction, is<UnitAttr>},
    {kNameAttr, kArgument | kResult, is<StringAttr>},
    {kPositionAttr, kArgument, is<IntegerAttr>},
    {kDonatedAttr, kArgument, is<IntegerAttr>},
    {kBuffersAttr, kOp | kFunction, is<DenseI64ArrayAttr>, true},
    {kBufferTableAttr, kFunction, isListOf<is<BufferAttr>>},
    {kLabelledAttr, kFunction, is<UnitAttr>},
    {kProbesAttr, kFunction, isListOf<is<DictionaryAttr>>},
    {kCompleteAttr, kFunction, is<UnitAttr>},
    {kDebugOpsAttr, kFunction, is<IntegerAttr>},
    {kStatisticsAttr, kFunction, is<ArrayAttr>},
    {kDevicesAttr, kFunction, is<IntegerAttr>},
    {kShardingAttr, kArgument | kResult, is<ShardingAttr>},
    {kWholeShapeAttr, kArgument | kResult, isRecords<1>},
    {kDeviceNumberAttr, kArgument, is<UnitAttr>},
    {kGroupsAttr, kOp, is<GroupsAttr>},
    {kGroupSizeAttr, kOp, is<IntegerAttr>},
    {kPlatformNamesAttr, kModule, isListOf<is<StringAttr>>},
    {kPlatformIndexAttr, kOp, is<UnitAttr>}};

static bool hasOneForEachValue(Operation *op, Attribute value) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  auto list = dyn_cast<ArrayAttr>(value);
  return (list ? list.size() : cast<DenseArrayAttr>(value).size()) ==
         (function ? function.getNumArguments() : op->getNumResults());
}

static LogicalResult verifyAnnotation(Operation *op, Place place,
                                      NamedAttribute given) {
  StringRef name = given.getName();
  const Annotation *known = llvm::find_if(kAnnotations, [&](const auto &row) {
    return row.name == name && (row.places & place);
  });
  if (known == std::end(kAnnotations))
    return op->emitOpError("cannot have '") << name << "' there";
  if (!known->isValid(given.getValue()) ||
      (known->isForEachValue && !hasOneForEachValue(op, given.getValue())))
    return op->emitOpError("has a malformed '") << name << "'";
  return success();
}

LogicalResult HlocDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute given) {
  return verifyAnnotation(op,
                          isa<ModuleOp>(op)              ? kModule
                          : isa<FunctionOpInterface>(op) ? kFunction
                                                         : kOp,
                          given);
}

LogicalResult HlocDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute given) {
  return verifyAnnotation(op, kArgument, given);
}

LogicalResult HlocDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                       unsigned,
                                                       NamedAttribute given) {
  return verifyAnnotation(op, kResult, given);
}

} // namespace hloc
