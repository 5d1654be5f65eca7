#include "runtime/cuda/CudaDevice.h"
#include "test/runtime/Child.h"
#include "test/runtime/GpuTest.h"
#include "test/runtime/Ledger.h"

#include <dlfcn.h>
#include <numeric>
#include <thread>

namespace hloc {
namespace {

using testing::ElementsAre;

/// Each thread adds four elements of `a` to those of `b`, which needs 16-byte
/// alignment.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_80
.address_size 64
.visible .entry add4(.param .u64 a, .param .u64 b, .param .u64 sum) {
  .reg .b32 %r<9>;
  .reg .b64 %rd<4>;
  ld.param.u64 %rd0, [a];
  ld.param.u64 %rd1, [b];
  ld.param.u64 %rd2, [sum];
  mov.u32 %r8, %tid.x;
  mul.wide.u32 %rd3, %r8, 16;
  add.s64 %rd0, %rd0, %rd3;
  add.s64 %rd1, %rd1, %rd3;
  add.s64 %rd2, %rd2, %rd3;
  ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%rd0];
  ld.global.v4.u32 {%r4, %r5, %r6, %r7}, [%rd1];
  add.s32 %r0, %r0, %r4;
  add.s32 %r1, %r1, %r5;
  add.s32 %r2, %r2, %r6;
  add.s32 %r3, %r3, %r7;
  st.global.v4.u32 [%rd2], {%r0, %r1, %r2, %r3};
  ret;
}
)";
constexpr hloc_abi_gpu_image kPtxImage = {1, 80, kPtx, sizeof(kPtx)};
constexpr int32_t kBias[] = {10, 20, 30, 40};

/// y = (x + bias) + x, by way of a temporary.
class GpuSessionTest : public GpuTest {
protected:
  GpuSessionTest() {
    int64_t in = artifact.addInput("x", HLOC_I32, 4);
    int64_t bias = artifact.addConstant(kBias, sizeof(kBias));
    int64_t sum = artifact.addTemporary(16);
    int64_t out = artifact.addOutput("y", HLOC_I32, 4);
    artifact.addLaunch("add4", 1, {in, bias, sum});
    artifact.addLaunch("add4", 1, {sum, in, out});
    artifact.images = {kPtxImage};
  }

  void expectRightAnswer(Session session) {
    std::vector<int32_t> y(4);
    ASSERT_THAT(session.run({input(x)}, {output(y)}), IsOk());
    EXPECT_THAT(y, ElementsAre(12, 24, 36, 48));
  }

  TestArtifact artifact{HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
                          int64_t error = services->launch(run, 0);
                          return error ? error : services->launch(run, 1);
                        }};
  std::vector<int32_t> x = {1, 2, 3, 4};
};

TEST_F(GpuSessionTest, AForkedChildIsToldWhyItCannotRun) {
  std::optional<Session> session = orDie(artifact.open(options));
  EXPECT_TRUE(holdsInChild([&] {
    auto isExplained =
        testing::Matches(Fails(HLOC_ERROR_DEVICE_FAILURE, "was forked"));
    std::vector<int32_t> y(4);
    bool isRefused = isExplained(session->run({input(x)}, {output(y)})) &&
                     isExplained(artifact.open(options).error());
    session.reset();
    return isRefused;
  }));
  expectRightAnswer(std::move(*session));
}

