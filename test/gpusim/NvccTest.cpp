// Runs the kernels of Kernels.cu as nvcc compiled them.

#include "test/gpusim/Kernels.h"
#include "test/gpusim/Scenario.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <random>

namespace hloc::gpusim {
namespace {

void withKernel(const char *name, const std::function<void(CUfunction)> &body) {
  for (const char *seed : {"--seed 0", "--seed 1"})
    expectClean(seed, [&] {
      openGpu();
      std::string ptx;
      std::getline(std::ifstream(HLOC_KERNELS_PATH), ptx, '\0');
      body(loadKernel(ptx, name));
    });
}

struct MathFunction {
  const char *name;
  long double (*evaluate)(long double, long double);
};

template <typename T>
std::vector<MathFunction> getMathFunctions() {
  // The step of nextafter depends on the type; the others gain from precision.
  using std::sin, std::cos, std::tan, std::asin, std::acos, std::atan,
      std::sinh, std::cosh, std::tanh, std::asinh, std::acosh, std::atanh,
      std::exp, std::exp2, std::expm1, std::log, std::log2, std::log10,
      std::log1p, std::sqrt, std::cbrt, std::erf, std::erfc, std::tgamma,
      std::round, std::rint, std::floor, std::pow, std::fmod, std::remainder,
      std::atan2, std::hypot;
  static constexpr auto nextafter = [](T x, T y) {
    return std::nextafter(x, y);
  }; // NOLINT(readability-identifier-naming)
#define HLOC_ENTRY(call)                                                       \
  {#call, [](long double x, long double y) -> long double { return call; }},
  return {HLOC_MATH_FUNCTIONS(HLOC_ENTRY)};
}

/// Counts representable values, so infinity is one past the largest number.
template <typename T>
bool isWithinUlps(T actual, T expected, int ulps) {
  if (!std::isfinite(expected))
    return std::isnan(expected) ? std::isnan(actual) : actual == expected;
  for (int step = 0; step < ulps; ++step)
    actual = std::nextafter(actual, expected);
  return actual == expected;
}

template <typename T>
void checkMath(CUfunction kernel) {
  using Limits = std::numeric_limits<T>;
  // CUDA's largest documented error among these is tgamma's 10 ulp.
  constexpr int kUlps = 10;
  std::vector<T> specials = {0,
                             -T(0),
                             1,
                             -1,
                             2.5,
                             -3,
                             Limits::denorm_min(),
                             Limits::max(),
                             Limits::infinity(),
                             Limits::quiet_NaN()};
  std::vector<T> xs;
  std::vector<T> ys;
  for (T x : specials)
    for (T y : specials) {
      xs.push_back(x);
      ys.push_back(y);
    }
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> fraction(-1, 1);
  while (xs.size() < 1024) {
    xs.push_back(std::ldexp(fraction(random),
                            xs.size() % 4
                                ? static_cast<int>(random() % 5)
                                : static_cast<int>(random() % 100) - 40));
    ys.push_back(8 * fraction(random));
  }
  std::vector<MathFunction> functions = getMathFunctions<T>();
  CUdeviceptr out = allocate(functions.size() * xs.size() * sizeof(T));
  launch(kernel, {8, 128}, upload(xs), upload(ys), out);
  std::vector<T> results = download<T>(out, functions.size() * xs.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const MathFunction &function = functions[i / xs.size()];
    T x = xs[i % xs.size()];
    T y = ys[i % xs.size()];
    auto expected = static_cast<T>(function.evaluate(x, y));
    EXPECT_TRUE(isWithinUlps(results[i], expected, kUlps))
        << function.name << " at " << x << ", " << y << " is " << results[i]
        << ", not " << expected;
  }
}

TEST(Nvcc, MathF32AgreesWithLibm) { withKernel("mathF32", checkMath<float>); }
TEST(Nvcc, MathF64AgreesWithLibm) { withKernel("mathF64", checkMath<double>); }

TEST(Nvcc, DivergentIntegerCodeAgreesWithTheHost) {
  withKernel("scrambleAll", [](CUfunction kernel) {
    CUdeviceptr out = allocate(8 * 1000);
    launch(kernel, {10, 100}, out);
    std::vector<uint64_t> results = download<uint64_t>(out, 1000);
    for (uint64_t i = 0; i < results.size(); ++i)
      ASSERT_EQ(results[i], scramble(i)) << i;
  });
}

TEST(Nvcc, CallsStructsAndConstants) {
  withKernel("callWithStruct", [](CUfunction kernel) {
    struct {
      char sign = -1;
      double scale = 0.5;
      std::array<int, 3> offsets = {100, 200, 300};
    } affine;
    CUdeviceptr out = allocate(8 * 5);
    launch(kernel, {1, 5}, affine, out);
    EXPECT_EQ(download<double>(out, 5),
              std::vector({102.0, 2.5, 306.0, 6.5, 204.0}));
  });
}

TEST(Nvcc, Reduction) {
  withKernel("sum", [](CUfunction kernel) {
    std::vector<int> values(4096);
    std::iota(values.begin(), values.end(), 1);
    CUdeviceptr total = upload<int>({0});
    launch(kernel, {4, 256, 32}, upload(values), total);
    EXPECT_EQ(download<int>(total, 1)[0], 4096 * 4097 / 2);
  });
}

TEST(Nvcc, ScansAndVotes) {
  withKernel("scanAndCount", [](CUfunction kernel) {
    std::vector<int> values(64, 2);
    values[3] = values[40] = values[41] = 1;
    CUdeviceptr scanned = upload(values);
    CUdeviceptr counts = allocate(4 * 64);
    launch(kernel, {1, 64}, scanned, counts);
    for (auto warp : {values.begin(), values.begin() + 32})
      std::partial_sum(warp, warp + 32, warp);
    EXPECT_EQ(download<int>(scanned, 64), values);
    EXPECT_EQ(download<int>(counts + 4 * 31, 2), std::vector({301, 302}));
  });
}

TEST(Nvcc, TiledMatmul) {
  withKernel("multiplyTiled", [](CUfunction kernel) {
    int size = 48;
    std::vector<float> values(size * size);
    for (int i = 0; i < size * size; ++i)
      values[i] = i * i % 13;
    std::vector<float> expected(values.size());
    for (int i = 0; i < size * size; ++i)
      for (int k = 0; k < size; ++k)
        expected[i] += values[i - i % size + k] * values[k * size + i % size];
    CUdeviceptr a = upload(values);
    CUdeviceptr c = allocate(4 * values.size());
    void *parameters[] = {&a, &a, &c, &size};
    cuLaunchKernel(kernel, 3, 3, 1, 16, 16, 1, 0, nullptr, parameters, nullptr);
    EXPECT_EQ(download<float>(c, values.size()), expected);
  });
}

TEST(Nvcc, BlocksLookBackAtUnfinishedOnes) {
  withKernel("lookBack", [](CUfunction kernel) {
    constexpr int kBlocks = 500;
    CUdeviceptr state = upload(std::vector<int>(1 + 3 * kBlocks));
    CUdeviceptr depths = allocate(4 * kBlocks);
    launch(kernel, {kBlocks, 1}, state, depths);
    std::vector<int> records = download<int>(state + 4, 3 * kBlocks);
    for (int i = 0; i < kBlocks; ++i)
      ASSERT_EQ(records[3 * i + 2], i * (i + 1) * (2 * i + 1) / 6) << i;
    EXPECT_GT(std::ranges::max(download<int>(depths, kBlocks)), 1);
  });
}

TEST(Nvcc, FencesOrderTheLastBlock) {
  withKernel("sumInLastBlock", [](CUfunction kernel) {
    CUdeviceptr total = upload<int>({0});
    launch(kernel, {200, 64}, allocate(4 * 12800), upload<int>({0}), total);
    EXPECT_EQ(download<int>(total, 1)[0], 12799 * 6400);
  });
}

TEST(Nvcc, NarrowFloats) {
  withKernel("narrowFloats", [](CUfunction kernel) {
    CUdeviceptr out = allocate(4 * 4);
    launch(kernel, {1, 4}, out);
    // In bf16, 257 and 259 round to their even neighbours.
    EXPECT_EQ(download<float>(out, 4),
              (std::vector<float>{256, 257, 260, 263}));
  });
}

} // namespace
} // namespace hloc::gpusim
