#include "runtime/cpu/CpuFeatures.h"
#include "test/runtime/TestArtifact.h"

#include <cfloat>
#include <map>
#include <thread>

namespace hloc {
namespace {

using testing::Each;
using testing::ElementsAre;

alignas(64) constexpr float kWeights[] = {10, 20, 30, 40};

/// y = x * weights + 1, by way of a temporary.
class SessionTest : public testing::Test {
protected:
  SessionTest() {
    artifact.addInput("x", HLOC_F32, 4);
    artifact.addConstant(kWeights, sizeof(kWeights));
    artifact.addTemporary(16);
    artifact.addOutput("y", HLOC_F32, 4);
  }

  static int64_t run(const hloc_services *, hloc_abi_run *,
                     void *const *buffers) {
    auto *const *floats = reinterpret_cast<float *const *>(buffers);
    for (int i = 0; i < 4; ++i)
      floats[2][i] = floats[0][i] * floats[1][i];
    for (int i = 0; i < 4; ++i)
      floats[3][i] = floats[2][i] + 1;
    lastWeights = floats[1];
    return 0;
  }

  Status runWith(hloc_buffer in, hloc_buffer out) {
    return orDie(artifact.open()).run({in}, {out});
  }

  static inline thread_local const float *lastWeights = nullptr;
  TestArtifact artifact{HLOC_TARGET_CPU, run};
  SessionOptions options;
  std::vector<float> x = {1, 2, 3, 4}, y = std::vector<float>(4);
};

auto isInvalid(const char *words) {
  return Fails(HLOC_ERROR_INVALID_ARGUMENT, words);
}

TEST_F(SessionTest, RunsWithConstantsWhereTheyLie) {
  ASSERT_THAT(runWith(input(x), output(y)), IsOk());
  EXPECT_THAT(y, ElementsAre(11, 41, 91, 161));
  EXPECT_EQ(lastWeights, kWeights);
}

TEST_F(SessionTest, RefusesBuffersThatDoNotFit) {
  EXPECT_THAT(orDie(artifact.open()).run({}, {output(y)}),
              isInvalid("has 1 input, but the run was given 0"));
  EXPECT_THAT(runWith(input(x.data(), 3), output(y)),
              isInvalid("'x' is f32[4], but its buffer has 12 bytes, not 16"));
  EXPECT_THAT(runWith(input(x), rawBuffer(nullptr, 16)), isInvalid("is null"));
  EXPECT_THAT(runWith(input(std::vector<int32_t>(4)), output(y)),
              isInvalid("holds i32"));
  alignas(4) char bytes[17];
  EXPECT_THAT(runWith(rawBuffer(bytes + 1, 16), output(y)),
              isInvalid("not aligned to 4"));
  hloc_buffer square = input(x);
  int64_t dims[] = {2, 2};
  square.rank = 2;
  square.dims = dims;
  EXPECT_THAT(runWith(square, output(y)), isInvalid("has shape [2,2]"));
  EXPECT_THAT(y, Each(0));
}

TEST_F(SessionTest, RefusesExactlyTheOutputsThatOverlap) {
  std::vector<float> memory(12);
  for (int start = 0; start <= 8; ++start)
    EXPECT_EQ(runWith(input(&memory[4], 4), output(&memory[start], 4)).ok(),
              start == 0 || start == 8)
        << start;
  EXPECT_THAT(runWith(input(x), output(x)),
              isInvalid("output 'y' overlaps input 'x'"));
}

TEST_F(SessionTest, InputsMayShareMemoryAndBeEmpty) {
  artifact.addInput("again", HLOC_F32, 4);
  artifact.addInput("nothing", HLOC_F32, 0);
  EXPECT_THAT(
      orDie(artifact.open())
          .run({input(x), input(x), rawBuffer(nullptr, 0)}, {output(y)}),
      IsOk());
}

TEST_F(SessionTest, RefusesDevicesThatItHasNoCodeFor) {
  options.device = "gpu:0";
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_NO_TARGET, "--target cuda"));
  for (const char *device : {"tpu", "gpu", "gpu:", "gpu:-1", "gpu:0x"}) {
    options.device = device;
    EXPECT_THAT(artifact.open(options).error(), isInvalid("cpu or gpu:N"));
  }
}

TEST_F(SessionTest, RefusesAnEntryOrAStreamThatItLacks) {
  Session session = orDie(artifact.open());
  RunOptions secondEntry, onStream;
  secondEntry.entry = 1;
  onStream.stream = &session;
  EXPECT_THAT(session.run({input(x)}, {output(y)}, secondEntry),
              isInvalid("no entry point 1"));
  EXPECT_THAT(session.run({input(x)}, {output(y)}, onStream),
              isInvalid("stream"));
}

