#include "compiler/import/tensorflow/ops/Families.h"
#include "ir/stablehlo/ImportOps.h"

namespace hloc::tf {

static Outputs multiply(Call &n, Type element) {
  bool isAdjointA = n.getBool("adj_x"), isAdjointB = n.getBool("adj_y");
  return n.multiplyMatrices(isAdjointA ? n.conjugate(n[0]) : n[0],
                            isAdjointB ? n.conjugate(n[1]) : n[1],
                            isAdjointA || n.getBool("transpose_a"),
                            isAdjointB || n.getBool("transpose_b"), element);
}

static Outputs importCross(Call &n) {
  HLOC_REQUIRE(shapeOf(n[0]).back() == 3 && shapeOf(n[0]) == shapeOf(n[1]),
               "the inputs must be vectors of 3, in one shape");
  auto turn = [&](Value x, int64_t by) {
    return n.wrap(
        n.concatenate({n.slice(x, -1, by, 3), n.slice(x, -1, 0, by)}, -1));
  };
  return turn(n[0], 1) * turn(n[1], 2) - turn(n[0], 2) * turn(n[1], 1);
}

static Outputs importFft(Call &n, FftType type, int64_t count) {
  int64_t rank = rankOf(n[0]);
  HLOC_REQUIRE(count <= rank, "the input has fewer than {0} axes", count);
  if (!n.requireFixed(ArrayRef(n.sizesOf(n[0])).take_back(count)) ||
      (n.inputs.size() > 1 && !n.requireFixed(n.sizes(1))))
    return {};
  Value x = n[0];
  Type element = elementOf(x);
  Shape lengths(shapeOf(x).take_back(count)), shape(shapeOf(x));
  if (type == FftType::RFFT || type == FftType::IRFFT) {
    lengths = n.integers(1);
    HLOC_REQUIRE(int64_t(lengths.size()) == count &&
                     getBitWidth(element) >= 32 && !element.isInteger(),
                 "expected {0} lengths, and an input of 32 or 64 bits", count);
    Shape full = join(shapeOf(x).drop_back(count), lengths), half = full;
    half.back() = half.back() / 2 + 1;
    bool isForward = type == FftType::RFFT;
    // The input is cut or padded to fit.
    for (auto [dim, size] : llvm::enumerate(isForward ? full : half))
      x = n.padEnd(x, n.zeros({}, element), int64_t(dim),
                   size - shapeOf(x)[dim]);
    shape = isForward ? half : full;
    element = isForward ? ComplexType::get(getPartType(element))
                        : getPartType(element);
  }
  return Value(
      n.create<FftOp>(RankedTensorType::get(shape, element), x, type, lengths));
}

#define TRANSFORMS(type, inputs)                                               \
  {#type, inputs, with<importFft, FftType::type, 1>},                          \
      {#type "2D", inputs, with<importFft, FftType::type, 2>}, {               \
    #type "3D", inputs, with<importFft, FftType::type, 3>                      \
  }

constexpr OpRow kRows[] = {
    {"MatMul", "~22", HLOC_GIVES(multiply(n, n[0].getElement()))},
    {"SparseMatMul", "~22", HLOC_GIVES(multiply(n, n.builder.getF32Type()))},
    {"BatchMatMul BatchMatMulV2", "~mm",
     HLOC_GIVES(multiply(n, n[0].getElement()))},
    {"BatchMatMulV3", "~mm", HLOC_GIVES(multiply(n, n.getType("Tout")))},
    {"Einsum", "~tt*",
     HLOC_GIVES(
         n.einsum(n.getString("equation"), n.values(0, n.inputs.size())))},
    {"Cross", "rr", importCross},
    TRANSFORMS(FFT, "~r"),
    TRANSFORMS(IFFT, "~r"),
    TRANSFORMS(RFFT, "~rh"),
    TRANSFORMS(IRFFT, "~rh")};
#undef TRANSFORMS

ArrayRef<OpRow> getProductOps() { return kRows; }

} // namespace hloc::tf
