#include "compiler/artifact/EntrySizes.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

VaryingAxes::VaryingAxes(DictionaryAttr attrs) {
  auto shape = attrs ? attrs.getAs<DenseI64ArrayAttr>(kShapeAttr) : nullptr;
  if (!shape)
    return;
  rows = shape;
  llvm::append_range(
      texts, attrs.getAs<ArrayAttr>(kDimsAttr).getAsValueRange<StringAttr>());
}

/// Of an attribute that is a list of [text, (numbers)].
static SmallVector<std::pair<StringRef, ArrayRef<int64_t>>>
readList(func::FuncOp entry, StringRef name) {
  SmallVector<std::pair<StringRef, ArrayRef<int64_t>>> items;
  if (auto list = entry->getAttrOfType<ArrayAttr>(name))
    for (auto item : list.getAsRange<ArrayAttr>())
      items.emplace_back(cast<StringAttr>(item[0]).getValue(),
                         cast<DenseI64ArrayAttr>(item[1]).asArrayRef());
  return items;
}

EntrySizes::EntrySizes(func::FuncOp entry) {
  if (auto numbers = entry->getAttrOfType<DenseI64ArrayAttr>(kSizeTableAttr))
    table = numbers;
  for (auto [name, numbers] : readList(entry, kDimensionsAttr))
    dimensions.push_back({name, numbers[0], {numbers[1], numbers[2]}});
  for (auto [message, numbers] : readList(entry, kRequirementsAttr))
    requirements.push_back({message, numbers[0]});
}

} // namespace hloc