TEST_F(SessionTest, ReadsOptionsFromOlderAndNewerHeaders) {
  options.device = "never read";
  options.struct_size = offsetof(hloc_session_options, device);
  EXPECT_THAT(artifact.open(options).error(), IsOk());
  options.struct_size = 0;
  EXPECT_THAT(artifact.open(options).error(), isInvalid("struct_size"));

  struct : SessionOptions {
    uint64_t future = 0;
  } newer;
  newer.struct_size = sizeof(newer);
  EXPECT_THAT(artifact.open(newer).error(), IsOk());
  newer.future = 1;
  EXPECT_THAT(artifact.open(newer).error(),
              Fails(HLOC_ERROR_RUNTIME_TOO_OLD, "upgrade"));
}

TEST_F(SessionTest, ReportsThatMemoryRanOut) {
  artifact.addTemporary(int64_t{1} << 60);
  EXPECT_THAT(artifact.open().error(),
              Fails(HLOC_ERROR_OUT_OF_MEMORY, "out of memory on cpu"));
}

TEST_F(SessionTest, TakesAllMemoryFromTheApplicationsAllocator) {
  using Blocks = std::map<void *, size_t>;
  Blocks live;
  hloc_allocator allocator = {
      .struct_size = sizeof(hloc_allocator),
      .state = &live,
      .allocate =
          [](void *state, const char *device, size_t size, size_t alignment) {
            EXPECT_STREQ(device, "cpu");
            void *address = nullptr;
            EXPECT_EQ(posix_memalign(&address, alignment, size), 0);
            static_cast<Blocks *>(state)->emplace(address, size);
            return address;
          },
      .release =
          [](void *state, const char *, void *address, size_t size) {
            EXPECT_EQ(static_cast<Blocks *>(state)->extract(address).mapped(),
                      size);
            std::free(address);
          }};
  options.allocator = &allocator;
  for (auto [redzones, blocks] : {std::pair{0u, 1u}, {1u, 4u}}) {
    options.redzones = redzones;
    Session session = orDie(artifact.open(options));
    EXPECT_EQ(live.size(), blocks);
    ASSERT_THAT(session.run({input(x)}, {output(y)}), IsOk());
    EXPECT_THAT(y, ElementsAre(11, 41, 91, 161));
  }
  EXPECT_THAT(live, testing::IsEmpty());
}

TEST_F(SessionTest, MemoryOutlivesItsSessionAndChecksRanges) {
  Memory memory = orDie(orDie(artifact.open()).allocate(16));
  ASSERT_THAT(memory.write(x.data()), IsOk());
  ASSERT_THAT(memory.read(y.data()), IsOk());
  EXPECT_EQ(y, x);

  hloc_memory *raw = nullptr;
  ASSERT_EQ(hloc_memory_allocate(orDie(artifact.open()).get(), 16, &raw),
            nullptr);
  EXPECT_THAT(Status(hloc_memory_write(raw, 4, x.data(), 16)),
              isInvalid("do not fit"));
  hloc_memory_destroy(raw);
}

TEST_F(SessionTest, ThreadsTakeTurnsOnOneSession) {
  Session session = orDie(artifact.open());
  auto runMany = [&](float value) {
    std::vector<float> in(4, value), out(4);
    for (int i = 0; i < 20000; ++i) {
      ASSERT_THAT(session.run({input(in)}, {output(out)}), IsOk());
      ASSERT_EQ(out[3], value * 40 + 1);
    }
  };
  std::jthread other(runMany, 1);
  runMany(2);
}

TEST_F(SessionTest, RefusesAFeatureThatItDoesNotKnow) {
  artifact.targets[0].cpu_features = "avx9000";
  EXPECT_THAT(artifact.open().error(),
              Fails(HLOC_ERROR_UNSUPPORTED_CPU, "cpu:test needs avx9000"));
}

TEST(CpuFeaturesTest, ChoosesTheMostDemandingTargetThatFits) {
  hloc_abi_target v2 = {.name = "v2", .cpu_features = "sse3"};
  hloc_abi_target v3 = {.name = "v3", .cpu_features = "sse3,avx2"};
  hloc_abi_target v4 = {.name = "v4", .cpu_features = "sse3,avx2,avx512f"};
  const hloc_abi_target *all[] = {&v2, &v4, &v3}, *newest[] = {&v4};
  std::string_view haswell[] = {"sse3", "avx2"};
  EXPECT_EQ(runtime::chooseCpuTarget(all, haswell).value_or(nullptr), &v3);
  auto refused = runtime::chooseCpuTarget(newest, haswell);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().getMessage(),
              testing::HasSubstr("v4 needs avx512f; compile it"));
}

