// Chooses the form in which each remaining dot_general is computed.
//
// On a CPU, a product of matrices becomes a hloc.packed_matmul, whose right
// side is laid out in panels as wide as the register tile:
//
//   %p = transpose(reshape(pad(%b)))      [1, 256, 40] -> [1, 3, 256, 16]
//   %c = hloc.packed_matmul %a, %p
//
// The packing is ordinary data movement, so it fuses with what makes %b and
// moves out of loops. A constant is packed here and now.
//
// Thin and tiny products, and all that stay on a GPU, become a reduction of
// products, arranged so that neighbouring lanes read neighbouring memory. Runs
// after library rewriting.

#include "ir/Annotations.h"
#include "ir/Constants.h"
#include "ir/ElementTypes.h"
#include "passes/Passes.h"
#include "passes/Rewriting.h"
#include "passes/layouts/Matrices.h"
#include "passes/layouts/RegisterTile.h"
#include "passes/simplify/FoldViews.h"

namespace hloc {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "passes/Passes.h.inc"

/// With fewer products in one matrix, packing costs more than it saves.
constexpr int64_t kMinPackedProducts = 1024;

/// The type that products are summed in: never narrower than the result.
static Type getAccumulatorType(DotGeneralOp op) {
  Builder builder(op);
  Type type = elementOf(op);
  if (type.isInteger())
    return isBool(type) || getBitWidth(type) >= 32 ? type
                                                   : builder.getI32Type();
  if (isNarrowFloat(type))
    type = builder.getF32Type();
  for (Value operand : op.getOperands())
    if (isFloat(type) && elementOf(operand).isF64())
      type = elementOf(operand);
  return type;
}

static bool isConstantView(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (op->hasTrait<View>() && !isa<BroadcastInDimOp>(op)
                    ? isConstantView(op->getOperand(0))
                    : isa<ConstantOp>(op) && !getSplat(value));
}

static bool shouldPack(DotGeneralOp op, const Matrices &sizes, Type element) {
  if (isOnGpu(op) || isBool(element) || isComplex(element) || sizes.n == 1 ||
      sizes.k == 1 || sizes.m * sizes.n * sizes.k < kMinPackedProducts)
    return false;
  // One row reads the right side once, so only free packing pays.
  return sizes.m > 1 || isConstantView(sizes.rhs.value);
}

static int64_t choosePanelWidth(const Matrices &sizes, int64_t vectorBytes,
                                int64_t elementBytes) {
  int64_t lanes = vectorBytes / elementBytes;
  int64_t rows = std::min(sizes.m, kPreferredTileRows);
  int64_t widest =
      std::min<int64_t>(getAccumulatorCount(vectorBytes) / rows, 8);
  // Panels of even width, so that the last is not mostly padding.
  int64_t vectors = llvm::divideCeilSigned(sizes.n, lanes);
  int64_t panels = llvm::divideCeilSigned(vectors, widest);
  return llvm::divideCeilSigned(vectors, panels) * lanes;
}

static ElementsAttr packBytes(ArrayRef<char> matrices, const Matrices &sizes,
                              RankedTensorType packedType) {
  int64_t elementBytes = getElementBytes(packedType.getElementType());
  int64_t rowBytes = sizes.n * elementBytes;
  int64_t panelBytes = packedType.getDimSize(3) * elementBytes;
  std::vector<char> packed(packedType.getNumElements() * elementBytes);
  char *to = packed.data();
  for (int64_t batch = 0; batch < sizes.batch; ++batch)
    for (int64_t start = 0; start < rowBytes; start += panelBytes)
      for (int64_t k = 0; k < sizes.k; ++k, to += panelBytes)
        std::copy_n(&matrices[(batch * sizes.k + k) * rowBytes + start],
                    std::min(panelBytes, rowBytes - start), to);
  return createConstant(packedType, std::move(packed));
}

/// [batch, k, n] to [batch, panels, k, width].
static Value pack(HloBuilder &b, Value matrices, const Matrices &sizes,
                  int64_t width) {
  int64_t panels = llvm::divideCeilSigned(sizes.n, width);
  std::vector<char> storage;
  if (isConstantView(matrices))
    return b.constant(packBytes(
        *readConstantView(matrices, storage), sizes,
        typeOf(matrices).clone({sizes.batch, panels, sizes.k, width})));
  Value padded = b.padEnd(matrices, b.splat({}, elementOf(matrices), 0), -1,
                          panels * width - sizes.n);
  return b.transpose(b.reshape(padded, {sizes.batch, sizes.k, panels, width}),
                     {0, 2, 1, 3});
}

static Value reduceProducts(HloBuilder &b, Value lhs, Value rhs,
                            const Matrices &sizes) {
  // Lanes run along the last dimension that is not of size 1.
  bool isAlongK = (sizes.n == 1 && sizes.lhs.isContractingMinor()) ||
                  (sizes.m == 1 && sizes.rhs.isContractingMinor());
  int64_t k = isAlongK ? 3 : 1, m = isAlongK ? 1 : 2, n = m + 1;
  Shape shape(4, sizes.batch);
  shape[m] = sizes.m;
  shape[n] = sizes.n;
  shape[k] = sizes.k;
  lhs = b.broadcast(lhs, shape, {0, m, k});
  rhs = b.broadcast(rhs, shape, {0, k, n});
  Value products = b.apply<MulOp>({lhs, rhs});
  return b.reduce(AddOp::getOperationName(), products,
                  b.splat({}, elementOf(lhs), 0), k);
}

namespace {
struct AssignLayouts : impl::AssignLayoutsPassBase<AssignLayouts> {
  using Base::Base;

  Replacement lower(HloBuilder &b, DotGeneralOp op) {
    Matrices sizes(op);
    Type element = getAccumulatorType(op);
    Value lhs = b.convert(sizes.lhs.asMatrices(b, true), element);
    Value rhs = b.convert(sizes.rhs.asMatrices(b, false), element);
    Value result;
    if (shouldPack(op, sizes, element)) {
      int64_t width =
          choosePanelWidth(sizes, vectorBytes, getElementBytes(element));
      result = b.create<PackedMatmulOp>(
          RankedTensorType::get({sizes.batch, sizes.m, sizes.n}, element), lhs,
          pack(b, rhs, sizes, width));
    } else {
      result = reduceProducts(b, lhs, rhs, sizes);
    }
    return {b.convert(b.reshape(result, shapeOf(op)), elementOf(op))};
  }

  void runOnOperation() override {
    replaceEach<DotGeneralOp>(
        getOperation(),
        [&](HloBuilder &b, DotGeneralOp op) { return lower(b, op); });
  }
};
} // namespace
} // namespace hloc
