// Decodes the attributes and types of a file, each once and on first need.
// Those of VHLO come out as their builtin or StableHLO counterparts.

#ifndef HLOC_COMPILER_IMPORT_VHLO_DECODER_H
#define HLOC_COMPILER_IMPORT_VHLO_DECODER_H

#include "compiler/import/refusals/Limits.h"
#include "compiler/import/vhlo/Container.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hloc::vhlo {

/// Every method gives null once the cursor has failed.
class Decoder {
public:
  Decoder(const Container &file, MLIRContext &context)
      : file(file), builder(&context), attributes(file.attributes.size()),
        types(file.types.size()) {}

  MLIRContext *getContext() const { return builder.getContext(); }
  Attribute getAttribute(const Cursor &from, uint64_t index);
  Type getType(const Cursor &from, uint64_t index);

  /// These read an index.
  template <typename Kind = Attribute>
  Kind readAttribute(Cursor &cursor) {
    Attribute attribute = getAttribute(cursor, cursor.readNumber());
    return expect<Kind>(cursor, attribute);
  }
  template <typename Kind = Type>
  Kind readType(Cursor &cursor) {
    Type type = getType(cursor, cursor.readNumber());
    return expect<Kind>(cursor, type);
  }
  SmallVector<Type> readTypes(Cursor &cursor) {
    return cursor.readList([&] { return readType(cursor); });
  }
  /// Unknown, rather than null, on failure.
  Location readLocation(Cursor &cursor) {
    auto loc = readAttribute<LocationAttr>(cursor);
    return loc ? Location(loc) : builder.getUnknownLoc();
  }

private:
  template <typename Kind, typename Base>
  static Kind expect(const Cursor &cursor, Base decoded) {
    auto result = dyn_cast_if_present<Kind>(decoded);
    if (!result)
      cursor.fail("an attribute or a type is of the wrong kind");
    return cursor.isGood() ? result : Kind();
  }
  template <typename Item, typename Decode>
  Item getOnce(const Cursor &from, const std::vector<Entry> &entries,
               std::vector<Item> &decoded, uint64_t index, Decode decode);

  Attribute decodeVhloAttribute(Cursor &cursor);
  Attribute decodeStablehloAttribute(Cursor &cursor);
  Attribute decodeBuiltinAttribute(Cursor &cursor);
  Attribute decodeShardyAttribute(Cursor &cursor);
  /// In the order of their codes in VHLO.
  enum class GroupsPart : uint8_t { SubAxis, Axis, Groups, MeshAxis, Mesh };
  Attribute decodeGroupsPart(Cursor &cursor, GroupsPart part, bool isVersioned);
  Attribute keepText(Cursor &cursor, const std::string &text);
  Attribute decodeAccuracy(Cursor &cursor);
  Attribute decodeArray(Cursor &cursor);
  Attribute decodeDenseArray(Cursor &cursor);
  Attribute decodeDictionary(Cursor &cursor);
  Attribute decodeDotAlgorithm(Cursor &cursor);
  Attribute decodeResource(Cursor &cursor);
  Attribute decodeString(Cursor &cursor);
  Attribute decodeNumber(Cursor &cursor);
  Attribute decodeTensor(const Cursor &cursor, RankedTensorType type,
                         StringRef data);
  Attribute decodeTensor(Cursor &cursor);
  Attribute decodeTypeAttribute(Cursor &cursor);

  Type decodeVhloType(Cursor &cursor);
  Type decodeStablehloType(Cursor &cursor);
  Type decodeBuiltinType(Cursor &cursor);
  Type decodeBoundedType(Cursor &cursor);
  Type decodeComplexType(Cursor &cursor);
  Type decodeFunctionType(Cursor &cursor);
  Type decodeFutureType(Cursor &cursor);
  Type decodeQuantizedType(Cursor &cursor, bool isPerAxis);
  Type decodeTensorType(Cursor &cursor, bool isRanked);
  Type decodeTupleType(Cursor &cursor);

  const Container &file;
  Builder builder;
  std::vector<Attribute> attributes;
  std::vector<Type> types;
  unsigned depth = 0;
  /// Of each decoded item, and of the one that is being decoded.
  DenseMap<const void *, NestedSize> sizes;
  NestedSize current;
};

template <typename Item, typename Decode>
Item Decoder::getOnce(const Cursor &from, const std::vector<Entry> &entries,
                      std::vector<Item> &decoded, uint64_t index,
                      Decode decode) {
  // Stack traces nest a location for each frame. This also ends a cycle.
  constexpr unsigned kMaxDepth = 1024;
  Entry entry = from.lookUp(entries, index);
  if (depth > kMaxDepth)
    from.fail("its attributes or types are nested more than " +
              Twine(kMaxDepth) + " deep");
  if (!from.isGood())
    return nullptr;
  if (!decoded[index]) {
    Cursor cursor = from.over(entry.bytes);
    llvm::SaveAndRestore deeper(depth, depth + 1);
    llvm::SaveAndRestore inner(current, {});
    decoded[index] = decode(entry, cursor);
    sizes[&decoded[index]] = current;
  }
  if (depth > 0 && !current.add(sizes[&decoded[index]], 1)) {
    from.fail("an attribute or type expands to more than " +
              Twine(NestedSize::kMaxParts) + " parts or " +
              Twine(NestedSize::kMaxDepth) + " levels");
    return nullptr;
  }
  return expect<Item>(from, decoded[index]);
}

} // namespace hloc::vhlo

#endif // HLOC_COMPILER_IMPORT_VHLO_DECODER_H
