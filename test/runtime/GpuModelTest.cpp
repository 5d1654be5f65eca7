// Compiled models, on a GPU beside the CPU. Every run has new inputs, so a
// replay that did nothing would leave the answer of the run before.

#include "hloc/sharding.h"
#include "test/runtime/GpuTest.h"
#include "test/runtime/TestFiles.h"

#include <random>

namespace hloc {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class GpuModelTest : public WithFolder<GpuTest> {
protected:
  /// Compiles gpu-models/NAME.mlir, which takes and gives only f32.
  Model compile(const std::string &name, const std::string &target = "cuda",
                const char *libraries = "auto") {
    std::ostringstream command;
    command << std::quoted(getBuiltFile("../bin/hloc")) << " compile "
            << std::quoted(getBuiltFile("gpu-models/") + name + ".mlir")
            << " --target cpu --target " << target << " --libraries "
            << libraries << " -o " << std::quoted(getPath("model.so"));
    // NOLINTNEXTLINE(bugprone-command-processor)
    EXPECT_EQ(std::system(command.str().c_str()), 0);
    return orDie(Model::load(getPath("model.so")));
  }

  std::vector<float> makeValues(const hloc_tensor_info &info) {
    std::vector<float> values(info.size / sizeof(float));
    std::ranges::generate(values, [&] { return uniform(random); });
    return values;
  }

  /// Gives what the session says of its library calls and launches.
  std::string compareWithCpu(const Model &model, float tolerance = 1e-4) {
    Session gpu = orDie(Session::create(model, options)),
            cpu = orDie(Session::create(model, "cpu"));
    for (int run = 0; run < 4; ++run) {
      std::deque<std::vector<float>> arrays;
      std::vector<hloc_buffer> inputs;
      for (const hloc_tensor_info &info : model.inputs())
        inputs.push_back(input(arrays.emplace_back(makeValues(info))));
      std::vector<float> got(model.outputs()[0].size / sizeof(float)),
          wanted = got;
      EXPECT_THAT(gpu.run(inputs, {output(got)}), IsOk());
      EXPECT_THAT(cpu.run(inputs, {output(wanted)}), IsOk());
      EXPECT_THAT(got,
                  testing::Pointwise(testing::FloatNear(tolerance), wanted))
          << "in run " << run;
    }
    std::string log = std::string(gpu.algorithms()) + gpu.launchLog();
    EXPECT_THAT(log, Not(HasSubstr("failed captures")));
    if (runtime::GraphApi::load())
      EXPECT_THAT(log, ContainsRegex("graph launches: [1-9]"));
    return log;
  }

