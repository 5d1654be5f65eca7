#include "passes/narrowing/WeightUses.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/stablehlo/Constants.h"

namespace hloc {

/// A smaller matrix than 128 by 128 stays in a cache, and saves nothing.
constexpr int64_t kMinNarrowedElements = 1 << 14;
/// The scale of a shorter block would add more than a bit to each element.
constexpr int64_t kMinBlockSize = kSharingScale / 2;
/// With fewer rows, it may be the biases or the norms of a stack of layers.
constexpr int64_t kMinTableRows = 256;

static bool isNarrowable(Type element) {
  return isa<Float32Type, Float16Type, BFloat16Type>(element);
}

static bool passesElementsOn(Operation *op) {
  return op &&
         (op->hasTrait<View>() || isa<DynamicSliceOp, GatherOp, ShardOp>(op) ||
          (isa<ConvertOp>(op) && isNarrowable(elementOf(op->getOperand(0)))));
}

/// Of the element at `index`, in the constant, if every slice starts at 0.
static IndexExpr findOffset(IndexContext &context, Value value, Index index) {
  for (Operation *op; passesElementsOn(op = value.getDefiningOp());
       value = op->getOperand(0)) {
    if (op->hasTrait<View>()) {
      index = mapView(context, op, index);
    } else if (auto gather = dyn_cast<GatherOp>(op)) {
      SliceIndexing dims(gather);
      index = mapSlicesToOperand(
          context, dims, index,
          Index(dims.indexed.size(), context.getConstant(0)));
    }
  }
  return linearize(context, index, shapeOf(value));
}

/// Those of a weight of `shape` that lie along `dim` of `value`.
static std::optional<Blocks> findBlocks(ArrayRef<int64_t> shape, Value value,
                                        int64_t dim) {
  int64_t length = shapeOf(value)[dim], total = product(shape);
  if (length < kMinBlockSize)
    return std::nullopt;
  IndexContext context;
  Index index(rankOf(value), context.getConstant(0));
  index[dim] = context.createVariable({0, kMinBlockSize - 1});
  int64_t stride = std::abs(findOffset(context, value, index)
                                .getStride(index[dim].getAtom())
                                .value_or(0));
  if (stride == 0)
    return std::nullopt;
  // The weight's own dimension may be longer, as under a slice, or shorter.
  int64_t own = 1;
  for (; own <= stride; shape = shape.drop_back())
    own *= shape.back();
  for (int64_t span :
       {own % (length * stride) == 0 ? length * stride : own, length * stride})
    if (total % span == 0 && span % stride == 0 &&
        span / stride >= kMinBlockSize)
      return Blocks{total / span, span / stride, stride};
  return std::nullopt;
}

/// Blocks lie along the first of `dims` that gives the longest.
static void addUse(SmallVector<WeightUse> &uses, OpOperand &operand,
                   ArrayRef<int64_t> dims, bool isLookup) {
  WeightUse use = {.operand = &operand, .isLookup = isLookup};
  Operation *op = operand.get().getDefiningOp();
  for (; passesElementsOn(op); op = op->getOperand(0).getDefiningOp())
    if (isa<GatherOp>(op))
      use.operand = &op->getOpOperand(0);
  use.weight = dyn_cast_if_present<ConstantOp>(op);
  if (!use.weight || !isNarrowable(elementOf(use.weight)) ||
      !isNarrowable(elementOf(operand.get())) || getSplat(use.weight) ||
      sizeOf(use.weight) < kMinNarrowedElements)
    return;
  for (int64_t dim : dims)
    if (auto blocks = findBlocks(shapeOf(use.weight), operand.get(), dim);
        blocks && (!use.blocks || blocks->getSize() > use.blocks->getSize()))
      use.blocks = blocks;
  uses.push_back(use);
}

/// Whether it is spread over a larger tensor and multiplies that, as looked-up
/// scales and rotations do.
static bool isFactor(Value value, bool isSpread = false) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return (isSpread && isa<MulOp>(user)) ||
           ((user->hasTrait<View>() || isa<ConvertOp, SelectOp>(user)) &&
            isFactor(user->getResult(0),
                     isSpread || isa<BroadcastInDimOp>(user)));
  });
}

/// Of a gather or a dynamic slice, which may take whole rows of a table.
static void addLookup(SmallVector<WeightUse> &uses, Operation *op,
                      ArrayRef<int64_t> sizes) {
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  Shape whole, cut;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (size != 1)
      (sizes[dim] == size ? whole : cut).push_back(int64_t(dim));
  if (whole.size() == 1 && cut.size() == 1 && shape[cut[0]] >= kMinTableRows &&
      !isFactor(op->getResult(0)))
    addUse(uses, op->getOpOperand(0), whole, /*isLookup=*/true);
}

SmallVector<WeightUse> findWeightUses(Operation *function) {
  SmallVector<WeightUse> uses;
  auto addProduct = [&](OpOperand &operand, ArrayRef<int64_t> summed) {
    addUse(uses, operand, summed, /*isLookup=*/false);
  };
  function->walk([&](Operation *op) {
    if (auto dot = dyn_cast<DotGeneralOp>(op)) {
      DotDimensionsAttr dims = dot.getDotDimensionNumbers();
      addProduct(dot.getLhsMutable(),
                 join(llvm::reverse(dims.getLhsContractingDimensions())));
      addProduct(dot.getRhsMutable(),
                 join(llvm::reverse(dims.getRhsContractingDimensions())));
    } else if (auto convolution = dyn_cast<ConvolutionOp>(op)) {
      ArrayRef<int64_t> dims = convolution.getDimensionNumbers().getKernel();
      addProduct(convolution.getRhsMutable(),
                 join(dims.take_front(), dims.drop_front(2)));
    } else if (auto gather = dyn_cast<GatherOp>(op)) {
      addLookup(uses, op, gather.getSliceSizes());
    } else if (auto slice = dyn_cast<DynamicSliceOp>(op)) {
      addLookup(uses, op, slice.getSliceSizes());
    }
  });
  return uses;
}

} // namespace hloc