/// An application that uses CUDA itself.
class CudaCallerTest : public GpuSessionTest {
protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(GpuSessionTest::SetUp());
    ASSERT_EQ(driver.cuDeviceGet(&gpu, ordinal), 0);
    ASSERT_EQ(driver.cuDevicePrimaryCtxRetain(&context, gpu), 0);
    ASSERT_EQ(driver.cuCtxPushCurrent(context), 0);
    ASSERT_EQ(driver.cuMemAlloc(&memory, 256), 0);
    for (CUstream &stream : streams)
      ASSERT_EQ(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), 0);
  }

  void TearDown() override {
    if (!context)
      return;
    for (CUstream stream : streams)
      driver.cuStreamDestroy(stream);
    driver.cuMemFree(memory);
    CUcontext current = nullptr;
    driver.cuCtxPopCurrent(&current);
    EXPECT_EQ(current, context);
    auto getCurrent = reinterpret_cast<decltype(&cuCtxGetCurrent)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"));
    EXPECT_EQ(getCurrent(&current), 0);
    EXPECT_EQ(current, nullptr) << "the runtime left a context behind";
    driver.cuDevicePrimaryCtxRelease(gpu);
  }

  hloc_buffer at(size_t offset) const {
    return rawBuffer(reinterpret_cast<void *>(memory + offset), 16,
                     HLOC_LOCATION_DEVICE);
  }

  static RunOptions asyncOn(CUstream stream) {
    RunOptions settings;
    settings.async = 1;
    settings.stream = stream;
    return settings;
  }

  std::vector<int32_t> download(size_t offset, CUstream stream) {
    std::vector<int32_t> y(4);
    EXPECT_EQ(driver.cuMemcpyDtoHAsync(y.data(), memory + offset, 16, stream),
              0);
    EXPECT_EQ(driver.cuStreamSynchronize(stream), 0);
    return y;
  }

  CUdevice gpu = 0;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  CUstream streams[2] = {};
};

TEST_F(GpuSessionTest, RunsOnHostBuffers) {
  for (unsigned redzones : {0, 1}) {
    options.redzones = redzones;
    expectRightAnswer(orDie(artifact.open(options)));
  }
}

TEST_F(GpuSessionTest, MovesToAnotherThread) {
  Session session = orDie(artifact.open(options));
  std::jthread([&] { expectRightAnswer(std::move(session)); }).join();
}

TEST_F(GpuSessionTest, FollowsADeviceMap) {
  std::string map = "gpu:0=" + std::to_string(ordinal);
  SessionOptions mapped;
  mapped.device_map = map.c_str();
  EXPECT_EQ(orDie(artifact.open(mapped)).device(), device);
  mapped.device_map = "gpu:1=0";
  EXPECT_THAT(artifact.open(mapped).error(),
              Fails(HLOC_ERROR_INVALID_ARGUMENT, "uses only gpu:0"));
  mapped.device_map = "gpu:0";
  EXPECT_THAT(artifact.open(mapped).error(),
              Fails(HLOC_ERROR_INVALID_ARGUMENT, "gpu:0=2"));
}

TEST_F(GpuSessionTest, PassesOverImagesForOtherGpus) {
  artifact.images = {{0, 35, "old cubin", 10}, {1, 990, "new PTX", 8}};
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_NO_TARGET, "--target cuda:sm_"));
  artifact.images.push_back(kPtxImage);
  expectRightAnswer(orDie(artifact.open(options)));
}

TEST_F(GpuSessionTest, WaitsForAnAsynchronousRun) {
  Session session = orDie(artifact.open(options));
  Memory in = orDie(session.allocate(16)), out = orDie(session.allocate(16));
  ASSERT_THAT(in.write(x.data()), IsOk());
  RunOptions async;
  async.async = 1;
  ASSERT_THAT(session.run({in.buffer()}, {out.buffer()}, async), IsOk());
  ASSERT_THAT(session.run({out.buffer()}, {output(x)}, async), IsOk());
  ASSERT_THAT(session.wait(), IsOk());
  EXPECT_THAT(x, ElementsAre(34, 68, 102, 136));
}

TEST_F(GpuSessionTest, ReplaysOnWhicheverBuffersItIsGiven) {
  Session session = orDie(artifact.open(options));
  std::vector<Memory> memories;
  for (int i = 0; i < 7; ++i)
    memories.push_back(orDie(session.allocate(16)));
  RunOptions async;
  async.async = 1;
  // More sets of buffers than there are graphs, each used while others queue.
  for (int32_t round = 0; round < 3; ++round) {
    x.assign(4, round);
    ASSERT_THAT(memories[0].write(x.data()), IsOk());
    for (size_t i = 0; i + 1 < memories.size(); ++i)
      ASSERT_THAT(session.run({memories[i].buffer()},
                              {memories[i + 1].buffer()}, async),
                  IsOk());
    ASSERT_THAT(memories.back().read(x.data()), IsOk());
    EXPECT_EQ(x[3], 64 * round + 63 * kBias[3]);
  }
}

