#include "compiler/codegen/kernels/CollapseLoops.h"

#include <set>

namespace hloc {

/// Calls `visit` once on each element that the code for `pending` needs.
static void forEachAccess(IndexContext &context,
                          SmallVector<OperandAccess> pending,
                          function_ref<void(Value, const Index &)> visit) {
  std::set<std::pair<void *, const void *>> seen;
  while (!pending.empty()) {
    auto [value, index, frequency, isConditional] = pending.pop_back_val();
    IndexExpr offset = linearize(context, index, shapeOf(value));
    if (!seen.emplace(value.getAsOpaquePointer(), offset.getAsOpaquePointer())
             .second)
      continue;
    visit(value, index);
    if (Operation *op = value.getDefiningOp(); op && isElemental(op))
      pending.append(getOperandAccesses(context, op, index));
  }
}

/// Every index expression that the code for `roots` would have to compute.
static Index findComputedIndices(IndexContext &context,
                                 SmallVector<OperandAccess> roots) {
  Index computed;
  forEachAccess(
      context, std::move(roots), [&](Value value, const Index &index) {
        Operation *op = value.getDefiningOp();
        if (!op || !isElemental(op)) {
          computed.push_back(linearize(context, index, shapeOf(value)));
          return;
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
      });
  return computed;
}

SmallVector<Interval> findInterior(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses) {
  Index variables = createIndex(context, shape);
  auto interior = llvm::map_to_vector(
      variables, [](IndexExpr variable) { return variable.getRange(); });
  auto keepWithin = [&](IndexExpr position, int64_t size) {
    for (auto [variable, range] : llvm::zip(variables, interior)) {
      int64_t stride = variable.isConstant()
                           ? 0
                           : position.getStride(variable.getAtom()).value_or(0);
      if (stride <= 0)
        continue;
      Interval rest = (position - variable * stride).getRange();
      range.min =
          std::max(range.min, llvm::divideCeilSigned(-rest.min, stride));
      range.max = std::min(
          range.max, llvm::divideFloorSigned(size - 1 - rest.max, stride));
    }
  };
  forEachAccess(
      context, getAccesses(variables), [&](Value value, const Index &index) {
        if (auto pad = value.getDefiningOp<PadOp>())
          for (auto [position, size, low, holes] :
               llvm::zip(index, shapeOf(pad.getOperand()),
                         pad.getEdgePaddingLow(), pad.getInteriorPadding()))
            if (holes == 0)
              keepWithin(position - low, size);
      });
  return interior;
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
