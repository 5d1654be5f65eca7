#include "compiler/import/screening/Screening.h"
#include "compiler/import/extents/Bounds.h"
#include "compiler/import/raise/CustomCalls.h"
#include "compiler/import/refusals/Refusals.h"
#include "compiler/import/screening/QuantizedTypes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

namespace hloc {

/// Whether `op`, which may be malformed, is sure to be refused by its name.
static bool isRefusedByName(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op)) {
    StringAttr target = call.getCallTargetNameAttr();
    return target && !findKnownCall(target) && !isOfKnownFamily(target) &&
           !needsHandler(call);
  }
  return isSurelyRefused(op);
}

/// An attribute with no dialect in its name is part of its op's meaning.
static std::string findUnknownAttribute(Operation *op) {
  // XLA's notes on layouts.
  constexpr StringLiteral kHarmless[] = {"result_layout", "source_layout",
                                         "xla_shape"};
  StringRef dialect = op->getName().getDialectNamespace();
  if (!op->isRegistered() || (dialect != "stablehlo" && dialect != "chlo") ||
      isa<CustomCallOp, CompositeOp>(op))
    return "";
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (StringRef name = attribute.getName();
        !name.contains('.') && !name.starts_with("_") &&
        !llvm::is_contained(kHarmless, name))
      return describeUnknown("the attribute '" + name + "' of '" +
                             op->getName().getStringRef() + "'");
  return "";
}

/// Ops do not verify with unknown attributes, so this takes
/// a module that has not been verified. If it has any, fails, and lists the
/// other refusals too.
static LogicalResult refuseUnverifiable(Operation *module) {
  ProblemList problems;
  bool isUnverifiable = false;
  module->walk([&](Operation *op) {
    if (isRefusedByName(op))
      problems.add(describeRefusal(op), op->getLoc());
    std::string problem = findUnknownAttribute(op);
    isUnverifiable |= !problem.empty();
    problems.add(problem, op->getLoc());
  });
  return isUnverifiable ? problems.report() : success();
}

static bool isOurs(NamedAttribute attribute) {
  return attribute.getName().strref().starts_with("hloc.");
}

/// Of the attributes of a function's arguments, or of its results.
static ArrayAttr withoutOurs(ArrayAttr list) {
  if (!list)
    return list;
  auto filter = [](Attribute each) -> Attribute {
    auto attributes = dyn_cast<DictionaryAttr>(each);
    return attributes ? DictionaryAttr::get(
                            each.getContext(),
                            llvm::filter_to_vector<4>(attributes.getValue(),
                                                      std::not_fn(isOurs)))
                      : each;
  };
  return ArrayAttr::get(list.getContext(), llvm::map_to_vector(list, filter));
}

LogicalResult screenModule(ModuleOp module) {
  takeBounds(module);
  WalkResult walk = module.walk([](Operation *op) -> WalkResult {
    if (op->getName().getDialectNamespace() == "hloc")
      return emitError(op->getLoc())
             << "op '" << op->getName()
             << "' is hloc's own; compile the model itself, not what --emit "
                "printed of it";
    for (NamedAttribute attribute : op->getDiscardableAttrDictionary())
      if (isOurs(attribute))
        op->removeDiscardableAttr(attribute.getName());
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      function.setArgAttrsAttr(withoutOurs(function.getArgAttrsAttr()));
      function.setResAttrsAttr(withoutOurs(function.getResAttrsAttr()));
    }
    return WalkResult::advance();
  });
  return success(
      !walk.wasInterrupted() && succeeded(refuseUnverifiable(module)) &&
      succeeded(expandQuantizedTypes(module)) && succeeded(verify(module)));
}

} // namespace hloc
