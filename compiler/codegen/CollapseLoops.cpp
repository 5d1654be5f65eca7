#include "compiler/codegen/CollapseLoops.h"

#include <set>

namespace hloc {

/// Every index expression that the code for `pending` would have to compute.
static Index findComputedIndices(IndexContext &context,
                                 SmallVector<OperandAccess> pending) {
  Index computed;
  std::set<std::pair<void *, const void *>> seen;
  while (!pending.empty()) {
    auto [value, index, frequency, isConditional] = pending.pop_back_val();
    IndexExpr offset = linearize(context, index, shapeOf(value));
    if (!seen.emplace(value.getAsOpaquePointer(), offset.getAsOpaquePointer())
             .second)
      continue;
    Operation *op = value.getDefiningOp();
    if (!op || !isElemental(op)) {
      computed.push_back(offset);
      continue;
    }
    if (auto iota = dyn_cast<IotaOp>(op))
      computed.push_back(index[iota.getIotaDimension()]);
    if (auto concatenate = dyn_cast<ConcatenateOp>(op))
      computed.push_back(index[concatenate.getDimension()]);
    if (auto pad = dyn_cast<PadOp>(op))
      for (auto [dim, position] : llvm::enumerate(index))
        if (pad.getEdgePaddingLow()[dim] > 0 ||
            pad.getEdgePaddingHigh()[dim] > 0 ||
            pad.getInteriorPadding()[dim] > 0)
          computed.push_back(position);
    pending.append(getOperandAccesses(context, op, index));
  }
  return computed;
}

std::optional<int64_t> findTransposedDim(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses) {
  if (shape.size() < 2)
    return std::nullopt;
  Index index = createIndex(context, shape);
  for (IndexExpr offset : findComputedIndices(context, getAccesses(index)))
    if (std::abs(offset.getStride(index.back().getAtom()).value_or(0)) > 1)
      for (size_t dim = 0; dim + 1 < shape.size(); ++dim)
        if (offset.getStride(index[dim].getAtom()) == 1)
          return dim;
  return std::nullopt;
}

Shape collapseLoops(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses) {
  if (withoutOnes(shape).size() <= 1)
    return {product(shape)};
  Index index = createIndex(context, shape);
  Index computed = findComputedIndices(context, getAccesses(index));

  Shape collapsed;
  const IndexAtom *outer = nullptr;
  for (auto [position, size] : llvm::zip(index, shape)) {
    const IndexAtom *inner = position.getAtom();
    if (!inner)
      continue;
    auto isSeamless = [&](IndexExpr expr) {
      std::optional<int64_t> stride = expr.getStride(inner);
      return stride && expr.getStride(outer) == *stride * size;
    };
    if (outer && llvm::all_of(computed, isSeamless))
      collapsed.back() *= size;
    else
      collapsed.push_back(size);
    outer = inner;
  }
  return collapsed;
}

} // namespace hloc
