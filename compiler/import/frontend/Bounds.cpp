#include "compiler/import/frontend/Bounds.h"

#include "mlir/IR/AttrTypeSubElements.h"

namespace hloc {

constexpr StringLiteral kBoundsAttr = "stablehlo.bounds";

static DenseI64ArrayAttr getBounds(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? dyn_cast_if_present<DenseI64ArrayAttr>(tensor.getEncoding())
                : nullptr;
}

void takeBounds(Operation *module) {
  bool hasBounds = false;
  auto look = [&](TypeRange types) {
    for (Type type : types)
      type.walk([&](Type part) { hasBounds |= bool(getBounds(part)); });
  };
  module->walk([&](Operation *op) {
    look(op->getResultTypes());
    // It has not been verified.
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function || !function.getFunctionTypeAttr() ||
        !isa<FunctionType>(function.getFunctionTypeAttr().getValue()))
      return;
    look(function.getFunctionType());
    ArrayAttr attrs = function.getArgAttrsAttr();
    if (attrs && (attrs.size() != function.getNumArguments() ||
                  !llvm::all_of(attrs, llvm::IsaPred<DictionaryAttr>)))
      return;
    for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
      if (DenseI64ArrayAttr bounds = getBounds(type))
        function.setArgAttr(i, kBoundsAttr, bounds);
  });
  if (!hasBounds)
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    return getBounds(type)
               ? RankedTensorType::get(type.getShape(), type.getElementType())
               : type;
  });
  replacer.addReplacement([](ElementsAttr constant) {
    return std::pair(Attribute(constant), WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

std::optional<int64_t> findBound(func::FuncOp function, BlockArgument input,
                                 size_t axis) {
  auto bounds = function.getArgAttrOfType<DenseI64ArrayAttr>(
      input.getArgNumber(), kBoundsAttr);
  if (!bounds || bounds.size() != rankOf(input) || bounds[axis] < 0)
    return std::nullopt;
  return bounds[axis];
}

} // namespace hloc
