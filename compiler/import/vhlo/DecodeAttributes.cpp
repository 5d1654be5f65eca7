// The codes are those of StableHLO's VhloBytecode.cpp, StablehloBytecode.cpp
// and ChloBytecode.cpp, and of MLIR's BuiltinDialectBytecode.td. An attribute
// that changes no result is left unread and becomes `unit`.

#include "compiler/import/vhlo/Decoder.h"
#include "compiler/import/vhlo/Ops.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace hloc::vhlo {

namespace {
enum Family : uint8_t { Vhlo, Stablehlo, Chlo };

struct Enumeration {
  /// For each Family.
  std::array<uint64_t, 3> codes;
  StringLiteral mnemonic;
  uint64_t first;
  StringLiteral cases;
};
} // namespace

constexpr uint64_t kNoCode = UINT64_MAX;
constexpr Enumeration kEnumerations[] = {
    {{3, 2, 0}, "comparison_direction", 0, "EQ NE GE GT LE LT"},
    {{4, 3, 1},
     "comparison_type",
     0,
     "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"},
    {{7, 6, kNoCode}, "fft_type", 0, "FFT IFFT RFFT IRFFT"},
    {{11, 8, kNoCode}, "precision", 0, "DEFAULT HIGH HIGHEST"},
    {{12, 9, kNoCode}, "rng_algorithm", 0, "DEFAULT THREE_FRY PHILOX"},
    {{13, 10, kNoCode}, "rng_distribution", 1, "UNIFORM NORMAL"},
    {{16, 12, kNoCode},
     "transpose",
     0,
     "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT"}};
constexpr StringLiteral kAccuracyModes[] = {"DEFAULT", "HIGHEST", "TOLERANCE"};

static Attribute decodeEnumeration(Cursor &cursor, Family family, uint64_t code,
                                   MLIRContext *context) {
  uint64_t value = cursor.readNumber();
  for (const Enumeration &row : kEnumerations) {
    SmallVector<StringRef> cases;
    row.cases.split(cases, ' ');
    if (row.codes[family] == code && value - row.first < cases.size())
      return parseAttribute(llvm::formatv("#stablehlo<{0} {1}>", row.mnemonic,
                                          cases[value - row.first])
                                .str(),
                            context);
  }
  return cursor.failOnUnknown("the attribute with code " + Twine(code) +
                              " and value " + Twine(value));
}

static Attribute decodeOperandAlias(Cursor &cursor, MLIRContext *context) {
  Shape output = cursor.readSignedList();
  int64_t operand = cursor.readSigned();
  return makeOperandAlias(context, output, operand, cursor.readSignedList());
}

static Attribute decodeChannel(Cursor &cursor, MLIRContext *context) {
  int64_t handle = cursor.readSigned(), type = cursor.readSigned();
  std::string text = llvm::formatv(
      "#stablehlo.channel_handle<handle = {0}, type = {1}>", handle, type);
  return parseAttribute(text, context);
}

static Attribute decodeConvolution(Cursor &cursor, MLIRContext *context) {
  Shape layouts[3];
  for (Shape &layout : layouts) {
    layout = {cursor.readSigned(), cursor.readSigned()};
    layout.append(cursor.readSignedList());
  }
  return ConvDimensionsAttr::get(context, layouts[0], layouts[1], layouts[2]);
}

static Attribute decodeDot(Cursor &cursor, MLIRContext *context) {
  Shape lists[4];
  for (Shape &list : lists)
    list = cursor.readSignedList();
  return DotDimensionsAttr::get(context, lists[0], lists[1], lists[2],
                                lists[3]);
}

/// Five lists and a number. Before StableHLO 1.1, the third and the fourth were
/// not there.
template <typename Numbers>
static Attribute decodeIndexing(Cursor &cursor, MLIRContext *context) {
  Shape lists[5] = {cursor.readSignedList(), cursor.readSignedList(),
                    cursor.readSignedList()};
  Cursor ahead = cursor;
  ahead.readNumber();
  if (ahead.hasMore())
    for (Shape &list : llvm::drop_begin(lists, 3))
      list = cursor.readSignedList();
  else
    std::swap(lists[2], lists[4]);
  return Numbers::get(context, lists[0], lists[1], lists[2], lists[3], lists[4],
                      cursor.readSigned());
}

