#include "passes/layouts/ConstantView.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Panels.h"
#include "ir/hloc/Shards.h"
#include "ir/stablehlo/Constants.h"
#include "passes/layouts/Matrices.h"

namespace hloc {

bool isUnrepeatedView(Operation *op) {
  return op && op->hasTrait<View>() && !isa<BroadcastInDimOp>(op);
}

/// The dimension of which `op` takes one layer, if it takes all of the others.
static std::optional<int64_t> findStackDim(DynamicSliceOp op) {
  Shape cut;
  for (auto [dim, size, whole] :
       llvm::enumerate(shapeOf(op), shapeOf(op.getOperand())))
    if (size != whole)
      cut.push_back(int64_t(dim));
  return cut.size() == 1 && shapeOf(op)[cut[0]] == 1 ? std::optional(cut[0])
                                                     : std::nullopt;
}

ConstantOp findPlainWeight(Value value, bool mayBeStacked) {
  Operation *op = value.getDefiningOp();
  if (auto layer = dyn_cast_if_present<DynamicSliceOp>(op);
      layer && mayBeStacked && findStackDim(layer))
    return findPlainWeight(layer.getOperand(), /*mayBeStacked=*/false);
  auto convert = dyn_cast_if_present<ConvertOp>(op);
  if (convert ? keepsValues(convert) : isUnrepeatedView(op))
    return findPlainWeight(op->getOperand(0), mayBeStacked);
  return getSplat(value) ? nullptr : dyn_cast_if_present<ConstantOp>(op);
}

ConstantView::ConstantView(ElementsAttr source, ArrayRef<int64_t> shape)
    : source(source), shape(shape) {
  for (size_t dim = 0; dim < shape.size(); ++dim)
    strides.push_back(product(shape.drop_front(dim + 1)));
}

ConstantView ConstantView::find(Value value) {
  if (ElementsAttr constant = getConstant(value))
    return {constant, shapeOf(value)};
  Operation *op = value.getDefiningOp();
  ConstantView inner = find(op->getOperand(0));
  if (isa<ConvertOp>(op))
    return inner;
  if (auto slice = dyn_cast<DynamicSliceOp>(op)) {
    int64_t dim = *findStackDim(slice);
    inner.layer = slice.getStartIndices()[dim];
    inner.layers = std::exchange(inner.shape[dim], 1);
    inner.layerStride = inner.strides[dim];
    return inner;
  }

  IndexContext context;
  Index index = createIndex(context, shapeOf(value));
  IndexExpr offset = context.getConstant(inner.offset);
  for (auto [position, stride] :
       llvm::zip(mapView(context, op, index), inner.strides))
    offset = offset + position * stride;
  ConstantView view(inner.source, shapeOf(value));
  view.offset = offset.getOffset();
  std::tie(view.layer, view.layers, view.layerStride) =
      std::tie(inner.layer, inner.layers, inner.layerStride);
  for (auto [position, stride] : llvm::zip(index, view.strides)) {
    std::optional<int64_t> found =
        position.isConstant() ? 0 : offset.getStride(position.getAtom());
    // Only a reshape that merges dimensions which lie apart has no strides.
    if (!found) {
      ConstantView copy(inner.getStack().copyElements(), shapeOf(value));
      std::tie(copy.layer, copy.layers) = std::tie(inner.layer, inner.layers);
      copy.layerStride = sizeOf(value);
      return copy;
    }
    stride = *found;
  }
  return view;
}

Shape ConstantView::listSteps(ArrayRef<int64_t> dims) const {
  Shape steps;
  for (int64_t dim : dims) {
    if (shape[dim] == 1)
      continue;
    int64_t size = shape[dim];
    if (!steps.empty() && steps.back() == size * strides[dim]) {
      steps.pop_back();
      size *= steps.pop_back_val();
    }
    steps.append({size, strides[dim]});
  }
  return steps;
}

ConstantView ConstantView::getStack() const {
  ConstantView stack = *this;
  stack.shape.insert(stack.shape.begin(), layers);
  stack.strides.insert(stack.strides.begin(), layerStride);
  return stack;
}

PanelsAttr ConstantView::inPanels(ArrayRef<int64_t> batch,
                                  ArrayRef<int64_t> depth,
                                  ArrayRef<int64_t> columns, int64_t width,
                                  int64_t line) const {
  auto count = [&](ArrayRef<int64_t> of) { return product(pick(shape, of)); };
  Type element = source.getElementType();
  Shape packed = {count(batch), llvm::divideCeilSigned(count(columns), width),
                  countWords(count(depth), line, element), width};
  if (line != 0)
    element = IntegerType::get(source.getContext(), 32);
  return PanelsAttr::get(source.getContext(), source, offset, listSteps(batch),
                         listSteps(depth), listSteps(columns), line,
                         RankedTensorType::get(packed, element));
}

std::vector<char> ConstantView::copyBytes() const {
  struct Collector : llvm::raw_ostream {
    Collector() : raw_ostream(/*unbuffered=*/true) {}
    void write_impl(const char *from, size_t size) override {
      bytes.insert(bytes.end(), from, from + size);
    }
    uint64_t current_pos() const override { return bytes.size(); }
    std::vector<char> bytes;
  } stream;
  stream.bytes.reserve(product(shape) *
                       getElementBytes(source.getElementType()));
  Shape dims = dimRange(0, shape.size());
  PanelsAttr rows =
      inPanels({}, ArrayRef(dims).drop_back(), dims.back(), shape.back());
  forEachShard(source,
               [&](ArrayRef<char> bytes) { writePanels(rows, bytes, stream); });
  return std::move(stream.bytes);
}

ElementsAttr ConstantView::copyElements() const {
  return createLike(source,
                    RankedTensorType::get(shape, source.getElementType()),
                    copyBytes());
}

} // namespace hloc