TEST(DonationTest, UpdatesInPlaceOrOnACopy) {
  TestArtifact artifact(HLOC_TARGET_CPU, [](auto, auto, auto buffers) {
    ++*static_cast<int32_t *>(buffers[1]);
    return int64_t{0};
  });
  artifact.addInput("state", HLOC_I32, 1);
  artifact.addOutput("next", HLOC_I32, 1, /*donatedInput=*/0);
  for (unsigned redzones : {0, 1}) {
    SessionOptions options;
    options.redzones = redzones;
    Session session = orDie(artifact.open(options));
    int32_t state = 5, next = 0;
    ASSERT_THAT(session.run({input(&state, 1)}, {output(&next, 1)}), IsOk());
    EXPECT_EQ(std::pair(state, next), std::pair(5, 6));
    ASSERT_THAT(session.run({input(&state, 1)}, {output(&state, 1)}), IsOk());
    EXPECT_EQ(state, 6);
  }
}

TEST(RedzonesTest, NameTheBufferThatWasOverrun) {
  // Writes one element of the output, at the index in the input.
  TestArtifact artifact(HLOC_TARGET_CPU, [](auto, auto, auto buffers) {
    static_cast<float *>(buffers[1])[*static_cast<int32_t *>(buffers[0])] = 1;
    return int64_t{0};
  });
  artifact.addInput("index", HLOC_I32, 1);
  artifact.addOutput("y", HLOC_F32, 3);
  SessionOptions options;
  options.redzones = 1;
  Session session = orDie(artifact.open(options));
  auto writeAt = [&](int32_t index) {
    float y[3];
    return session.run({input(&index, 1)}, {output(y)});
  };
  EXPECT_THAT(writeAt(3), Fails(HLOC_ERROR_BUFFER_OVERRUN,
                                "past the 12 bytes of output 'y'"));
  EXPECT_THAT(writeAt(-1), Fails(HLOC_ERROR_BUFFER_OVERRUN, "before"));
  EXPECT_THAT(writeAt(2), IsOk());
}

#if defined(__x86_64__)
TEST(CpuFeaturesTest, AgreesWithTheCompilersOwnDetection) {
  std::vector<std::string_view> found = runtime::detectCpuFeatures();
  auto has = [&](const char *name) { return std::ranges::count(found, name); };
  EXPECT_EQ(has("sse4.2"), !!__builtin_cpu_supports("sse4.2"));
  EXPECT_EQ(has("avx2"), !!__builtin_cpu_supports("avx2"));
  EXPECT_EQ(has("fma"), !!__builtin_cpu_supports("fma"));
  EXPECT_EQ(has("bmi2"), !!__builtin_cpu_supports("bmi2"));
  EXPECT_EQ(has("avx512vl"), !!__builtin_cpu_supports("avx512vl"));
}

TEST(FloatModeTest, EveryThreadIgnoresTheCallersMode) {
  static constexpr int kCount = 64;
  TestArtifact artifact(
      HLOC_TARGET_CPU, [](auto services, auto run, auto buffers) {
        auto divide = [](void *const *arguments, int64_t begin, int64_t end) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
          for (int64_t i = begin; i < end; ++i)
            static_cast<float *>(arguments[1])[i] =
                *static_cast<float *>(arguments[0]) / 3;
        };
        services->parallel_for(run, divide, buffers, kCount);
        return int64_t{0};
      });
  artifact.addInput("x", HLOC_F32, 1);
  artifact.addOutput("y", HLOC_F32, kCount);
  SessionOptions options;
  options.num_threads = 3;
  float x = 5 * FLT_TRUE_MIN;
  std::vector<float> y(kCount);

  constexpr unsigned kFlushAndTruncate = 0xffc0;
  unsigned usual = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(kFlushAndTruncate);
  Status status =
      orDie(artifact.open(options)).run({input(&x, 1)}, {output(y)});
  unsigned afterwards = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(usual);

  ASSERT_THAT(status, IsOk());
  EXPECT_THAT(y, Each(2 * FLT_TRUE_MIN));
  EXPECT_EQ(afterwards & ~0x3fu, kFlushAndTruncate);
}
#endif

} // namespace
} // namespace hloc
