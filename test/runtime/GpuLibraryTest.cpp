// Each library routine against plain arithmetic on the host. The matrices hold
// small integers, which every element type keeps exactly.

#include "test/runtime/GpuTest.h"
#include "test/runtime/Ledger.h"

#include <bit>
#include <random>

namespace hloc {
namespace {

using Number = std::complex<double>;
using Bytes = std::vector<std::byte>;

bool isComplex(hloc_element_type type) {
  return type == HLOC_C64 || type == HLOC_C128;
}

/// A batch of column-major matrices.
struct Matrices {
  Matrices(int batch, int rows, int columns)
      : batch(batch), rows(rows), columns(columns),
        values(batch * rows * columns) {}

  Number &at(int b, int i, int j) {
    return values[(b * columns + j) * rows + i];
  }

  template <typename Visit>
  void forEach(Visit visit) {
    for (int b = 0; b < batch; ++b)
      for (int i = 0; i < rows; ++i)
        for (int j = 0; j < columns; ++j)
          visit(b, i, j, at(b, i, j));
  }

  int batch, rows, columns;
  std::vector<Number> values;
};

/// `op` is 0 for none, 1 for the transpose and 2 for the adjoint.
Matrices applyOp(int op, Matrices a) {
  if (op == 0)
    return a;
  Matrices result(a.batch, a.columns, a.rows);
  a.forEach([&](int b, int i, int j, Number value) {
    result.at(b, j, i) = op == 2 ? std::conj(value) : value;
  });
  return result;
}

Matrices multiply(Matrices left, Matrices right) {
  Matrices product(left.batch, left.rows, right.columns);
  product.forEach([&](int b, int i, int j, Number &sum) {
    for (int k = 0; k < left.columns; ++k)
      sum += left.at(b, i, k) * right.at(b, k, j);
  });
  return product;
}

Matrices keepTriangle(Matrices a, bool lower) {
  a.forEach([&](int, int i, int j, Number &value) {
    if (lower ? i < j : i > j)
      value = 0;
  });
  return a;
}

Bytes encode(const Matrices &matrices, hloc_element_type type) {
  Bytes bytes;
  auto append = [&](auto element) {
    auto raw = std::bit_cast<std::array<std::byte, sizeof(element)>>(element);
    bytes.insert(bytes.end(), raw.begin(), raw.end());
  };
  for (Number value : matrices.values) {
    // Adding 0 turns a negative zero into a positive one.
    auto bits = std::bit_cast<uint32_t>(static_cast<float>(value.real() + 0.0));
    uint32_t half =
        (bits >> 16 & 0x8000) | ((bits >> 13 & 0x3ffff) - (112 << 10));
    if (type == HLOC_F16)
      append(static_cast<uint16_t>(bits ? half : 0));
    else if (type == HLOC_BF16)
      append(static_cast<uint16_t>(bits >> 16));
    else if (type == HLOC_F32)
      append(bits);
    else if (type == HLOC_F64)
      append(value.real());
    else if (type == HLOC_C64)
      append(std::complex<float>(value));
    else
      append(value);
  }
  return bytes;
}

template <typename T>
void decodeAs(const Bytes &bytes, Matrices &matrices) {
  const T *elements = reinterpret_cast<const T *>(bytes.data());
  matrices.values.assign(elements, elements + matrices.values.size());
}

Matrices decode(const Bytes &bytes, hloc_element_type type, Matrices like) {
  if (type == HLOC_F32)
    decodeAs<float>(bytes, like);
  else if (type == HLOC_F64)
    decodeAs<double>(bytes, like);
  else if (type == HLOC_C64)
    decodeAs<std::complex<float>>(bytes, like);
  else
    decodeAs<Number>(bytes, like);
  return like;
}

void expectNear(const Matrices &got, const Matrices &want) {
  for (size_t i = 0; i < want.values.size(); ++i)
    ASSERT_LT(std::abs(got.values[i] - want.values[i]), 1e-3) << "at " << i;
}

hloc_buffer raw(const Bytes &bytes) {
  return rawBuffer(bytes.data(), bytes.size());
}

class GpuLibraryTest : public GpuTest,
                       public testing::WithParamInterface<hloc_element_type> {
protected:
  static TestArtifact makeArtifact() { return {HLOC_TARGET_CUDA, callOnce}; }

  Matrices makeRandom(int batch, int rows, int columns) {
    Matrices matrices(batch, rows, columns);
    std::uniform_int_distribution<int> small(-2, 2);
    for (Number &value : matrices.values) {
      value.real(small(random));
      value.imag(isComplex(type) ? small(random) : 0);
    }
    return matrices;
  }

  Matrices makeWithDiagonal(int batch, int order, double diagonal) {
    Matrices matrices = makeRandom(batch, order, order);
    matrices.forEach([&](int, int i, int j, Number &value) {
      value = i == j ? diagonal : value;
    });
    return matrices;
  }

  hloc_element_type type = GetParam();
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random{1};
};

class GemmTest : public GpuLibraryTest {
protected:
  void check(hloc_element_type outputType, int batch, int opA, int opB) {
    constexpr int kM = 5, kN = 3, kK = 7;
    Matrices a = makeRandom(batch, kM, kK), b = makeRandom(batch, kK, kN);
    TestArtifact artifact = makeArtifact();
    artifact.addCall(HLOC_ROUTINE_GEMM,
                     {artifact.addInput("a", type, batch * kM * kK),
                      artifact.addInput("b", type, batch * kK * kN),
                      artifact.addOutput("c", outputType, batch * kM * kN),
                      artifact.addScratch()},
                     {type, outputType, batch, kM, kN, kK, opA, opB, 0, 0,
                      opA ? kK : kM, int64_t{kM} * kK, 0, opB ? kN : kK,
                      int64_t{kK} * kN, 0, kM, int64_t{kM} * kN});
    Matrices want = multiply(a, b);
    Bytes c(encode(want, outputType).size());
    ASSERT_THAT(orDie(artifact.open(options))
                    .run({raw(encode(applyOp(opA, a), type)),
                          raw(encode(applyOp(opB, b), type))},
                         {raw(c)}),
                IsOk());
    if (hloc_element_type_size(outputType) == 2)
      EXPECT_EQ(c, encode(want, outputType));
    else
      expectNear(decode(c, outputType, want), want);
  }
};

TEST_P(GemmTest, MultipliesInEveryLayout) {
  for (int form = 0; form < 8; ++form) {
    SCOPED_TRACE(form);
    check(type, form & 4 ? 3 : 1, form & 1, form >> 1 & 1);
  }
  if (hloc_element_type_size(type) == 2)
    check(HLOC_F32, 1, 0, 0);
}

/// A caller's buffer is aligned to only 16 bytes.
TEST_F(GpuTest, TellsCublasLtHowABiasIsAligned) {
  TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
  int64_t a = artifact.addInput("a", HLOC_F32, 1);
  artifact.addCall(
      HLOC_ROUTINE_GEMM_BIAS,
      {a, a, artifact.addInput("bias", HLOC_F32, 1),
       artifact.addOutput("c", HLOC_F32, 1), artifact.addScratch()},
      {HLOC_F32, HLOC_F32, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1});
  Session session = orDie(artifact.open(options));
  Memory memory = orDie(session.allocate(20));
  float values[5] = {3, 0, 0, 0, 10}, c = 0;
  ASSERT_THAT(memory.write(values), IsOk());
  auto *onGpu = static_cast<float *>(memory.buffer().data);
  ASSERT_THAT(session.run({input(onGpu, 1, HLOC_LOCATION_DEVICE),
                           input(onGpu + 4, 1, HLOC_LOCATION_DEVICE)},
                          {output(&c, 1)}),
              IsOk());
  EXPECT_EQ(c, 19);
}

TEST_F(GpuTest, LayersShareAPlanOfAttention) {
  TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
  int64_t qkv = artifact.addInput("qkv", HLOC_F16, 1024);
  int64_t result = artifact.addOutput("y", HLOC_F16, 512);
  // They differ in the scale, and in where the keys are.
  for (int64_t layer : {0, 1})
    artifact.addCall(
        HLOC_ROUTINE_ATTENTION, {qkv, qkv, qkv, result, artifact.addScratch()},
        {HLOC_F16, 1,   1,   1,  32,
         32,       16,  16,  0,  std::bit_cast<int32_t>(layer ? 0.5F : 0.25F),
         0,        512, 512, 16, 512 * layer,
         512,      512, 16,  0,  512,
         512,      16});
  EXPECT_THAT(orDie(artifact.open(options)).algorithms(),
              testing::ContainsRegex("choice\n.*choice, as planned before\n"));
}

/// Only the plan is made, and no memory is given.
TEST_F(GpuTest, PlansOrRefusesMatricesPast32Bits) {
  constexpr int64_t kOrder = 46341;
  for (auto [routine, numBuffers] : {std::pair(HLOC_ROUTINE_GETRF, 4),
                                     {HLOC_ROUTINE_GEQRF, 4},
                                     {HLOC_ROUTINE_SYEVD, 4},
                                     {HLOC_ROUTINE_GESVD, 6}}) {
    TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
    std::vector<int64_t> buffers(
        numBuffers, artifact.addInput("a", HLOC_F32, kOrder * kOrder));
    buffers.end()[-2] = artifact.addScratch();
    artifact.addCall(routine, buffers, {HLOC_F32, 1, kOrder, kOrder, 0, 0});
    Result<Session> session = artifact.open(options);
    // A real cuSOLVER may refuse more, or want more memory than a card has.
    auto isRefused = Fails(HLOC_ERROR_UNSUPPORTED, "too large for cuSOLVER");
    if (routine == HLOC_ROUTINE_GETRF)
      EXPECT_THAT(session.error(), isRefused);
    else if (isSimulated())
      EXPECT_THAT(session.error(), IsOk());
    else
      EXPECT_THAT(session.error(),
                  testing::AnyOf(IsOk(), isRefused,
                                 Fails(HLOC_ERROR_OUT_OF_MEMORY, "")));
  }
}

class PotrfTest : public GpuLibraryTest {
protected:
  /// The last matrix of a batch of several is not positive definite.
  void check(int batch, int n, bool lower) {
    Matrices factor = keepTriangle(makeWithDiagonal(batch, n, 64), true);
    Matrices a = multiply(factor, applyOp(2, factor));
    std::vector<int32_t> info(batch, -1), wantInfo(batch, 0);
    if (batch > 1) {
      a.at(batch - 1, 1, 1) = -1;
      wantInfo.back() = 2;
    }
    TestArtifact artifact = makeArtifact();
    artifact.addInput("a", type, batch * n * n);
    artifact.addCall(HLOC_ROUTINE_POTRF,
                     {artifact.addOutput("factor", type, batch * n * n, 0),
                      artifact.addScratch(),
                      artifact.addOutput("info", HLOC_I32, batch)},
                     {type, batch, n, lower});
    options.deterministic = lower;
    Bytes bytes = encode(keepTriangle(a, lower), type);
    ASSERT_THAT(orDie(artifact.open(options))
                    .run({raw(bytes)}, {raw(bytes), output(info)}),
                IsOk());
    EXPECT_EQ(info, wantInfo);
    Matrices want = applyOp(lower ? 0 : 2, factor);
    want.values.resize(std::max(batch - 1, 1) * n * n);
    expectNear(keepTriangle(decode(bytes, type, a), lower), want);
  }
};

TEST_P(PotrfTest, FactorsAndReportsFailure) {
  for (bool lower : {false, true})
    for (int batch : {1, 4})
      check(batch, 6, lower);
}

using LargePotrfTest = PotrfTest;

TEST_P(LargePotrfTest, FactorsAFewMatricesInTurn) { check(2, 513, true); }

class TrsmTest : public GpuLibraryTest {
protected:
  void check(int batch, bool left, bool lower, int op, bool unit, int m = 4) {
    constexpr int kN = 3;
    int order = left ? m : kN;
    Matrices stored = makeWithDiagonal(batch, order, m);
    Matrices a = keepTriangle(stored, lower), x = makeRandom(batch, m, kN);
    a.forEach([&](int, int i, int j, Number &value) {
      value = unit && i == j ? 1 : value;
    });
    a = applyOp(op, a);
    Bytes b = encode(left ? multiply(a, x) : multiply(x, a), type);

    TestArtifact artifact = makeArtifact();
    int64_t triangle = artifact.addInput("a", type, batch * order * order);
    artifact.addInput("b", type, batch * m * kN);
    artifact.addCall(HLOC_ROUTINE_TRSM,
                     {triangle,
                      artifact.addOutput("x", type, batch * m * kN, 1),
                      artifact.addScratch()},
                     {type, batch, m, kN, left, lower, op, unit});
    Session session = orDie(artifact.open(options));
    // The second run finds its operand at another address.
    Bytes triangles = encode(stored, type), staged(b.size()), direct(b.size());
    Memory memory = orDie(session.allocate(b.size()));
    ASSERT_THAT(session.run({raw(triangles), raw(b)}, {raw(staged)}), IsOk());
    ASSERT_THAT(session.run({raw(triangles), raw(b)}, {memory.buffer()}),
                IsOk());
    ASSERT_THAT(memory.read(direct.data()), IsOk());
    expectNear(decode(staged, type, x), x);
    expectNear(decode(direct, type, x), x);
    EXPECT_EQ(std::string_view(session.algorithms()).contains("Batched"),
              batch > 1 && m < 64);
  }
};

TEST_P(TrsmTest, SolvesInEveryForm) {
  for (int form = 0; form < 24; ++form) {
    SCOPED_TRACE(form);
    check(form % 5 < 2 ? 3 : 1, form & 1, form & 2, form / 8, form & 4);
  }
}

TEST_P(TrsmTest, SolvesAFewLargeSystemsInTurn) {
  check(3, true, true, 0, false, 64);
}

std::string nameType(const testing::TestParamInfo<hloc_element_type> &info) {
  if (isComplex(info.param))
    return info.param == HLOC_C64 ? "c64" : "c128";
  return hloc_element_type_name(info.param);
}

const auto kWide = testing::Values(HLOC_F32, HLOC_F64, HLOC_C64, HLOC_C128);
INSTANTIATE_TEST_SUITE_P(Wide, GemmTest, kWide, nameType);
INSTANTIATE_TEST_SUITE_P(Narrow, GemmTest, testing::Values(HLOC_F16, HLOC_BF16),
                         nameType);
INSTANTIATE_TEST_SUITE_P(Wide, PotrfTest, kWide, nameType);
INSTANTIATE_TEST_SUITE_P(Wide, LargePotrfTest, testing::Values(HLOC_F64),
                         nameType);
INSTANTIATE_TEST_SUITE_P(Wide, TrsmTest, kWide, nameType);

} // namespace
} // namespace hloc