TEST_F(GpuTest, StagesTransfersLargerThanItsPinnedMemory) {
  constexpr int64_t kSize = 2'500'001;
  TestArtifact artifact(HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
    return services->copy(run, 0, 1);
  });
  artifact.addInput("x", HLOC_I32, kSize);
  artifact.addOutput("y", HLOC_I32, kSize);
  Session session = orDie(artifact.open(options));
  RunOptions settings;
  for (int32_t async : {0, 1}) {
    std::vector<int32_t> x(kSize), y(kSize), z(kSize);
    std::iota(x.begin(), x.end(), async);
    settings.async = async;
    ASSERT_THAT(session.run({input(x)}, {output(y)}, settings), IsOk());
    ASSERT_THAT(session.run({input(x)}, {output(z)}, settings), IsOk());
    ASSERT_THAT(session.wait(), IsOk());
    EXPECT_TRUE(y == x && z == x);
  }
}

TEST_F(CudaCallerTest, ItsStreamDeliversOutputsToTheHost) {
  Session session = orDie(artifact.open(options));
  std::vector<int32_t> y(4);
  ASSERT_THAT(session.run({input(x)}, {output(y)}, asyncOn(streams[0])),
              IsOk());
  ASSERT_EQ(driver.cuStreamSynchronize(streams[0]), 0);
  EXPECT_THAT(y, ElementsAre(12, 24, 36, 48));
}

TEST_F(GpuSessionTest, AnAsynchronousOutputCanBeTheNextInput) {
  Session session = orDie(artifact.open(options));
  RunOptions async;
  async.async = 1;
  std::vector<int32_t> y(4), z(4);
  ASSERT_THAT(session.run({input(x)}, {output(y)}, async), IsOk());
  ASSERT_THAT(session.run({input(y)}, {output(z)}), IsOk());
  EXPECT_THAT(z, ElementsAre(34, 68, 102, 136));
}

TEST_F(CudaCallerTest, CapturesARunInItsOwnGraph) {
  if (getDriverVersion() < 12030)
    GTEST_SKIP() << "it needs a driver of CUDA 12.3";
  auto graphs = runtime::GraphApi::load();
  ASSERT_TRUE(graphs);
  Session session = orDie(artifact.open(options));
  CUstream stream = streams[0];
  ASSERT_THAT(session.run({input(x)}, {at(0)}, asyncOn(stream)), IsOk());

  CUgraph graph = nullptr;
  CUgraphExec ready = nullptr;
  ASSERT_EQ(graphs->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL),
            0);
  ASSERT_THAT(session.run({at(0)}, {at(16)}, asyncOn(stream)), IsOk());
  ASSERT_EQ(graphs->cuStreamEndCapture(stream, &graph), 0);
  ASSERT_EQ(graphs->cuGraphInstantiateWithFlags(&ready, graph, 0), 0);
  ASSERT_EQ(graphs->cuGraphLaunch(ready, stream), 0);
  EXPECT_THAT(download(16, stream), ElementsAre(34, 68, 102, 136));
  graphs->cuGraphExecDestroy(ready);
  graphs->cuGraphDestroy(graph);
  expectRightAnswer(std::move(session));
}

