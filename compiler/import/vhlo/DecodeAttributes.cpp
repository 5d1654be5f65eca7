// The codes are those of StableHLO's VhloBytecode.cpp and of MLIR's
// BuiltinDialectBytecode.td. An attribute that changes no result on one device,
// such as a sharding, is left unread and becomes `unit`.

#include "compiler/import/vhlo/Decoder.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

namespace hloc::vhlo {

namespace {
struct Enumeration {
  uint64_t code;
  StringLiteral mnemonic;
  uint64_t first;
  StringLiteral cases;
};
} // namespace

constexpr Enumeration kEnumerations[] = {
    {3, "comparison_direction", 0, "EQ NE GE GT LE LT"},
    {4, "comparison_type", 0, "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"},
    {7, "fft_type", 0, "FFT IFFT RFFT IRFFT"},
    {11, "precision", 0, "DEFAULT HIGH HIGHEST"},
    {12, "rng_algorithm", 0, "DEFAULT THREE_FRY PHILOX"},
    {13, "rng_distribution", 1, "UNIFORM NORMAL"},
    {16, "transpose", 0, "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT"}};
constexpr StringLiteral kAccuracyModes[] = {"DEFAULT", "HIGHEST", "TOLERANCE"};

static Attribute decodeEnumeration(Cursor &cursor, uint64_t code,
                                   MLIRContext *context) {
  uint64_t value = cursor.readNumber();
  for (const Enumeration &row : kEnumerations) {
    SmallVector<StringRef> cases;
    row.cases.split(cases, ' ');
    if (row.code == code && value - row.first < cases.size())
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
  Shape inOperand = cursor.readSignedList();
  std::string text = llvm::formatv(
      "#stablehlo.output_operand_alias<output_tuple_indices = {0}, "
      "operand_index = {1}, operand_tuple_indices = {2}>",
      llvm::interleaved_array(output), operand,
      llvm::interleaved_array(inOperand));
  return parseAttribute(text, context);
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
  StringRef data = cursor.readBlob();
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
    kFirstHint = 21,
    kLastHint = 25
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
    if (code >= kFirstHint && code <= kLastHint)
      return builder.getUnitAttr();
    return decodeEnumeration(cursor, code, builder.getContext());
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
    if (entry.dialect == "builtin")
      return decodeBuiltinAttribute(cursor);
    return builder.getUnitAttr();
  };
  return getOnce(from, file.attributes, attributes, index, decode);
}

} // namespace hloc::vhlo
