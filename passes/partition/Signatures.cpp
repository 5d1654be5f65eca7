#include "passes/partition/Signatures.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

static std::string getKey(func::FuncOp entry, DictionaryAttr attrs,
                          bool isInput, size_t number) {
  if (auto variable = attrs.getAs<StringAttr>(kVariableAttr))
    return "variable " + variable.str();
  return ((isInput ? "input " : "output ") + Twine(number) + " of " +
          entry.getName())
      .str();
}

/// Calls `visit(attrs, key, value, isInput)` for each argument and each result.
template <typename Visit>
static void forEachPort(func::FuncOp entry, Visit visit) {
  for (bool isInput : {true, false}) {
    SmallVector<DictionaryAttr> all;
    isInput ? entry.getAllArgAttrs(all) : entry.getAllResultAttrs(all);
    for (auto [number, attrs] : llvm::enumerate(all)) {
      NamedAttrList list(attrs);
      visit(list, getKey(entry, attrs, isInput, number),
            isInput ? entry.getArgument(number)
                    : entry.front().back().getOperand(number),
            isInput);
      attrs = list.getDictionary(entry.getContext());
    }
    isInput ? entry.setAllArgAttrs(all) : entry.setAllResultAttrs(all);
  }
}

LogicalResult ShardedSignatures::unify(ArrayRef<Operation *> entries) {
  auto widest =
      cast<func::FuncOp>(*std::ranges::max_element(entries, {}, countDevices));
  if (countDevices(widest) == 1)
    return success();
  for (Operation *op : entries) {
    auto entry = cast<func::FuncOp>(op);
    if (countDevices(entry) != 1 && countDevices(entry) != countDevices(widest))
      return emitError(entry.getLoc())
             << "entry point '" << entry.getName() << "' is for "
             << countDevices(entry) << " devices, and '" << widest.getName()
             << "' for " << countDevices(widest)
             << "; export both for one mesh";
    if (entry->hasAttr(kSizeTableAttr))
      return emitError(entry.getLoc()) << "the sizes of '" << entry.getName()
                                       << "' vary, which those of a "
                                       << "sharded model cannot; fix them, or "
                                          "compile with --ignore-sharding";
    entry->setAttr(kDevicesAttr, widest->getAttr(kDevicesAttr));
    forEachPort(entry, [&](NamedAttrList &attrs, const std::string &key, Value,
                           bool) {
      auto stated = dyn_cast_if_present<ShardingAttr>(attrs.get(kShardingAttr));
      if (stated && attrs.get(kVariableAttr))
        known.try_emplace(key, write(op->getContext(), read(stated)));
    });
  }
  return success();
}

void ShardedSignatures::pin(func::FuncOp entry) const {
  forEachPort(entry, [&](NamedAttrList &attrs, const std::string &key,
                         Value value, bool isInput) {
    // The runtime gives or reads these whole.
    ShardingAttr pinned =
        attrs.get(kSeedAttr) || attrs.get(kStatusAttr)
            ? write(entry.getContext(), Sharding(rankOf(value)))
            : known.lookup(key);
    if (!pinned || pinned.getRank() != rankOf(value))
      return;
    auto stated =
        dyn_cast_if_present<ShardingAttr>(attrs.set(kShardingAttr, pinned));
    if (!isInput || !stated || stated == pinned)
      return;
    OpBuilder builder(entry.getBody());
    auto own = ShardOp::create(builder, value.getLoc(), value.getType(), value,
                               stated);
    value.replaceAllUsesExcept(own, own);
  });
}

void ShardedSignatures::remember(func::FuncOp entry) {
  forEachPort(
      entry, [&](NamedAttrList &attrs, const std::string &key, Value, bool) {
        if (auto sharding =
                dyn_cast_if_present<ShardingAttr>(attrs.get(kShardingAttr)))
          known[key] = sharding;
      });
}

} // namespace hloc
