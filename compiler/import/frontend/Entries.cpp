#include "compiler/import/frontend/Entries.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

SmallVector<func::FuncOp> getEntries(ModuleOp module) {
  auto listed = module->getAttrOfType<ArrayAttr>(kEntriesAttr);
  if (!listed)
    return {getEntry(module)};
  auto names = llvm::to_vector(listed);
  if (Attribute initializer = module->getAttr(kInitializerAttr))
    names.push_back(initializer);
  return llvm::map_to_vector(names, [&](Attribute name) {
    return module.lookupSymbol<func::FuncOp>(cast<FlatSymbolRefAttr>(name));
  });
}

void selectEntry(ModuleOp module, func::FuncOp entry) {
  Builder builder(module);
  auto symbol = FlatSymbolRefAttr::get(entry.getSymNameAttr());
  if (module->removeAttr(kInitializerAttr) == symbol)
    entry->setAttr(kInitializerAttr, builder.getUnitAttr());
  else
    entry->removeAttr(kInitializerAttr);
  module->setAttr(kEntriesAttr, builder.getArrayAttr(symbol));
}

func::FuncOp getEntry(ModuleOp module) {
  if (module->hasAttr(kEntriesAttr))
    return getEntries(module)[0];
  if (auto main = module.lookupSymbol<func::FuncOp>("main"))
    return main;
  auto candidates = llvm::filter_to_vector<1>(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  return candidates.size() == 1 ? candidates[0] : func::FuncOp();
}

} // namespace hloc
