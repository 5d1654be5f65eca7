// Turns Fourier transforms placed on a GPU into cuFFT calls. What this leaves
// is for hloc-expand-fft. Runs on a simplified function with devices.

#include "ir/base/Dims.h"
#include "ir/stablehlo/ImportOps.h"
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/libraries/Calls.h"

namespace hloc {
#define GEN_PASS_DEF_CALLFFTPASS
#include "passes/Passes.h.inc"

/// Element i of the result is element -i of `value`, along each of `dims`.
static Value mirror(HloBuilder &b, Value value, ArrayRef<int64_t> dims) {
  for (int64_t dim : dims)
    if (int64_t size = shapeOf(value)[dim]; size > 1)
      value = b.concatenate({b.slice(value, dim, 0, 1),
                             b.reverse(b.slice(value, dim, 1, size), dim)},
                            dim);
  return value;
}

/// An inverse real transform ignores what is not Hermitian in the columns that
/// are their own mirror images, but cuFFT leaves the result undefined then.
static Value makeHermitian(HloBuilder &b, Value z, ArrayRef<int64_t> lengths) {
  int64_t last = rankOf(z) - 1, length = lengths.back();
  Shape dims = dimRange(rankOf(z) - lengths.size(), last);
  Value x = b.real(z), y = b.imag(z), even = x, odd = b.splatLike(y, 0);
  if (!dims.empty()) {
    auto halve = [&](Value v) {
      return b.apply<MulOp>({v, b.splatLike(v, 0.5)});
    };
    even = b.apply<AddOp>({halve(x), halve(mirror(b, x, dims))});
    odd = b.apply<SubOp>({halve(y), halve(mirror(b, y, dims))});
  }
  Value column = b.iota(shapeOf(z), b.builder.getI32Type(), last);
  auto isColumn = [&](int64_t index) {
    return b.compare(ComparisonDirection::EQ, column,
                     b.splatLike(column, double(index)));
  };
  Value isOwnMirror =
      b.apply<OrOp>({isColumn(0), isColumn(length % 2 ? 0 : length / 2)});
  return b.select(isOwnMirror, b.complex(even, odd), z);
}

static Value scale(HloBuilder &b, Value value, double factor) {
  if (!isComplex(elementOf(value)))
    return b.apply<MulOp>({value, b.splatLike(value, factor)});
  return b.complex(scale(b, b.real(value), factor),
                   scale(b, b.imag(value), factor));
}

static Value callFft(HloBuilder &b, FftOp op) {
  FftType type = op.getFftType();
  hloc_abi_fft_kind kind = type == FftType::FFT    ? HLOC_FFT_FORWARD
                           : type == FftType::IFFT ? HLOC_FFT_INVERSE
                           : type == FftType::RFFT ? HLOC_FFT_FROM_REAL
                                                   : HLOC_FFT_TO_REAL;
  Value input = op.getOperand();
  Shape lengths = withoutOnes(op.getFftLength());
  hloc_abi_fft parameters = {
      .complex_type =
          getTypeParameter(kind == HLOC_FFT_TO_REAL ? input : op.getResult()),
      .kind = kind,
      .batch = product(shapeOf(op).drop_back(op.getFftLength().size())),
      .rank = int64_t(lengths.size()),
      .lengths = {1, 1, 1}};
  llvm::copy(lengths, parameters.lengths);
  Value result =
      kind == HLOC_FFT_TO_REAL
          ? callLibrary(b, Routine::Fft,
                        makeHermitian(b, input, op.getFftLength()),
                        {input.getType(), op.getType(), getScratchType(b)},
                        parameters, 0)
                .getResult(1)
          : callLibrary(b, Routine::Fft, input,
                        {op.getType(), getScratchType(b)}, parameters)
                .getResult(0);
  bool isInverse = kind == HLOC_FFT_INVERSE || kind == HLOC_FFT_TO_REAL;
  return isInverse ? scale(b, result, 1 / double(product(lengths))) : result;
}

namespace {
struct CallFft : impl::CallFftPassBase<CallFft> {
  using Base::Base;

  bool suitsCufft(FftOp op) {
    ArrayRef<int64_t> lengths = op.getFftLength();
    if (lengths.back() == 1 || lengths.size() > 3 || !fitInt32(lengths))
      return decline(op, "cuFFT", "it takes no transform of this shape");
    return always || product(lengths) > kMaxOwnFftLength ||
           decline(op, "cuFFT", "so short a transform is a kernel or two");
  }

  void runOnOperation() override {
    replaceEach<FftOp>(getOperation(), [&](HloBuilder &b, FftOp op) {
      bool isTaken =
          getDeviceModel(op).hasLibraries && sizeOf(op) != 0 && suitsCufft(op);
      return isTaken ? Replacement{callFft(b, op)} : Replacement();
    });
  }
};
} // namespace
} // namespace hloc
