// Runs the kernels of TensorCores.cu as nvcc compiled them, against a product
// on the host. The values are small integers, so every sum is exact.

#include "test/gpusim/Scenario.h"

#include <fstream>
#include <random>

namespace hloc::gpusim {
namespace {

constexpr int kSize = 64;

struct BrainFloat {
  explicit BrainFloat(int value)
      : bits(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16) {}
  uint16_t bits;
};

template <typename T>
CUdeviceptr uploadAs(const std::vector<int> &values) {
  std::vector<T> converted;
  converted.reserve(values.size());
  for (int value : values)
    converted.push_back(static_cast<T>(value));
  return upload(converted);
}

/// The inputs are from `least` to `most`, and `tile` is a block's share of C.
template <typename In, typename Out>
void checkProduct(const char *name, unsigned tile, int least = -5,
                  int most = 5) {
  SCOPED_TRACE(name);
  static const std::string ptx = [] {
    std::string text;
    std::getline(std::ifstream(HLOC_KERNELS_PATH), text, '\0');
    return text;
  }();
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::array<std::vector<int>, 3> matrices;
  for (std::vector<int> &matrix : matrices)
    for (int i = 0; i < kSize * kSize; ++i)
      matrix.push_back(std::uniform_int_distribution(least, most)(random));
  auto &[a, b, c] = matrices;
  CUdeviceptr sums = uploadAs<Out>(c);
  launch(loadKernel(ptx, name), {kSize * kSize / tile, 32}, uploadAs<In>(a),
         uploadAs<In>(b), sums, kSize);
  std::vector<Out> actual = download<Out>(sums, c.size());
  for (int i = 0; i < kSize * kSize; ++i) {
    for (int k = 0; k < kSize; ++k)
      c[i] += a[i / kSize * kSize + k] * b[i % kSize * kSize + k];
    ASSERT_EQ(static_cast<double>(actual[i]), c[i]) << i;
  }
}

TEST(TensorCores, WmmaAgreesWithTheHost) {
  expectClean("", [] {
    openGpu();
    checkProduct<_Float16, float>("wmmaF16", 256);
    checkProduct<_Float16, float>("wmmaTransposed", 256);
    checkProduct<_Float16, _Float16>("wmmaF16Sums", 256);
    checkProduct<BrainFloat, float>("wmmaBf16", 256);
    checkProduct<float, float>("wmmaTf32", 256);
    checkProduct<int8_t, int>("wmmaS8", 256, -128, 127);
    checkProduct<uint8_t, int>("wmmaU8", 256, 0, 255);
    checkProduct<double, double>("wmmaF64", 64, -5000, 5000);
  });
}

TEST(TensorCores, MmaAgreesWithTheHost) {
  expectClean("", [] {
    openGpu();
    checkProduct<_Float16, float>("mmaF16K16", 128);
    checkProduct<_Float16, float>("mmaF16K8", 128);
    checkProduct<BrainFloat, float>("mmaBf16K16", 128);
    checkProduct<BrainFloat, float>("mmaBf16K8", 128);
    checkProduct<float, float>("mmaTf32K8", 128);
    checkProduct<float, float>("mmaTf32K4", 128);
    checkProduct<int8_t, int>("mmaS8K32", 128, -128, 127);
    checkProduct<uint8_t, int>("mmaU8K16", 128, 0, 255);
    checkProduct<double, double>("mmaF64", 64, -5000, 5000);
  });
}

TEST(TensorCores, PipelinedProductIsRightAndCounted) {
  runScenario(
      "--stats /dev/stdout",
      [] {
        openGpu();
        checkProduct<BrainFloat, float>("mmaPipelined", 128);
      },
      [](const Outcome &outcome) {
        EXPECT_EQ(outcome.status, 0) << outcome.output;
        for (const std::string &field :
             {concat("\"bank_conflicts\": 0,"),
              concat("\"mma_half\": ", kSize * kSize * kSize, ",")})
          EXPECT_NE(outcome.output.find(field), std::string::npos)
              << outcome.output;
      });
}

} // namespace
} // namespace hloc::gpusim