static Attribute decodeAccuracyMode(Cursor &cursor, MLIRContext *context) {
  uint64_t mode = cursor.readNumber();
  if (mode >= std::size(kAccuracyModes))
    return cursor.failOnUnknown("the accuracy mode " + Twine(mode));
  return StringAttr::get(context, kAccuracyModes[mode]);
}

Attribute Decoder::decodeAccuracy(Cursor &cursor) {
  NamedAttrList fields;
  for (StringRef name : {"atol", "rtol"})
    fields.set(name, builder.getF64FloatAttr(
                         llvm::bit_cast<double>(cursor.readSigned())));
  fields.set("ulps", builder.getI64IntegerAttr(cursor.readSigned()));
  auto mode = readAttribute<StringAttr>(cursor);
  if (!mode)
    return nullptr;
  fields.set("mode", mode);
  return fields.getDictionary(builder.getContext());
}

Attribute Decoder::decodeArray(Cursor &cursor) {
  auto items = cursor.readList([&] { return readAttribute(cursor); });
  return cursor.isGood() ? builder.getArrayAttr(items) : nullptr;
}

Attribute Decoder::decodeDenseArray(Cursor &cursor) {
  Type element = readType(cursor);
  uint64_t count = cursor.readCount();
  StringRef data = cursor.readBlob();
  unsigned width =
      element && element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  if (!llvm::is_contained({1U, 8U, 16U, 32U, 64U}, width) ||
      data.size() != count * llvm::divideCeil(width, 8))
    return cursor.fail("an array's data does not fit its type");
  return DenseArrayAttr::get(getContext(), element, int64_t(count),
                             {data.data(), data.size()});
}

Attribute Decoder::decodeDotAlgorithm(Cursor &cursor) {
  NamedAttrList fields;
  for (StringRef name :
       {"lhs_precision_type", "rhs_precision_type", "accumulation_type"})
    if (Attribute type = decodeTypeAttribute(cursor))
      fields.set(name, type);
  for (StringRef name : {"lhs_component_count", "rhs_component_count",
                         "num_primitive_operations"})
    fields.set(name, builder.getI64IntegerAttr(cursor.readSigned()));
  fields.set("allow_imprecise_accumulation",
             builder.getBoolAttr(cursor.readByte() != 0));
  return fields.getDictionary(getContext());
}

Attribute Decoder::decodeDictionary(Cursor &cursor) {
  NamedAttrList items;
  for (uint64_t left = cursor.readCount(); left > 0; --left) {
    auto name = readAttribute<StringAttr>(cursor);
    Attribute value = readAttribute(cursor);
    if (!value || name.empty())
      return cursor.fail("a dictionary has an empty key");
    items.append(name, value);
  }
  if (items.findDuplicate())
    return cursor.fail("a dictionary repeats a key");
  return items.getDictionary(builder.getContext());
}

Attribute Decoder::decodeString(Cursor &cursor) {
  return builder.getStringAttr(
      cursor.lookUp(file.strings, cursor.readNumber()));
}

Attribute Decoder::decodeTypeAttribute(Cursor &cursor) {
  Type type = readType(cursor);
  return type ? TypeAttr::get(type) : nullptr;
}

static unsigned getStoredWidth(Type number) {
  return number.isIndex() ? 64 : getBitWidth(number);
}

