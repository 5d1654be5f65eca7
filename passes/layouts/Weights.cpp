#include "passes/layouts/Weights.h"
#include "ir/analysis/NarrowWeights.h"
#include "ir/analysis/Strides.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Panels.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/DeviceModel.h"
#include "passes/common/Rewriting.h"
#include "passes/layouts/ConstantView.h"

namespace hloc {

ConstantOp findWeight(Value value) {
  ConstantOp plain = findPlainWeight(value);
  if (plain || !isDecodedWeight(value))
    return plain;
  for (Operation *op = value.getDefiningOp();
       !findPlainWeight(value) &&
       (isUnrepeatedView(op) || op->hasTrait<Pointwise>());
       op = value.getDefiningOp())
    value = op->getOperand(op->getNumOperands() > 1 &&
                           isRepeated(op->getOperand(0)));
  return findPlainWeight(value);
}

/// Integers that take less than a byte lie several to a word.
static bool isPackedInWords(Type element) {
  return element.isInteger() && canShareBytes(element);
}

/// [batch, panels, k, width] of `element`, from the words of `panels` or from
/// some of their matrices.
static Value unpackWords(HloBuilder &b, Value words, PanelsAttr panels,
                         Type element, int64_t zero = 0) {
  Type stored = panels.getSource().getElementType();
  int64_t bits = getBitWidth(stored), line = panels.getLine();
  int64_t lines = countSteps(panels.getDepth()) / line;
  ArrayRef<int64_t> shape = shapeOf(words);
  Shape places = {shape[0], shape[1], shape[2], 32 / bits, shape[3]};
  Value fields =
      b.create<UnpackOp>(RankedTensorType::get(places, element),
                         b.broadcast(words, places, {0, 1, 2, 4}),
                         b.iota(places, elementOf(words), 3), bits,
                         (isUnsigned(stored) ? 1 << (bits - 1) : 0) - zero);
  fields = b.reshape(fields, {shape[0], shape[1], lines,
                              shape[2] / lines * (32 / bits), shape[3]});
  return b.reshape(b.slice(fields, 3, 0, line),
                   {shape[0], shape[1], lines * line, shape[3]});
}

/// The layers of the stack follow one another as a batch does.
static Value takeLayer(HloBuilder &b, const ConstantView &view, Value stack) {
  Shape shape(shapeOf(stack));
  shape[0] /= view.layers;
  SmallVector<Value> starts(shape.size(), b.splatLike(view.layer, 0));
  starts[0] = view.layer;
  if (shape[0] > 1) {
    Type i64 = b.builder.getI64Type();
    Value last = b.splatLike(view.layer, double(view.layers - 1));
    Value layer = b.apply<ClampOp>({starts[1], view.layer, last});
    starts.assign(shape.size(), b.splat({}, i64, 0));
    starts[0] = b.apply<MulOp>(
        {b.convert(layer, i64), b.splat({}, i64, double(shape[0]))});
  }
  return b.create<DynamicSliceOp>(typeOf(stack).clone(shape), stack, starts,
                                  shape);
}

static PanelsAttr describePanels(const ConstantView &view,
                                 const DotOperand &operand, int64_t width,
                                 int64_t line) {
  auto shift = [](Shape dims) {
    for (int64_t &dim : dims)
      ++dim;
    return dims;
  };
  return view.getStack().inPanels(join(Shape{0}, shift(operand.batch)),
                                  shift(operand.contracting),
                                  shift(operand.free), width, line);
}

Value packWords(HloBuilder &b, const DotOperand &operand, int64_t width,
                int64_t line) {
  ConstantView view = ConstantView::find(operand.value);
  Value panels = b.constant(describePanels(view, operand, width, line));
  return view.layer ? takeLayer(b, view, panels) : panels;
}

/// In its stored type, or less `zero` in `wanted` if that lies in words.
static Value packPlainWeight(HloBuilder &b, const DotOperand &operand,
                             int64_t width, Type wanted, int64_t zero = 0) {
  ConstantView view = ConstantView::find(operand.value);
  if (isPackedInWords(view.source.getElementType())) {
    int64_t depth = product(pick(view.shape, operand.contracting));
    return unpackWords(b, packWords(b, operand, width, depth),
                       describePanels(view, operand, width, depth), wanted,
                       zero);
  }
  int64_t size = view.source.getNumElements();
  bool isUnchanged =
      !view.layer && product(pick(view.shape, operand.free)) == width &&
      size == sizeOf(operand.value) &&
      view.listSteps(join(operand.batch, operand.contracting, operand.free)) ==
          Shape{size, 1};
  return isUnchanged
             ? b.reshape(
                   b.constant(view.source),
                   describePanels(view, operand, width, 0).getType().getShape())
             : packWords(b, operand, width, /*line=*/0);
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

  Type element = panels.getSource().getElementType();
  Value elements = b.constant(panels);
  if (panels.getLine() != 0) {
    if (!element.isInteger())
      return {};
    elements = b.convert(
        unpackWords(b, elements, panels, b.builder.getI32Type()), element);
  }
  ArrayRef<int64_t> shape = shapeOf(elements);
  Value matrices = b.reshape(b.transpose(elements, {0, 2, 1, 3}),
                             {shape[0], shape[2], shape[1] * shape[3]});
  matrices = b.slice(matrices, -1, 0, countSteps(panels.getColumns()));
  return b.reshape(b.transpose(b.reshape(matrices, sizes), order),
                   panels.getSource().getShapedType().getShape());
}

/// The views and conversions that make `value` of a constant, applied to
/// `other`.
static Value repeatOver(HloBuilder &b, Value value, Value other) {
  Operation *op = value.getDefiningOp();
  if (isa<ConstantOp>(op))
    return other;
  other = repeatOver(b, op->getOperand(0), other);
  return isa<ConvertOp>(op) ? b.convert(other, elementOf(value))
                            : repeatView(b, op, other);
}

/// The same scales, but in panels of their own if they are constants, so that
/// they too are read in order.
static Value storeAlongColumns(HloBuilder &b, const DotOperand &scales,
                               int64_t width) {
  IndexContext context;
  Index variables = createIndex(context, shapeOf(scales.value));
  Site site = {scales.value, variables};
  SmallVector<Operation *> views;
  for (Operation *op;
       (op = site.value.getDefiningOp()) && op->hasTrait<View>();) {
    views.push_back(op);
    site = {op->getOperand(0), mapView(context, op, site.index)};
  }
  const auto *along = llvm::find_if(site.index, [&](IndexExpr position) {
    return llvm::is_contained(position.getVariables(),
                              variables[scales.free.back()].getAtom());
  });
  int64_t dim = along - site.index.begin();
  if (!findPlainWeight(site.value, /*mayBeStacked=*/false) ||
      along == site.index.end() ||
      shapeOf(site.value)[dim] == sizeOf(site.value))
    return scales.value;
  ConstantView stored = ConstantView::find(site.value);
  Value value = unpack(
      b, stored.inPanels({}, otherDims(rankOf(site.value), dim), dim, width));
  if (!value)
    return scales.value;
  value = repeatOver(b, site.value, value);
  for (Operation *view : llvm::reverse(views))
    value = repeatView(b, view, value);
  return value;
}

/// What `op` subtracts from all the small integers of a weight, if unpacking
/// them can do that instead.
static std::optional<int64_t> findSharedZero(Operation *op) {
  constexpr double kMaxZero = 16;
  ConstantOp weight =
      isa<SubOp>(op) ? findPlainWeight(op->getOperand(0)) : nullptr;
  SplatElementsAttr splat = weight ? getSplat(op->getOperand(1)) : nullptr;
  if (!splat || !isPackedInWords(elementOf(weight)) ||
      !isFloat(splat.getElementType()))
    return std::nullopt;
  double zero = splat.getSplatValue<APFloat>().convertToDouble();
  return std::abs(zero) <= kMaxZero && zero == std::floor(zero)
             ? std::optional(int64_t(zero))
             : std::nullopt;
}

/// Registers have no type of less than a byte.
static Type getWideType(Value value) {
  return getBitWidth(elementOf(value)) < 8
             ? IntegerType::get(value.getContext(), 32)
             : elementOf(value);
}

/// Of `value` under `views`, the outermost first, in the place of `operand`.
static Value packDecoded(HloBuilder &b, DotOperand operand, Value value,
                         SmallVector<Operation *> views, int64_t width) {
  Operation *op = value.getDefiningOp();
  int64_t zero = 0;
  if (std::optional<int64_t> shared = findSharedZero(op)) {
    zero = *shared;
    value = op->getOperand(0);
  }
  if (isRepeated(value) || findPlainWeight(value)) {
    operand.value = value;
    for (Operation *view : llvm::reverse(views))
      operand.value = repeatView(b, view, operand.value);
    if (!isRepeated(value))
      return packPlainWeight(b, operand, width, getWideType(value), zero);
    operand.value = storeAlongColumns(b, operand, width);
    return operand.asPanels(b, width);
  }
  if (op->hasTrait<View>()) {
    views.push_back(op);
    return packDecoded(b, operand, op->getOperand(0), views, width);
  }
  auto packed = llvm::map_to_vector(op->getOperands(), [&](Value each) {
    return b.convert(packDecoded(b, operand, each, views, width),
                     elementOf(each));
  });
  Operation *clone = b.builder.clone(*op);
  clone->setOperands(packed);
  clone->getResult(0).setType(typeOf(packed[0]).clone(elementOf(value)));
  return clone->getResult(0);
}

Value packWeight(HloBuilder &b, const DotOperand &operand, int64_t width) {
  return packDecoded(b, operand, operand.value, {}, width);
}

void readWeightsFromPanels(ArrayRef<Operation *> functions) {
  SetVector<PanelsAttr> packed;
  for (Operation *function : functions)
    function->walk([&](ConstantOp op) {
      if (auto panels = dyn_cast<PanelsAttr>(op.getValue());
          panels && isLarge(panels.getSource()))
        packed.insert(panels);
    });
  // Each entry point may have read the weight for itself.
  auto findPanels = [&](ElementsAttr weight) -> PanelsAttr {
    for (PanelsAttr panels : packed) {
      ElementsAttr source = panels.getSource();
      std::vector<char> own, other;
      if (source == weight ||
          (source.getType() == weight.getType() && !weight.isSplat() &&
           !isa<ShardsAttr>(weight) &&
           getBytes(source, own) == getBytes(weight, other)))
        return panels;
    }
    return nullptr;
  };
  for (Operation *function : functions)
    replaceEach<ConstantOp>(function, [&](HloBuilder &b, ConstantOp op) {
      PanelsAttr panels =
          getDeviceModel(op).hasLanes ? findPanels(op.getValue()) : nullptr;
      Value view = panels ? unpack(b, panels) : Value();
      if (!view && isPackedInWords(elementOf(op)) && isLarge(op.getValue()) &&
          !isa<PanelsAttr>(op.getValue()))
        view = unpack(b, ConstantView(op.getValue(), sizeOf(op))
                             .inPanels({}, int64_t{0}, {}, 1, sizeOf(op)));
      return view ? Replacement{view} : Replacement();
    });
}

} // namespace hloc
