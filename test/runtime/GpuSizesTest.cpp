// Tensors whose sizes vary, on a GPU.

#include "test/runtime/GpuTest.h"

#include <numeric>

namespace hloc {
namespace {

using Numbers = std::vector<int32_t>;

/// Block i writes x[i] + n + the number of blocks. It also reads the last
/// element of the bound.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_80
.address_size 64
.visible .entry step(.param .u64 x, .param .u64 sizes, .param .u64 y) {
  .reg .b32 %r<5>;
  .reg .b64 %rd<4>;
  ld.param.u64 %rd0, [x];
  ld.param.u64 %rd1, [sizes];
  ld.param.u64 %rd2, [y];
  ld.global.u32 %r4, [%rd0+396];
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %nctaid.x;
  mul.wide.u32 %rd3, %r0, 4;
  add.s64 %rd0, %rd0, %rd3;
  add.s64 %rd2, %rd2, %rd3;
  ld.global.u32 %r2, [%rd0];
  ld.global.u32 %r3, [%rd1+8];
  add.s32 %r2, %r2, %r3;
  add.s32 %r2, %r2, %r1;
  st.global.u32 [%rd2], %r2;
  ret;
}
)";
constexpr int64_t kBound = 100;

/// y = x + 4 * n, in two launches of n blocks.
class GpuSizesTest : public GpuTest {
protected:
  GpuSizesTest() {
    int64_t x = artifact.addInput("x", HLOC_I32, kBound);
    int64_t y = artifact.addOutput("y", HLOC_I32, kBound);
    int64_t between = artifact.addTemporary(4 * kBound);
    int64_t n = artifact.addRow(HLOC_SIZE_INPUT_AXIS, 0, 0);
    int64_t sizes = artifact.addSizes();
    artifact.letVary(x, n, "n");
    artifact.letVary(y, n, "n");
    artifact.dimensions = {{"n", n, 0, kBound}};
    artifact.addLaunch("step", 1, {x, sizes, between}, n);
    artifact.addLaunch("step", 1, {between, sizes, y}, n);
    artifact.images = {{1, 80, kPtx, sizeof(kPtx)}};
  }

  static Numbers count(int64_t n, int64_t first) {
    Numbers numbers(n);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  static void expectRightAnswer(Session &session, int64_t n) {
    Numbers x = count(n, 0), y(n);
    ASSERT_THAT(session.run({shaped(input(x), {n})}, {output(y)}), IsOk());
    EXPECT_EQ(y, count(n, 4 * n));
  }

  TestArtifact artifact{HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
                          int64_t error = services->launch(run, 0);
                          return error ? error : services->launch(run, 1);
                        }};
};

TEST_F(GpuSizesTest, LaunchesTheBlocksOfEachSize) {
  for (unsigned redzones : {0, 1, 2}) {
    options.redzones = redzones;
    Session session = orDie(artifact.open(options));
    for (int64_t n : {3, 3, 0, 100, 1, 3, 0})
      expectRightAnswer(session, n);
  }
}

TEST_F(GpuSizesTest, OneGraphServesEverySize) {
  if (getDriverVersion() < 12030)
    GTEST_SKIP() << "the driver is too old for graphs";
  Session session = orDie(artifact.open(options));
  size_t held = session.memorySize(device);
  for (int64_t n = 1; n <= kBound; ++n)
    for (int64_t each : {n, int64_t{7}})
      expectRightAnswer(session, each);
  EXPECT_THAT(session.launchLog(), testing::HasSubstr("graph launches: 199,"));
  EXPECT_EQ(session.memorySize(device), held);
}

TEST_F(GpuSizesTest, QueuedRunsKeepTheirOwnSizes) {
  Session session = orDie(artifact.open(options));
  RunOptions settings;
  settings.async = 1;
  Numbers x = count(kBound, 0);
  std::deque<Numbers> results;
  for (int64_t n : {5, 9, 9, 2, 40, 1, 77, 5, 12})
    ASSERT_THAT(session.run({shaped(input(x), {n})},
                            {output(results.emplace_back(n))}, settings),
                IsOk());
  ASSERT_THAT(session.wait(), IsOk());
  for (const Numbers &y : results)
    EXPECT_EQ(y, count(std::ssize(y), 4 * std::ssize(y)));
}

} // namespace
} // namespace hloc
