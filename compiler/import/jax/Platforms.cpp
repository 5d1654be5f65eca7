#include "compiler/import/jax/Platforms.h"
#include "ir/base/Dims.h"
#include "ir/hloc/Annotations.h"
#include "ir/stablehlo/Constants.h"

namespace hloc {

void setPlatformNames(ModuleOp module, ArrayRef<StringRef> names) {
  if (names.size() > 1)
    module->setAttr(kPlatformNamesAttr, Builder(module).getStrArrayAttr(names));
}

LogicalResult hidePlatformIndex(func::FuncOp entry) {
  if (entry.getNumArguments() == 0)
    return success();
  auto role = entry.getArgAttrOfType<StringAttr>(0, "jax.global_constant");
  if (!(role && role == "_platform_index") &&
      !entry.getArgAttr(0, "jax.platform_index"))
    return success();
  Value index = entry.getArgument(0);
  if (!isTensorOf(index.getType(), "su") || rankOf(index) != 0)
    return emitError(entry.getLoc())
           << "the platform index must be one integer, not " << index.getType();
  OpBuilder builder(entry.getBody());
  auto constant = ConstantOp::create(builder, index.getLoc(),
                                     createSplat(typeOf(index), 0));
  constant->setAttr(kPlatformIndexAttr, builder.getUnitAttr());
  index.replaceAllUsesWith(constant);
  return entry.eraseArgument(0);
}

static ConstantOp findIndex(func::FuncOp entry) {
  for (auto constant : entry.getOps<ConstantOp>())
    if (constant->hasAttr(kPlatformIndexAttr))
      return constant;
  return nullptr;
}

/// As many as the widest `case` on the index has branches.
static int64_t countPlatforms(Value index) {
  SymbolTableCollection symbols;
  SetVector<Value> copies;
  copies.insert(index);
  int64_t count = 1;
  for (size_t i = 0; i < copies.size(); ++i)
    for (OpOperand &use : copies[i].getUses()) {
      Operation *user = use.getOwner();
      if (isa<CaseOp>(user))
        count = std::max<int64_t>(count, user->getNumRegions());
      if (isa<ConvertOp>(user))
        copies.insert(user->getResult(0));
      if (auto call = dyn_cast<func::CallOp>(user))
        if (auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
                call, call.getCalleeAttr());
            !callee.isExternal())
          copies.insert(callee.getArgument(use.getOperandNumber()));
    }
  return count;
}

Shape listPlatforms(func::FuncOp entry, StringRef preferred) {
  ConstantOp index = findIndex(entry);
  Shape order = dimRange(0, index ? countPlatforms(index) : 1);
  auto names =
      entry->getParentOp()->getAttrOfType<ArrayAttr>(kPlatformNamesAttr);
  if (names && names.size() == order.size())
    std::ranges::stable_partition(order, [&](int64_t platform) {
      return names[platform] == StringAttr::get(entry.getContext(), preferred);
    });
  return order;
}

void selectPlatform(func::FuncOp entry, int64_t index) {
  if (ConstantOp constant = findIndex(entry)) {
    constant.setValueAttr(createSplat(constant.getType(), double(index)));
    constant->removeAttr(kPlatformIndexAttr);
  }
}

} // namespace hloc