  int getAttribute(CUdevice_attribute attribute) const {
    int value = 0;
    EXPECT_EQ(driver.cuDeviceGetAttribute(&value, attribute, ordinal), 0);
    return value;
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random{1};
  std::uniform_real_distribution<float> uniform{-1, 1};
};

TEST_F(GpuModelTest, LoadsTheCubin) {
  std::string sm = std::to_string(
      10 * getAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
      getAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  std::string log = compareWithCpu(compile("kernels", "cuda:sm_" + sm));
  if (!readWhole(getPath("model.so")).contains(".nv.info"))
    GTEST_SKIP() << "there is no ptxas to make a cubin; set CUDA_HOME";
  if (getDriverVersion() < 13000 && log.contains("from the PTX"))
    GTEST_SKIP() << "the driver may be older than ptxas";
  EXPECT_THAT(log, HasSubstr("from the cubin for sm_" + sm));
}

TEST_F(GpuModelTest, LoadsThePtx) {
  ScopedVariable noPtxas("HLOC_CUDA_HOME", "/nonexistent");
  EXPECT_THAT(compareWithCpu(compile("kernels")), HasSubstr("from the PTX"));
}

TEST_F(GpuModelTest, MultipliesWithCublasLt) {
  EXPECT_THAT(compareWithCpu(compile("dense", "cuda", "always")),
              HasSubstr("cuBLASLt"));
}

TEST_F(GpuModelTest, EachSizeHasItsOwnPlanAndGraph) {
  Model model = compile("rows", "cuda", "always");
  Session gpu = orDie(Session::create(model, options)),
          cpu = orDie(Session::create(model, "cpu"));
  auto compare = [&](int64_t batch, int64_t rows) {
    std::vector<float> x = makeValues(model.inputs()[0]),
                       w = makeValues(model.inputs()[1]);
    x.resize(batch * rows * 32);
    std::vector<float> got(x.size()), wanted(x.size());
    std::vector<hloc_buffer> inputs = {shaped(input(x), {batch, rows, 32}),
                                       input(w)};
    EXPECT_THAT(gpu.run(inputs, {output(got)}), IsOk());
    EXPECT_THAT(cpu.run(inputs, {output(wanted)}), IsOk());
    EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(1e-4), wanted))
        << batch << " times " << rows << " rows";
  };
  // 33 and 40 are one step. A list becomes a graph when it comes again.
  for (int round = 0; round < 3; ++round)
    for (int64_t rows : {2, 33, 1, 40})
      compare(3, rows);
  if (runtime::GraphApi::load())
    EXPECT_THAT(gpu.launchLog(), HasSubstr("graph launches: 9,"));
  // More steps than either cache holds.
  for (int64_t batch = 1; batch <= 8; ++batch)
    for (int64_t rows = 1; rows <= 10; ++rows)
      compare(batch, rows);
  compare(3, 40);
  EXPECT_THAT(gpu.launchLog(), Not(HasSubstr("failed captures")));
}

TEST_F(GpuModelTest, SolvesWithCusolverAndCublas) {
  EXPECT_THAT(compareWithCpu(compile("solve")),
              AllOf(HasSubstr("cuSOLVER potrf"), HasSubstr("cuBLAS trsm")));
}

TEST_F(GpuModelTest, TransformsWithCufft) {
  EXPECT_THAT(compareWithCpu(compile("fft")), HasSubstr("cuFFT"));
}

TEST_F(GpuModelTest, ConvolvesWithTunedCudnn) {
  EXPECT_THAT(compareWithCpu(compile("convolution")),
              ContainsRegex("cuDNN engine.*the fastest of"));
}

TEST_F(GpuModelTest, AttendsWithCudnn) {
  // The CPU rounds each step to the 11 bits of f16.
  EXPECT_THAT(compareWithCpu(compile("attention"), 4e-3),
              HasSubstr("cuDNN engine"));
}

TEST_F(GpuModelTest, GraphsFollowTheCallersBuffers) {
  for (const char *name : {"dense", "control-flow"}) {
    SCOPED_TRACE(name);
    Model model = compile(name, "cuda", "always");
    Session gpu = orDie(Session::create(model, options)),
            cpu = orDie(Session::create(model, "cpu"));
    // All are kept, so that each run has addresses of its own.
    std::deque<Memory> memories;
    for (int run = 0; run < 7; ++run) {
      std::deque<std::vector<float>> arrays;
      std::vector<hloc_buffer> onHost, onGpu;
      for (const hloc_tensor_info &info : model.inputs()) {
        onHost.push_back(input(arrays.emplace_back(makeValues(info))));
        memories.push_back(orDie(gpu.allocate(info.size)));
        ASSERT_THAT(memories.back().write(arrays.back().data()), IsOk());
        onGpu.push_back(memories.back().buffer());
      }
      std::vector<float> got = makeValues(model.outputs()[0]), wanted = got;
      memories.push_back(orDie(gpu.allocate(model.outputs()[0].size)));
      ASSERT_THAT(gpu.run(onGpu, {memories.back().buffer()}), IsOk());
      ASSERT_THAT(memories.back().read(got.data()), IsOk());
      ASSERT_THAT(cpu.run(onHost, {output(wanted)}), IsOk());
      EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(1e-4), wanted))
          << "in run " << run;
    }
    if (getDriverVersion() >= 12080)
      EXPECT_THAT(gpu.launchLog(), HasSubstr("graph launches: 6"));
  }
}

TEST_F(GpuModelTest, DecidesInConditionalNodes) {
  if (getDriverVersion() < 12080)
    GTEST_SKIP() << "they need a driver of CUDA 12.8";
  EXPECT_THAT(compareWithCpu(compile("control-flow")),
              HasSubstr("conditional nodes: 2"));
}

TEST_F(GpuModelTest, ShardedModelTakesWholesOrShards) {
  Model model = compile("sharded");
  ASSERT_EQ(hloc_model_num_devices(model.get()), 2);
  int64_t starts[2], dims[2];
  EXPECT_EQ(
      hloc_tensor_shard(hloc_model_input(model.get(), 0, 0), 1, starts, dims),
      24);
  EXPECT_THAT(starts, ElementsAre(3, 0));
  EXPECT_THAT(dims, ElementsAre(3, 2));

  // On the CPU, sharing a GPU, and with a GPU each.
  std::vector<std::pair<const char *, const char *>> bindings = {
      {"cpu", nullptr}, {device.c_str(), nullptr}};
  if (ordinal != 0)
    bindings.emplace_back(nullptr, "gpu:0=1,gpu:1=0");
  for (auto binding : bindings) {
    std::tie(options.device, options.device_map) = binding;
    Session session = orDie(Session::create(model, options));
    std::vector<float> whole = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, sum(2),
                       other(2);
    ASSERT_TRUE(session.run({input(whole)}, {output(sum)}).ok());
    EXPECT_THAT(sum, ElementsAre(25, 30));

    std::vector<float> first = {1, 1, 2, 2, 3, 3},
                       second = {4, 0, 5, 0, NAN, NAN};
    RunOptions run;
    run.shards = true;
    EXPECT_THAT(session.run({input(first)}, {output(sum)}, run).message(),
                HasSubstr("each of 2 devices needs"));
    ASSERT_TRUE(session
                    .run({input(first), input(second)},
                         {output(sum), output(other)}, run)
                    .ok());
    EXPECT_THAT(sum, ElementsAre(15, 6));
    EXPECT_EQ(other, sum);

    size_t number = 0;
    EXPECT_NE(hloc_session_local(session.get(), 1, &number), nullptr);
    EXPECT_EQ(number, 1);
    EXPECT_EQ(hloc_session_local(session.get(), 2, nullptr), nullptr);
  }
}

} // namespace
} // namespace hloc
