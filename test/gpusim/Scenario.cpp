#include "test/gpusim/Scenario.h"

#include <filesystem>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace hloc::gpusim {
namespace {

constexpr char kScenarioVariable[] = "HLOC_TEST_SCENARIO";

std::string getTestName() {
  const testing::TestInfo *test =
      testing::UnitTest::GetInstance()->current_test_info();
  return concat(test->test_suite_name(), ".", test->name());
}

int getNextScenarioNumber() {
  static std::map<std::string, int> counts;
  return counts[getTestName()]++;
}

} // namespace

Outcome runShell(const std::string &command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the tests write the commands.
  FILE *pipe = popen(concat("(", command, ") 2>&1").c_str(), "r");
  std::string output;
  for (int next = std::fgetc(pipe); next != EOF; next = std::fgetc(pipe))
    output += static_cast<char>(next);
  int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

bool hasPtxas() {
  return runShell("command -v ptxas || test -x /usr/local/cuda/bin/ptxas")
             .status == 0;
}

bool isInScenario() { return std::getenv(kScenarioVariable) != nullptr; }

void runScenario(const std::string &options, const std::function<void()> &body,
                 const std::function<void(const Outcome &)> &check) {
  std::string number = concat(getNextScenarioNumber());
  if (!isInScenario()) {
    check(runShell(
        concat("unset CUDA_VISIBLE_DEVICES GTEST_OUTPUT; ", kScenarioVariable,
               "=", number, " '" HLOC_GPUSIM_PATH "' ", options, " '",
               std::filesystem::read_symlink("/proc/self/exe").native(),
               "' --gtest_brief=1 --gtest_filter=", getTestName())));
  } else if (number == std::getenv(kScenarioVariable)) {
    body();
    std::puts("scenario finished");
    std::exit(testing::Test::HasFailure() ? 3 : 0);
  }
}

void expectClean(const std::string &options,
                 const std::function<void()> &body) {
  runScenario(options, body, [](const Outcome &outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_TRUE(outcome.output.ends_with("scenario finished\n"))
        << outcome.output;
  });
}

void expectCaught(const std::string &message,
                  const std::function<void(bool)> &body) {
  SCOPED_TRACE(message);
  auto run = [&](bool planted) {
    openGpu();
    body(planted);
  };
  runScenario(
      "--gpus 2", [&] { run(true); },
      [&](const Outcome &outcome) {
        const std::string &output = outcome.output;
        EXPECT_EQ(outcome.status, 1) << output;
        EXPECT_NE(output.find(message), std::string::npos) << output;
        EXPECT_EQ(output.find("fault: "), output.rfind("fault: ")) << output;
      });
  expectClean("--gpus 2", [&] { run(false); });
}

void expectVariesWithSeed(const std::function<uint64_t()> &body) {
  std::vector<std::string> outputs;
  for (int seed : {0, 0, 1, 2, 3, 4})
    runScenario(
        concat("--seed ", seed),
        [&] {
          openGpu();
          std::puts(concat(body()).c_str());
        },
        [&](const Outcome &outcome) {
          EXPECT_EQ(outcome.status, 0) << outcome.output;
          outputs.push_back(outcome.output);
        });
  if (isInScenario())
    return;
  EXPECT_EQ(outputs[0], outputs[1]);
  EXPECT_GT(std::set(outputs.begin(), outputs.end()).size(), 1U);
}

CUcontext openGpu(int ordinal) {
  CUcontext context = nullptr;
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuDevicePrimaryCtxRetain(&context, ordinal));
  EXPECT_OK(cuCtxPushCurrent(context));
  return context;
}

CUstream createStream() {
  CUstream stream = nullptr;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address = 0;
  cuMemAlloc(&address, bytes);
  return address;
}

CUfunction loadKernel(const std::string &ptx, const char *name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  cuModuleLoadData(&module, ptx.c_str());
  cuModuleGetFunction(&function, module, name);
  return function;
}

std::string wrapKernel(const std::string &body) {
  return concat(R"(.version 7.8
    .target sm_90
    .address_size 64
    .visible .entry test(.param .u64 .ptr .global .align 1 pointer) {
    .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, thread, block; .reg .b64 %d<4>, base, own;
    ld.param.b64 base, [pointer]; mov.u32 thread, %tid.x; mov.u32 block, %ctaid.x; mad.wide.u32 own, thread, 4, base;
    )",
                body, "\nret; }");
}

} // namespace hloc::gpusim