/// Any library of the application's may wait for the whole context, and that
/// spoils a capture.
TEST_F(GpuTest, GoesOnAfterACaptureIsSpoiled) {
  if (getDriverVersion() < 12030)
    GTEST_SKIP() << "it needs a driver of CUDA 12.3";
  TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
  int64_t in = artifact.addInput("x", HLOC_F32, 1);
  artifact.addCall(
      HLOC_ROUTINE_GEMM,
      {in, in, artifact.addOutput("y", HLOC_F32, 1), artifact.addScratch()},
      {HLOC_F32, HLOC_F32, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1});
  const hloc_abi_target &target = artifact.finish()->targets[0];
  runtime::CudaDevice gpu(driver, ordinal, {*artifact.finish(), options});
  ASSERT_TRUE(gpu.initialize());
  static auto waitForAll = reinterpret_cast<decltype(&cuCtxSynchronize)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxSynchronize"));
  static auto endCapture = gpu.getGraphApi()->cuStreamEndCapture;
  const_cast<runtime::GraphApi *>(gpu.getGraphApi())->cuStreamEndCapture =
      [](auto... arguments) {
        waitForAll();
        return endCapture(arguments...);
      };
  runtime::DeviceScope scope(gpu);
  auto steps = gpu.createExecutable(target.programs[0]);
  ASSERT_TRUE(steps->addCall(0, gpu));
  auto memory =
      runtime::Allocation::create(gpu, 512 + steps->getScratchSize(2));
  ASSERT_TRUE(memory);

  std::byte *first = memory->getAddress();
  void *table[] = {first, first + 256, first + 512};
  using runtime::Command, runtime::Direction;
  const Command squareTwice[] = {
      {Command::Call, 0}, {Command::Copy, 1, 0}, {Command::Call, 0}};
  for (float x : {1, 2, 3}) {
    float y = 0;
    ASSERT_TRUE(gpu.copy(table[0], &x, 4, Direction::ToDevice) &&
                steps->submit(squareTwice, table) &&
                gpu.copy(&y, table[1], 4, Direction::ToHost) &&
                gpu.synchronize());
    EXPECT_EQ(y, x * x * x * x);
  }
  EXPECT_THAT(gpu.describeLaunches(),
              testing::ContainsRegex("launches: 0.*failed captures: 1, the "
                                     "last with CUDA_ERROR_STREAM_CAPTURE"));
}

TEST_F(CudaCallerTest, ReservesNothingForTensorsThatStayOnTheGpu) {
  Session session = orDie(artifact.open(options));
  size_t atFirst = session.memorySize(device);
  ASSERT_EQ(driver.cuMemcpyHtoDAsync(memory, x.data(), 16, streams[0]), 0);
  ASSERT_THAT(session.run({at(0)}, {at(16)}, asyncOn(streams[0])), IsOk());
  EXPECT_THAT(download(16, streams[0]), ElementsAre(12, 24, 36, 48));
  EXPECT_EQ(session.memorySize(device), atFirst);
  for (int run = 0; run < 2; ++run) {
    ASSERT_THAT(session.run({input(x)}, {at(16)}), IsOk());
    EXPECT_EQ(session.memorySize(device), atFirst + 16);
  }
}

TEST_F(GpuSessionTest, RefusesAHostAddressMarkedAsDeviceMemory) {
  std::vector<int32_t> y(4);
  Session session = orDie(artifact.open(options));
  EXPECT_THAT(
      session.run({input(x.data(), 4, HLOC_LOCATION_DEVICE)}, {output(y)}),
      Fails(HLOC_ERROR_INVALID_ARGUMENT, "not on " + device));
  expectRightAnswer(std::move(session));
}

TEST_F(GpuSessionTest, HostProgramCopiesAndReadsBuffers) {
  // Copies the input to the output only if it is 7.
  TestArtifact branch(HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
    int32_t value = 0;
    int64_t error = services->read(run, 0, &value);
    return error || value != 7 ? error : services->copy(run, 0, 2);
  });
  branch.addInput("x", HLOC_I32, 1);
  branch.addInput("otherwise", HLOC_I32, 1);
  branch.addOutput("y", HLOC_I32, 1, /*donatedInput=*/1);
  Session session = orDie(branch.open(options));
  for (int32_t value : {7, 8}) {
    int32_t y = -1;
    ASSERT_THAT(session.run({input(&value, 1), input(&y, 1)}, {output(&y, 1)}),
                IsOk());
    EXPECT_EQ(y, value == 7 ? 7 : -1);
  }
}

TEST_F(GpuSessionTest, SaysThatThereIsNoDriver) {
  ScopedVariable variable("HLOC_CUDA_DRIVER", "/nonexistent/libcuda.so.1");
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_NO_DRIVER, "no NVIDIA driver"));
}

TEST_F(GpuSessionTest, SaysThatThereIsNoSuchGpu) {
  options.device = "gpu:99";
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_NO_SUCH_DEVICE, "there is no gpu:99"));
}

TEST_F(GpuSessionTest, SaysThatALibraryIsMissingOnlyIfItIsNeeded) {
  ScopedVariable variable("HLOC_CUDA_LIBRARY_PATH", "/nonexistent");
  expectRightAnswer(orDie(artifact.open(options)));
  artifact.addCall(HLOC_ROUTINE_POTRF, {2, artifact.addScratch(), 3},
                   {HLOC_F32, 1, 2, 1});
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_MISSING_LIBRARY, "pip install nvidia-cusolver"));
}