Attribute Decoder::decodeNumber(Cursor &cursor) {
  Type type = readType(cursor);
  if (!type || !type.isIntOrIndexOrFloat() || getStoredWidth(type) > 64)
    return cursor.fail("a number has the wrong type");
  unsigned width = getStoredWidth(type);
  uint64_t word = width <= 8 ? cursor.readByte() : cursor.readSigned();
  APInt bits = APInt(64, word).trunc(width);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

/// A bit for each element, or one byte for them all. MLIR 23 gives each a byte.
static Attribute decodeBooleans(const Cursor &cursor, RankedTensorType type,
                                StringRef data) {
  if (data == "\xFF" || data == StringRef("\0", 1))
    return DenseElementsAttr::get(type, data[0] != 0);
  int64_t count = type.getNumElements();
  if (count > 1 && int64_t(data.size()) == count)
    return borrowConstant(type, {data.data(), data.size()});
  if (int64_t(data.size()) != llvm::divideCeilSigned(count, 8))
    return cursor.fail("a constant's data does not fit its type");
  std::vector<char> bytes(count);
  for (int64_t i = 0; i < count; ++i)
    bytes[i] = data[i / 8] >> i % 8 & 1;
  return createConstant(type, std::move(bytes));
}

Attribute Decoder::decodeTensor(Cursor &cursor) {
  auto type = readType<RankedTensorType>(cursor);
  return decodeTensor(cursor, type, cursor.readBlob());
}

Attribute Decoder::decodeResource(Cursor &cursor) {
  auto type = readType<RankedTensorType>(cursor);
  std::optional<StringRef> data =
      cursor.lookUp(file.resources, cursor.readNumber());
  return data ? decodeTensor(cursor, type, *data)
              : cursor.fail("it leaves out the value of a constant");
}

Attribute Decoder::decodeTensor(const Cursor &cursor, RankedTensorType type,
                                StringRef data) {
  if (!cursor.isGood())
    return nullptr;
  Type element = type.getElementType();
  bool isSupported = isTensorOf(type, "bsufc");
  if (!type.hasStaticShape() || (!isSupported && !element.isIndex()))
    return cursor.fail("a constant has an unsupported type");
  int64_t elementBytes = llvm::divideCeil(getStoredWidth(element), 8);
  int64_t size = elementBytes;
  for (int64_t extent : type.getShape())
    if (llvm::MulOverflow(size, extent, size))
      return cursor.fail("a constant is too large: a tensor may have 64 TiB");
  if (isBool(element))
    return decodeBooleans(cursor, type, data);

  bool isWhole = int64_t(data.size()) == size;
  if (!isWhole && int64_t(data.size()) != elementBytes)
    return cursor.fail("a constant's data does not fit its type");
  ArrayRef<char> bytes(data.data(), data.size());
  if (!isSupported)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  if (isWhole)
    return borrowConstant(type, bytes);
  ElementsAttr one = borrowConstant(RankedTensorType::get({}, element), bytes);
  return cast<DenseElementsAttr>(one).resizeSplat(type);
}

Attribute Decoder::decodeVhloAttribute(Cursor &cursor) {
  enum Code : uint64_t {
    kArgumentAlias = 0,
    kArray = 1,
    kBoolean = 2,
    kApiVersion = 5,
    kDictionary = 6,
    kFloat = 8,
    kInteger = 9,
    kOperandAlias = 10,
    kString = 14,
    kTensor = 15,
    kType = 17,
    kBounds = 18,
    kAccuracyMode = 19,
    kAccuracy = 20,
    // Meshes, with their axes and replica groups.
    kFirstOfGroups = 21,
    kLastOfGroups = 25
  };
  switch (uint64_t code = cursor.readNumber()) {
  case kArray:
    return decodeArray(cursor);
  case kBoolean:
    return builder.getBoolAttr(cursor.readNumber() != 0);
  case kApiVersion:
    return builder.getI32IntegerAttr(int32_t(cursor.readNumber()));
  case kDictionary:
    return decodeDictionary(cursor);
  case kFloat:
  case kInteger:
    return decodeNumber(cursor);
  case kOperandAlias:
    return decodeOperandAlias(cursor, builder.getContext());
  case kString:
    return decodeString(cursor);
  case kTensor:
    return decodeTensor(cursor);
  case kType:
    return decodeTypeAttribute(cursor);
  case kAccuracyMode:
    return decodeAccuracyMode(cursor, builder.getContext());
  case kAccuracy:
    return decodeAccuracy(cursor);
  case kBounds:
    return builder.getDenseI64ArrayAttr(cursor.readSignedList());
  case kArgumentAlias:
    return builder.getUnitAttr();
  default:
    if (code >= kFirstOfGroups && code <= kLastOfGroups)
      return decodeGroupsPart(cursor, GroupsPart(code - kFirstOfGroups), true);
    return decodeEnumeration(cursor, Vhlo, code, builder.getContext());
  }
}

Attribute Decoder::decodeStablehloAttribute(Cursor &cursor) {
  enum Code : uint64_t {
    kArgumentAlias = 0,
    kChannel = 1,
    kConvolution = 4,
    kDot = 5,
    kGather = 7,
    kScatter = 11,
    kBounds = 13,
    kOperandAlias = 14,
    kDotAlgorithm = 15,
    kAccuracyMode = 16,
    kAccuracy = 17,
    // Meshes, with their axes and replica groups.
    kFirstOfGroups = 18,
    kLastOfGroups = 22
  };
  switch (uint64_t code = cursor.readNumber()) {
  case kChannel:
    return decodeChannel(cursor, getContext());
  case kConvolution:
    return decodeConvolution(cursor, getContext());
  case kDot:
    return decodeDot(cursor, getContext());
  case kGather:
    return decodeIndexing<GatherDimensionsAttr>(cursor, getContext());
  case kScatter:
    return decodeIndexing<ScatterDimensionsAttr>(cursor, getContext());
  case kBounds:
    return builder.getDenseI64ArrayAttr(cursor.readSignedList());
  case kOperandAlias:
    return decodeOperandAlias(cursor, getContext());
  case kDotAlgorithm:
    return decodeDotAlgorithm(cursor);
  case kAccuracyMode:
    return decodeAccuracyMode(cursor, getContext());
  case kAccuracy:
    return decodeAccuracy(cursor);
  default:
    if (code == kArgumentAlias)
      return builder.getUnitAttr();
    if (code >= kFirstOfGroups && code <= kLastOfGroups) {
      using enum GroupsPart;
      constexpr std::array kParts = {Groups, SubAxis, Axis, MeshAxis, Mesh};
      return decodeGroupsPart(cursor, kParts[code - kFirstOfGroups], false);
    }
    return decodeEnumeration(cursor, Stablehlo, code, getContext());
  }
}

Attribute Decoder::decodeBuiltinAttribute(Cursor &cursor) {
  enum Code : uint64_t {
    kArray = 0,
    kDictionary = 1,
    kString = 2,
    kTypedString = 3,
    kSymbol = 4,
    kType = 6,
    kInteger = 8,
    kFloat = 9,
    kCallSite = 10,
    kLine = 11,
    kFused = 12,
    kFusedWithMetadata = 13,
    kNamed = 14,
    kUnknownPlace = 15,
    kResource = 16,
    kDenseArray = 17,
    kTensor = 18,
    kLineRange = 22
  };
  switch (uint64_t code = cursor.readNumber()) {
  case kArray:
    return decodeArray(cursor);
  case kDictionary:
    return decodeDictionary(cursor);
  case kString:
  case kTypedString:
    return decodeString(cursor);
  case kSymbol: {
    auto name = readAttribute<StringAttr>(cursor);
    return name ? FlatSymbolRefAttr::get(name) : nullptr;
  }
  case kType:
    return decodeTypeAttribute(cursor);
  case kInteger:
  case kFloat:
    return decodeNumber(cursor);
  case kTensor:
    return decodeTensor(cursor);
  case kResource:
    return decodeResource(cursor);
  case kDenseArray:
    return decodeDenseArray(cursor);
  case kCallSite: {
    Location callee = readLocation(cursor), caller = readLocation(cursor);
    return CallSiteLoc::get(callee, caller);
  }
  case kLine:
  case kLineRange: {
    auto path = readAttribute<StringAttr>(cursor);
    uint64_t count = code == kLine ? 2 : cursor.readNumber();
    unsigned line = count > 0 ? cursor.readNumber() : 0;
    unsigned column = count > 1 ? cursor.readNumber() : 0;
    return path ? FileLineColLoc::get(path, line, column) : Attribute();
  }
  case kFused:
  case kFusedWithMetadata:
    return LocationAttr(builder.getFusedLoc(
        cursor.readList([&] { return readLocation(cursor); })));
  case kNamed: {
    auto name = readAttribute<StringAttr>(cursor);
    Location inner = readLocation(cursor);
    return name ? NameLoc::get(name, inner) : nullptr;
  }
  case kUnknownPlace:
    return UnknownLoc::get(builder.getContext());
  default:
    return builder.getUnitAttr();
  }
}

Attribute Decoder::getAttribute(const Cursor &from, uint64_t index) {
  auto decode = [&](const Entry &entry, Cursor &cursor) -> Attribute {
    if (entry.isText)
      return parseAttribute(cursor.readTerminated(), builder.getContext());
    if (entry.dialect == "vhlo")
      return decodeVhloAttribute(cursor);
    if (entry.dialect == "stablehlo")
      return decodeStablehloAttribute(cursor);
    if (entry.dialect == "chlo")
      return decodeEnumeration(cursor, Chlo, cursor.readNumber(), getContext());
    if (entry.dialect == "sdy")
      return decodeShardyAttribute(cursor);
    if (entry.dialect == "builtin")
      return decodeBuiltinAttribute(cursor);
    return builder.getUnitAttr();
  };
  return getOnce(from, file.attributes, attributes, index, decode);
}

} // namespace hloc::vhlo
