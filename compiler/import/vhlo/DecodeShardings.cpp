// Spells meshes, shardings and groups as their dialects print them, which is
// how import reads them. The codes are those of Shardy's bytecode.td, and of
// StableHLO's VhloBytecode.cpp and StablehloBytecode.cpp.

#include "compiler/import/vhlo/Decoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace hloc::vhlo {

static std::string quote(StringRef name) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::printEscapedString(name, stream);
  return '"' + text + '"';
}

static std::string spell(Attribute attribute) {
  if (auto text = dyn_cast_if_present<OpaqueAttr>(attribute))
    return text.getAttrData().str();
  if (auto name = dyn_cast_if_present<StringAttr>(attribute))
    return quote(name);
  if (auto symbol = dyn_cast_if_present<FlatSymbolRefAttr>(attribute))
    return "@" + quote(symbol.getValue());
  SmallVector<std::string> items;
  if (auto list = dyn_cast_if_present<ArrayAttr>(attribute))
    llvm::append_range(items, llvm::map_range(list, spell));
  if (auto ids = dyn_cast_if_present<DenseIntElementsAttr>(attribute);
      ids && !ids.isSplat())
    for (const APInt &id : ids)
      items.push_back(llvm::toString(id, 10, /*Signed=*/true));
  return "[" + llvm::join(items, ", ") + "]";
}

/// A mesh may be named by a string.
static std::string spellMesh(Attribute mesh) {
  return (isa_and_present<StringAttr>(mesh) ? "@" : "") + spell(mesh);
}

Attribute Decoder::keepText(Cursor &cursor, const std::string &text) {
  // Names can be shared, so a small file can spell a vast text.
  constexpr size_t kMaxLength = 1 << 20;
  if (text.size() > kMaxLength)
    return cursor.fail("a sharding is too long");
  return OpaqueAttr::get(builder.getStringAttr("stablehlo"), text,
                         builder.getNoneType());
}

Attribute Decoder::decodeGroupsPart(Cursor &cursor, GroupsPart part,
                                    bool isVersioned) {
  using enum GroupsPart;
  if (part == SubAxis) {
    int64_t before = cursor.readSigned();
    return keepText(cursor,
                    llvm::formatv("({0}){1}", before, cursor.readSigned()));
  }
  Attribute first = readAttribute(cursor);
  if (part == Groups)
    return keepText(cursor, "<" + spellMesh(first) + ", " +
                                spell(readAttribute(cursor)) + ">");
  std::string text = "<" + spell(first);
  if (part == MeshAxis) {
    text += ", size = " + std::to_string(cursor.readSigned());
  } else if (part == Mesh && isVersioned) {
    if (auto [index, isPresent] = cursor.readFlagged(); isPresent)
      text += ", " + spell(getAttribute(cursor, index));
  } else if ((isVersioned ? cursor.readNumber() : cursor.readByte()) != 0) {
    text += ", " + spell(readAttribute(cursor));
  }
  return keepText(cursor, text + ">");
}

Attribute Decoder::decodeShardyAttribute(Cursor &cursor) {
  enum Code : uint64_t {
    kManualAxes = 0,
    kMeshAxis = 1,
    kMesh = 2,
    kSubAxis = 3,
    kAxis = 4,
    kDimension = 5,
    kSharding = 6,
    kShardings = 7,
    kUnreducedSharding = 15,
    kUnreducedShardings = 16
  };
  auto readList = [&] {
    return llvm::join(
        cursor.readList([&] { return spell(readAttribute(cursor)); }), ", ");
  };
  auto readName = [&] { return spell(decodeString(cursor)); };
  std::string text;
  switch (uint64_t code = cursor.readNumber()) {
  case kManualAxes:
    return keepText(cursor, "{" + readList() + "}");
  case kMeshAxis:
    text = readName();
    return keepText(cursor, text + "=" + std::to_string(cursor.readSigned()));
  case kMesh:
    text = "<[" + readList() + "]";
    if (Shape ids = cursor.readSignedList(); !ids.empty())
      text += llvm::formatv(", [{0}]", llvm::iterator_range(ids));
    return keepText(cursor, text + ">");
  case kSubAxis:
    return decodeGroupsPart(cursor, GroupsPart::SubAxis, false);
  case kAxis:
    text = readName();
    if (auto [index, isPresent] = cursor.readFlagged(); isPresent)
      text += ":" + spell(getAttribute(cursor, index));
    return keepText(cursor, text);
  case kDimension:
    text = readList();
    if (cursor.readByte() == 0)
      text += text.empty() ? "?" : ", ?";
    return keepText(cursor, "{" + text + "}");
  case kSharding:
  case kUnreducedSharding:
    text = "<" + spell(readAttribute(cursor));
    text += ", [" + readList() + "]";
    readList();
    if (code == kUnreducedSharding)
      text += ", unreduced={" + readList() + "}";
    return keepText(cursor, text + ">");
  case kShardings:
  case kUnreducedShardings:
    return keepText(cursor, "[" + readList() + "]");
  default:
    return builder.getUnitAttr();
  }
}

} // namespace hloc::vhlo
