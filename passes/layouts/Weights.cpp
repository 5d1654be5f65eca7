#include "passes/layouts/Weights.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Panels.h"
#include "ir/stablehlo/Constants.h"
#include "passes/common/Rewriting.h"

namespace hloc {

static bool keepsValues(ConvertOp op) {
  Type from = elementOf(op.getOperand());
  auto to = dyn_cast<FloatType>(elementOf(op));
  // Narrower floats may lack an infinity or a negative zero.
  if (to && to.getWidth() < 16)
    return false;
  if (auto narrow = dyn_cast<FloatType>(from))
    return to && APFloat::isRepresentableBy(narrow.getFloatSemantics(),
                                            to.getFloatSemantics());
  if (!from.isInteger() || isBool(from))
    return false;
  if (to)
    return getBitWidth(from) <= to.getFPMantissaWidth();
  return elementOf(op).isSignlessInteger() &&
         getBitWidth(from) < getBitWidth(elementOf(op));
}

ConstantOp findWeight(Value value) {
  Operation *op = value.getDefiningOp();
  auto convert = dyn_cast_if_present<ConvertOp>(op);
  if (convert ? keepsValues(convert)
              : op && op->hasTrait<View>() && !isa<BroadcastInDimOp>(op))
    return findWeight(op->getOperand(0));
  return getSplat(value) ? nullptr : dyn_cast_if_present<ConstantOp>(op);
}

namespace {
/// Where the elements of a tensor are in a constant.
struct StridedView {
  StridedView(ElementsAttr source, ArrayRef<int64_t> shape)
      : source(source), shape(shape) {
    for (size_t dim = 0; dim < shape.size(); ++dim)
      strides.push_back(product(shape.drop_front(dim + 1)));
  }

  /// As #hloc.panels lists them. Merging makes equal walks equal lists.
  Shape listSteps(ArrayRef<int64_t> dims) const {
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

  PanelsAttr inPanels(ArrayRef<int64_t> batch, ArrayRef<int64_t> depth,
                      ArrayRef<int64_t> columns, int64_t width) const {
    auto count = [&](ArrayRef<int64_t> of) { return product(pick(shape, of)); };
    Shape packed = {count(batch), llvm::divideCeilSigned(count(columns), width),
                    count(depth), width};
    return PanelsAttr::get(
        source.getContext(), source, offset, listSteps(batch), listSteps(depth),
        listSteps(columns), source.getShapedType().clone(packed));
  }

  ElementsAttr copyElements() const {
    SmallVector<char, 0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    Shape dims = dimRange(0, shape.size());
    writePanels(
        inPanels({}, ArrayRef(dims).drop_back(), dims.back(), shape.back()),
        stream);
    return createConstant(RankedTensorType::get(shape, source.getElementType()),
                          std::vector<char>(bytes.begin(), bytes.end()));
  }

  ElementsAttr source;
  Shape shape, strides;
  int64_t offset = 0;
};
} // namespace

static StridedView findView(Value value) {
  if (ElementsAttr constant = getConstant(value))
    return {constant, shapeOf(value)};
  Operation *op = value.getDefiningOp();
  StridedView inner = findView(op->getOperand(0));
  if (isa<ConvertOp>(op))
    return inner;

  IndexContext context;
  Index index = createIndex(context, shapeOf(value));
  IndexExpr offset = context.getConstant(inner.offset);
  for (auto [position, stride] :
       llvm::zip(mapView(context, op, index), inner.strides))
    offset = offset + position * stride;
  StridedView view(inner.source, shapeOf(value));
  view.offset = offset.getOffset();
  for (auto [position, stride] : llvm::zip(index, view.strides)) {
    std::optional<int64_t> found =
        position.isConstant() ? 0 : offset.getStride(position.getAtom());
    // Only a reshape that merges dimensions which lie apart has no strides.
    if (!found)
      return {inner.copyElements(), shapeOf(value)};
    stride = *found;
  }
  return view;
}

Value packWeight(HloBuilder &b, const DotOperand &operand, int64_t width) {
  StridedView view = findView(operand.value);
  PanelsAttr panels =
      view.inPanels(operand.batch, operand.contracting, operand.free, width);
  int64_t size = view.source.getNumElements();
  bool isUnchanged = countSteps(panels.getColumns()) == width &&
                     size == sizeOf(operand.value) &&
                     view.listSteps(join(operand.batch, operand.contracting,
                                         operand.free)) == Shape{size, 1};
  return isUnchanged
             ? b.reshape(b.constant(view.source), panels.getType().getShape())
             : b.constant(panels);
}

/// The source as a view of the panels. Null unless they hold all of it once.
static Value unpack(HloBuilder &b, PanelsAttr panels) {
  Shape steps = join(panels.getBatch(), panels.getDepth(), panels.getColumns());
  Shape sizes, order = dimRange(0, steps.size() / 2);
  for (int64_t dim : order)
    sizes.push_back(steps[2 * dim]);
  auto getStride = [&](int64_t dim) { return steps[2 * dim + 1]; };
  llvm::sort(order,
             [&](int64_t x, int64_t y) { return getStride(x) > getStride(y); });
  int64_t covered = 1;
  for (int64_t dim : llvm::reverse(order))
    if (getStride(dim) != std::exchange(covered, covered * sizes[dim]))
      return {};
  if (covered != panels.getSource().getNumElements())
    return {};

  ArrayRef<int64_t> shape = panels.getType().getShape();
  Value matrices = b.reshape(b.transpose(b.constant(panels), {0, 2, 1, 3}),
                             {shape[0], shape[2], shape[1] * shape[3]});
  matrices = b.slice(matrices, -1, 0, countSteps(panels.getColumns()));
  return b.reshape(b.transpose(b.reshape(matrices, sizes), order),
                   panels.getSource().getShapedType().getShape());
}

void readWeightsFromPanels(Operation *root) {
  DenseMap<Attribute, PanelsAttr> packed;
  root->walk([&](ConstantOp op) {
    if (auto panels = dyn_cast<PanelsAttr>(op.getValue());
        panels && isLarge(panels.getSource()))
      packed.try_emplace(panels.getSource(), panels);
  });
  replaceEach<ConstantOp>(root, [&](HloBuilder &b, ConstantOp op) {
    PanelsAttr panels = isOnGpu(op) ? nullptr : packed.lookup(op.getValue());
    Value view = panels ? unpack(b, panels) : Value();
    return view ? Replacement{view} : Replacement();
  });
}

} // namespace hloc
