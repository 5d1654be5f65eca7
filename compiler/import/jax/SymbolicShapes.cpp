#include "compiler/import/jax/SymbolicShapes.h"
#include "ir/hloc/Annotations.h"

#include "llvm/Support/Regex.h"

namespace hloc {

/// Takes "(a, floordiv(b, 2), 3)" from the front of `text`.
static SmallVector<StringRef> takeTuple(StringRef &text) {
  SmallVector<StringRef> items;
  size_t begin = 1, at = 0;
  for (int depth = 0; at < text.size() && (at == 0 || depth > 0); ++at) {
    depth += (text[at] == '(') - (text[at] == ')');
    if (depth == 0 || (depth == 1 && text[at] == ',')) {
      if (StringRef item = text.slice(begin, at).trim(); !item.empty())
        items.push_back(item);
      begin = at + 1;
    }
  }
  text = text.drop_front(at);
  return items;
}

/// "args[0].shape = (n, 16),args[2].shape = (n,)" has the open shapes, in
/// order.
static void nameDimensions(func::FuncOp entry, StringRef list) {
  for (BlockArgument input : entry.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (!type || type.hasStaticShape())
      continue;
    list = list.split(".shape = ").second;
    SmallVector<StringRef> sizes = takeTuple(list);
    if (std::ssize(sizes) != type.getRank())
      return;
    entry.setArgAttr(input.getArgNumber(), kDimsAttr,
                     Builder(entry).getStrArrayAttr(sizes));
  }
}

void readSymbolicShapes(func::FuncOp entry) {
  llvm::Regex constraint(
      "symbolic shape constraint ([A-Za-z_0-9]+) ([<>])= ([0-9]{1,15})\\. ");
  llvm::StringMap<Shape> ranges;
  bool isNamed = false;
  for (CustomCallOp call : entry.getOps<CustomCallOp>()) {
    auto message = call->getAttrOfType<StringAttr>("error_message");
    if (!message)
      continue;
    StringRef list = message.strref().split("shapes specifications: ").second;
    if (!list.empty() && !std::exchange(isNamed, true))
      nameDimensions(entry, list);
    if (SmallVector<StringRef> parts; constraint.match(message, &parts)) {
      Shape &range =
          ranges.try_emplace(parts[1], Shape{1, INT64_MAX}).first->second;
      int64_t limit = std::stoll(parts[3].str());
      if (parts[2] == "<")
        range[1] = std::min(range[1], limit);
      else
        range[0] = std::max(range[0], limit);
    }
  }
  NamedAttrList bounded;
  for (const auto &[name, range] : ranges)
    if (range[1] != INT64_MAX)
      bounded.set(name, Builder(entry).getDenseI64ArrayAttr(range));
  if (!bounded.empty())
    entry->setAttr(kRangesAttr, bounded.getDictionary(entry.getContext()));
}

} // namespace hloc