TEST_F(GpuSessionTest, SaysThatMemoryRanOut) {
  artifact.addTemporary(int64_t{1} << 42);
  EXPECT_THAT(artifact.open(options).error(),
              Fails(HLOC_ERROR_OUT_OF_MEMORY, "out of memory on " + device));
}

TEST_F(CudaCallerTest, UsesTheCallersStreamAndPointersAtAnyAlignment) {
  Session session = orDie(artifact.open(options));
  CUstream stream = streams[0];
  for (size_t offset : {0, 4, 16, 24}) {
    x[0] = offset;
    ASSERT_EQ(driver.cuMemcpyHtoDAsync(memory + offset, x.data(), 16, stream),
              0);
    ASSERT_THAT(session.run({at(offset)}, {at(128 + offset)}, asyncOn(stream)),
                IsOk());
    EXPECT_THAT(download(128 + offset, stream),
                ElementsAre(2 * offset + 10, 24, 36, 48));
  }
}

TEST_F(CudaCallerTest, KeepsRunsInOrderAcrossStreams) {
  Session session = orDie(artifact.open(options));
  ASSERT_THAT(session.run({input(x)}, {at(0)}, asyncOn(streams[0])), IsOk());
  ASSERT_THAT(session.run({at(0)}, {at(16)}, asyncOn(streams[1])), IsOk());
  EXPECT_THAT(download(16, streams[1]), ElementsAre(34, 68, 102, 136));
}

TEST_F(CudaCallerTest, TakesAllItsMemoryFromTheCaller) {
  struct Pool {
    const runtime::DriverApi &driver;
    int taken = 0;
    int returned = 0;
  } pool = {driver};
  hloc_allocator allocator = {
      .struct_size = sizeof(hloc_allocator),
      .state = &pool,
      .allocate =
          [](void *state, const char *, size_t size, size_t) {
            auto *self = static_cast<Pool *>(state);
            CUdeviceptr address = 0;
            self->taken += self->driver.cuMemAlloc(&address, size) == 0;
            return reinterpret_cast<void *>(address);
          },
      .release =
          [](void *state, const char *, void *address, size_t) {
            auto *self = static_cast<Pool *>(state);
            self->returned += self->driver.cuMemFree(
                                  reinterpret_cast<CUdeviceptr>(address)) == 0;
          }};
  options.allocator = &allocator;
  Session session = orDie(artifact.open(options));
  EXPECT_EQ(pool.taken, 2);
  expectRightAnswer(std::move(session));
  EXPECT_EQ(std::pair(pool.taken, pool.returned), std::pair(4, 4));
}

TEST_F(GpuTest, GuardsNameTheKernelThatOverran) {
  TestArtifact overrun(HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
    return services->launch(run, 0);
  });
  int64_t in = overrun.addInput("x", HLOC_I32, 8);
  overrun.addLaunch("add4", 2, {in, in, overrun.addTemporary(16)});
  overrun.images = {kPtxImage};
  options.redzones = HLOC_REDZONES_GUARDED;
  EXPECT_THAT(
      orDie(overrun.open(options)).run({input(std::vector<int32_t>(8))}, {}),
      Fails(HLOC_ERROR_BUFFER_OVERRUN,
            "kernel 'add4' wrote past the 16 bytes"));
}

/// A fault lasts as long as its process, so this test is run by itself, under a
/// simulator that is expected to object.
TEST_F(GpuTest, FaultUnderRedzonesIsReported) {
  TestArtifact overrun(HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
    return services->launch(run, 0);
  });
  int64_t in = overrun.addInput("x", HLOC_I32, 8);
  overrun.addLaunch("add4", 2, {in, in, overrun.addTemporary(16)});
  overrun.images = {kPtxImage};
  options.redzones = HLOC_REDZONES_EXACT;
  EXPECT_THAT(
      orDie(overrun.open(options)).run({input(std::vector<int32_t>(8))}, {}),
      Fails(HLOC_ERROR_DEVICE_FAILURE, "ILLEGAL_ADDRESS"));
}

} // namespace
} // namespace hloc
