#include "compiler/import/hlo/Shardings.h"

namespace hloc::hlo {

static DictionaryAttr takeShardyAttributes(Source &source, Fields &fields) {
  NamedAttrList kept;
  if (!fields.takeText("frontend_attributes", "").contains("xla.sdy."))
    return nullptr;
  Scanner scanner = fields.take("frontend_attributes");
  scanner.expect("{");
  scanner.readItems("}", [&] {
    StringRef name = scanner.readName();
    scanner.expect("=");
    std::string text = scanner.peek().starts_with("\"")
                           ? scanner.readString()
                           : scanner.readValue().str();
    if (name.starts_with("xla.sdy."))
      kept.set(name, StringAttr::get(source.getContext(), text));
  });
  return kept.getDictionary(source.getContext());
}

SmallVector<DictionaryAttr> takeShardings(Source &source, Fields &fields,
                                          size_t count) {
  SmallVector<StringRef> texts = {fields.takeText("sharding", "")};
  if (texts[0].starts_with("{{")) {
    Scanner tuple(source, texts.pop_back_val().drop_front());
    tuple.readItems("}", [&] { texts.push_back(tuple.readValue()); });
  }
  DictionaryAttr shardy = takeShardyAttributes(source, fields);
  SmallVector<DictionaryAttr> all;
  for (size_t i = 0; i < count; ++i) {
    NamedAttrList attrs;
    if (texts.size() == count && !texts[i].empty())
      attrs.set("mhlo.sharding",
                StringAttr::get(source.getContext(), texts[i]));
    if (shardy && count == 1)
      attrs.set("mhlo.frontend_attributes", shardy);
    all.push_back(attrs.getDictionary(source.getContext()));
  }
  return all;
}

void keepShardings(Instruction &in, Values &values, Operation *previous) {
  if (!in.source.isGood())
    return;
  Block *block = in.b.builder.getBlock();
  Operation *op =
      block->empty() || &block->back() == previous ? nullptr : &block->back();
  if (op && ((values.size() == 1 && values[0].getDefiningOp() == op) ||
             isa<CustomCallOp, func::CallOp>(op))) {
    for (NamedAttribute kept : takeShardings(in.source, in.fields, 1)[0])
      op->setAttr(kept.getName(), kept.getValue());
    return;
  }
  // A tuple has no op of its own.
  for (auto [value, attrs] :
       llvm::zip(values, takeShardings(in.source, in.fields, values.size())))
    if (attrs.contains("mhlo.sharding") &&
        isa<RankedTensorType>(value.getType())) {
      NamedAttrList list(attrs);
      list.set("call_target_name", in.b.builder.getStringAttr("Sharding"));
      value = in.b.create<CustomCallOp>(value.getType(), value, list.getAttrs())
                  .getResult(0);
    }
}

} // namespace hloc::hlo
