// The options and exit status of hloc-gpusim.

#include "test/gpusim/Scenario.h"

#include <cusolverDn.h>

namespace hloc::gpusim {
namespace {

void expectRun(const std::string &arguments, int status,
               const std::string &text) {
  Outcome outcome = runShell("'" HLOC_GPUSIM_PATH "' " + arguments);
  EXPECT_EQ(outcome.status, status) << arguments;
  EXPECT_NE(outcome.output.find(text), std::string::npos) << outcome.output;
}

TEST(CommandLine, WrongUsage) {
  expectRun("", 2, "no command");
  expectRun("--gpus many true", 2, "--gpus takes a whole number");
  expectRun("--without fortran true", 2, "--without takes one of");
  expectRun("--fast true", 2, "unknown option '--fast'");
}

TEST(CommandLine, PassesOnTheCommandsStatus) {
  expectRun("sh -c 'echo hello; exit 7'", 7, "hello");
  expectRun("no-such-program", 127, "cannot run 'no-such-program'");
  expectRun("sh -c 'kill $$'", 143, "ended by a signal");
  expectRun("--stats /no/such/folder/stats.json true", 1, "cannot write");
}

TEST(CommandLine, WritesStatsFromAMovedCopyWithNoCudaCall) {
  Outcome outcome = runShell(
      "from=$(dirname '" HLOC_GPUSIM_PATH "') && to=$(mktemp -d) && cd $to && "
      "mkdir bin lib && cp \"$from/hloc-gpusim\" bin && cp -r "
      "\"$from/../lib/gpusim\" lib && "
      "bin/hloc-gpusim --stats=stats.json sh -c 'cmp "
      "${LD_LIBRARY_PATH%%:*}/libcuda.so.1 "
      "lib/gpusim/libcuda.so.1' && cat stats.json; rm -r $to");
  EXPECT_EQ(
      outcome.output,
      R"({"version": 1, "launches": 0, "library_calls": {}, "devices_used": [], )"
      R"("synchronizations": 0, "copies": 0, "allocations": 0, "graph_launches": 0, )"
      R"("queued_directly": 0, "captures": 0, "node_updates": 0, "kernels": []})"
      "\n");
}

TEST(CommandLine, StatsNamePhysicalGpus) {
  runScenario(
      "--gpus 4 --stats /dev/stdout env CUDA_VISIBLE_DEVICES=3,2,9,0",
      [] {
        openGpu(1);
        int count = 0;
        cuDeviceGetCount(&count);
        EXPECT_EQ(count, 2);
        launch(loadKernel(wrapKernel("")), {}, allocate(4));
        cusolverDnHandle_t solver = nullptr;
        cusolverDnCreate(&solver);
        CUdeviceptr pointers = upload<CUdeviceptr>({upload<float>({4})});
        cusolverDnSpotrfBatched(solver, CUBLAS_FILL_MODE_LOWER, 1,
                                asPointer<float *>(pointers), 1,
                                asPointer<int>(allocate(4)), 1);
      },
      [](const Outcome &outcome) {
        EXPECT_EQ(outcome.status, 0);
        EXPECT_NE(
            outcome.output.find(
                R"("launches": 1, "library_calls": {"cusolverDnSpotrfBatched": 1}, "devices_used": [2])"),
            std::string::npos)
            << outcome.output;
      });
}

void expectStats(const std::function<void()> &body, const std::string &text) {
  runScenario("--stats /dev/stdout", body, [&](const Outcome &outcome) {
    EXPECT_EQ(outcome.status, 0);
    EXPECT_NE(outcome.output.find(text), std::string::npos) << outcome.output;
  });
}

void launchWarps(const std::string &body) {
  openGpu();
  launch(loadKernel(wrapKernel(body)), {2, 32}, allocate(4096));
}

TEST(CommandLine, StatsCountSectors) {
  expectStats([] { launchWarps("st.global.b32 [own], 0;"); },
              R"("grid": [2, 1, 1], "block": [32, 1, 1], )"
              R"("global_bytes": 256, "sectors": 8,)");
  expectStats(
      [] {
        launchWarps("mad.wide.u32 own, thread, 64, base;"
                    "st.global.b32 [own], 0;");
      },
      R"("global_bytes": 256, "sectors": 64,)");
}

TEST(CommandLine, StatsCountBankConflicts) {
  for (auto [stride, conflicts] :
       {std::pair(4, 0), {8, 2}, {128, 62}, {132, 0}})
    expectStats(
        [stride] {
          launchWarps(concat(".shared .align 4 .b8 tile[4224];"
                             "mov.u32 %r0, tile; mad.lo.u32 %r0, thread, ",
                             stride, ", %r0; st.shared.b32 [%r0], 0;"));
        },
        concat("\"bank_conflicts\": ", conflicts, ","));
}

TEST(CommandLine, StatsCountBankConflictsForEachEightLines) {
  for (auto [stride, conflicts] : {std::pair(16, 0), {64, 24}, {144, 0}})
    expectStats(
        [stride] {
          launchWarps(
              concat(".shared .align 16 .b8 tile[4608]; mov.u32 %r0, tile;"
                     "mov.u32 %r1, 0; fill: mad.lo.u32 %r2, thread, 4, %r1;"
                     "add.u32 %r2, %r2, %r0; st.shared.b32 [%r2], 0;"
                     "add.u32 %r1, %r1, 128; setp.lt.u32 %p1, %r1, 4608;"
                     "@%p1 bra fill; bar.sync 0; mad.lo.u32 %r0, thread, ",
                     stride,
                     ", %r0; ldmatrix.sync.aligned.m8n8.x4.shared.b16 "
                     "{%r1, %r2, %r3, %r4}, [%r0];"));
        },
        concat("\"bank_conflicts\": ", conflicts, ","));
}

TEST(CommandLine, StatsCountTheLongestThread) {
  // Four statements come before the body and one after it. Thread 31 goes round
  // 32 times, and the packed addition is one statement.
  auto run = [] {
    launchWarps("mov.u32 %r1, 0; again: add.f16x2 %r2, %r1, %r1;"
                "add.u32 %r1, %r1, 1; setp.le.u32 %p1, %r1, thread;"
                "@%p1 bra again; bar.warp.sync -1;");
  };
  expectStats(run, concat("\"longest_thread\": ", 4 + 1 + 32 * 4 + 2, ","));
  expectStats(run, concat("\"warp_instructions\": ", 2 * (4 + 1 + 32 * 4 + 2)));
}

TEST(CommandLine, StatsGiveOccupancy) {
  if (!hasPtxas())
    GTEST_SKIP() << "no ptxas";
  // With 1 KiB of the driver's, three blocks fit in 228 KiB.
  expectStats(
      [] {
        openGpu();
        CUfunction kernel = loadKernel(wrapKernel(""));
        cuFuncSetAttribute(
            kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000);
        launch(kernel, {1, 256, 60000}, allocate(4));
      },
      R"("resident_blocks": 3, "occupancy": 0.375)");
  // All 60 words are live at once, so a thread has 65 to 72 registers.
  expectStats(
      [] {
        std::string loads = ".reg .b32 %w<60>;", stores;
        for (int i = 0; i < 60; ++i) {
          loads += concat("ld.volatile.global.b32 %w", i, ", [own];");
          stores += concat("st.volatile.global.b32 [own], %w", i, ";");
        }
        openGpu();
        launch(loadKernel(wrapKernel(loads + stores)), {1, 256},
               upload(std::vector<int>(256)));
      },
      R"("resident_blocks": 3, "occupancy": 0.375)");
}

TEST(CommandLine, StatsCountWhatTheHostAsks) {
  expectStats(
      [] {
        openGpu();
        CUstream stream = createStream();
        CUdeviceptr from = upload<int>({1}), to = allocate(4);
        cuMemcpyDtoDAsync(to, from, 4, stream);
        cuStreamSynchronize(stream);
      },
      R"("copies": 2, "allocations": 2, "graph_launches": 0,)");
}

TEST(CommandLine, NoGpu) {
  expectClean("--gpus 0", [] { EXPECT_EQ(cuInit(0), CUDA_ERROR_NO_DEVICE); });
}

TEST(CommandLine, LittleMemory) {
  expectClean("--memory 100", [] {
    openGpu();
    CUdeviceptr first = allocate(60);
    CUdeviceptr second = 0;
    EXPECT_EQ(cuMemAlloc(&second, 60), CUDA_ERROR_OUT_OF_MEMORY);
    cuMemFree(first);
    EXPECT_OK(cuMemAlloc(&second, 60));
  });
}

TEST(CommandLine, OlderGpu) {
  expectClean("--sm 86", [] {
    openGpu();
    int minor = 0;
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                         0);
    EXPECT_EQ(minor, 6);
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, wrapKernel("").c_str()),
              CUDA_ERROR_NO_BINARY_FOR_GPU);
  });
}

TEST(CommandLine, MissingLibrary) {
  // These tests link the library, so without it they cannot even start.
  runScenario(
      "--without cusolver", [] {},
      [](const Outcome &outcome) {
        EXPECT_EQ(outcome.status, 127);
        EXPECT_NE(outcome.output.find("libcusolver.so.12"), std::string::npos)
            << outcome.output;
      });
}

} // namespace
} // namespace hloc::gpusim
