// Makes a product of quantized bytes an exact sum of bytes, scaled afterwards:
//
//   dot((a - za) * sa, (w - zw) * sw)
// becomes
//   (dot(a, w) - za * sum(w) - zw * (sum(a) - k * za)) * (sa * sw)
//
// A weight goes to the right, and its sums are constants. Each side gets the
// signedness that the device multiplies. Runs once convolutions are products.

#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Shards.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/common/Rewriting.h"
#include "passes/layouts/ConstantView.h"
#include "passes/layouts/Quantized.h"
#include "passes/layouts/Weights.h"

namespace hloc {
#define GEN_PASS_DEF_MULTIPLYINTEGERSPASS
#include "passes/Passes.h.inc"

/// So many products of two differences of bytes still fit in an i32.
constexpr int64_t kMaxExactDepth = INT32_MAX / (UINT8_MAX * UINT8_MAX);

/// Of the codes of one side along what is summed, as [batch..., free...].
static Value sumCodes(HloBuilder &b, const DotOperand &side, Value codes) {
  Type i32 = b.builder.getI32Type();
  Shape kept = join(side.batch, side.free), shape = pick(shapeOf(codes), kept);
  codes = b.transpose(codes, join(kept, side.contracting));
  if (!findPlainWeight(codes, /*mayBeStacked=*/false))
    return b.reduce(AddOp::getOperationName(), convertSource(b, codes, i32),
                    b.splat({}, i32, 0), dimRange(kept.size(), rankOf(codes)));
  ConstantView view = ConstantView::find(codes);
  std::vector<char> bytes = view.copyBytes();
  size_t depth = sizeOf(codes) / product(shape);
  std::vector<int32_t> sums(bytes.size() / depth);
  bool isSigned = !isUnsigned(elementOf(codes));
  for (auto [i, sum] : llvm::enumerate(sums))
    for (char byte : ArrayRef(bytes).slice(i * depth, depth))
      sum += isSigned ? int8_t(byte) : uint8_t(byte);
  auto type = RankedTensorType::get(shape, i32);
  const auto *first = reinterpret_cast<const char *>(sums.data());
  return b.constant(
      getShards(view.source)
          ? createLike(view.source, type, {first, first + 4 * sums.size()})
          : DenseElementsAttr::get(type, ArrayRef(sums)));
}

/// Over no more dimensions than the two have, so that constants fold.
template <typename Op>
static Factor combine(HloBuilder &b, ArrayRef<int64_t> shape, const Factor &x,
                      const Factor &y) {
  Shape dims = join(x.dims, y.dims);
  llvm::sort(dims);
  dims.erase(llvm::unique(dims), dims.end());
  return {b.apply<Op>({x.spread(b, shape, dims), y.spread(b, shape, dims)}),
          dims};
}

namespace {
struct MultiplyIntegers : impl::MultiplyIntegersPassBase<MultiplyIntegers> {
  using Base::Base;

  Replacement rewrite(HloBuilder &b, DotGeneralOp op) {
    Matrices sizes(op);
    Type i32 = b.builder.getI32Type(), sum = getAccumulatorType(op);
    Shape order = dimRange(0, rankOf(op));
    if (findWeight(sizes.lhs.value) && !findWeight(sizes.rhs.value))
      order = sizes.swapSides();
    if ((!sum.isF32() && !sum.isInteger(32)) || sizes.k < kMinTiledDepth ||
        sizes.countProducts() < kMinPackedProducts)
      return {};
    const DotOperand &lhs = sizes.lhs, &rhs = sizes.rhs;
    Shape shape = pick(shapeOf(op), order), all = dimRange(0, shape.size());
    Shape rows = dimRange(0, lhs.batch.size() + lhs.free.size());
    Shape columns = join(dimRange(0, lhs.batch.size()),
                         dimRange(rows.size(), shape.size()));
    auto left = QuantizedOperand::find(lhs, rows),
         right = QuantizedOperand::find(rhs, columns);
    if (!left || !right)
      return {};
    if (sum.isF32() && sizes.k > kMaxExactDepth) {
      decline(op, "integers", "their sum might overflow");
      return {};
    }

    // Tensor cores take either, and so does a reduction.
    bool isCpu = getDeviceModel(op).hasLanes && sizes.n > 1;
    bool isLeftUnsigned = isCpu ? unsignedLeft : left->isUnsigned(),
         isRightUnsigned = !isCpu && right->isUnsigned();
    Value a = left->buildCodes(b, isLeftUnsigned),
          w = right->buildCodes(b, isRightUnsigned);
    Factor za = left->buildZero(b, isLeftUnsigned),
           zw = right->buildZero(b, isRightUnsigned);
    Factor result = {multiply(b, sizes, a, w), all};
    if (za)
      result = combine<SubOp>(
          b, shape, result,
          combine<MulOp>(b, shape, za, {sumCodes(b, rhs, w), columns}));
    if (zw) {
      Factor sums = {sumCodes(b, lhs, a), rows};
      if (za)
        sums = combine<SubOp>(
            b, shape, sums,
            combine<MulOp>(b, shape, za, {b.splat({}, i32, double(sizes.k))}));
      result =
          combine<SubOp>(b, shape, result, combine<MulOp>(b, shape, zw, sums));
    }

    result.value = b.convert(result.value, sum);
    Factor scale;
    for (const QuantizedOperand &side : {*left, *right})
      for (const Factor &each : side.buildScales(b))
        scale = scale ? combine<MulOp>(b, shape, scale, each) : each;
    if (scale)
      result = combine<MulOp>(b, shape, result, scale);
    return {b.transpose(b.convert(result.value, elementOf(op)),
                        invertPermutation(order))};
  }

  static Value multiply(HloBuilder &b, const Matrices &sizes, Value a,
                        Value w) {
    const DotOperand &lhs = sizes.lhs, &rhs = sizes.rhs;
    auto arrange = [&](const DotOperand &side, Value codes) {
      return b.transpose(codes, join(side.batch, side.free, side.contracting));
    };
    Shape batch = dimRange(0, lhs.batch.size());
    auto getSummed = [&](Value codes) {
      return dimRange(rankOf(codes) - std::ssize(lhs.contracting),
                      rankOf(codes));
    };
    Type i32 = b.builder.getI32Type();
    if (elementOf(a) != elementOf(w)) {
      a = convertSource(b, a, i32);
      w = convertSource(b, w, i32);
    }
    return b.dot(arrange(lhs, a), arrange(rhs, w),
                 DotDimensionsAttr::get(a.getContext(), batch, batch,
                                        getSummed(a), getSummed(w)),
                 i32);
  }

  void runOnOperation() override {
    replaceEach<DotGeneralOp>(
        getOperation(),
        [&](HloBuilder &b, DotGeneralOp op) { return rewrite(b, op); });
    eraseUnused(getOperation().front());
  }
};
} // namespace
} // namespace hloc
