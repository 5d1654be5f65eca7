#include "test/runtime/GpuTest.h"
#include "test/runtime/Ledger.h"

#include <bit>
#include <numeric>
#include <thread>

namespace hloc {
namespace {

class GpuMemoryTest : public GpuTest {
protected:
  Ledger makeLedger() {
    return {[&](size_t size) {
              CUdeviceptr address = 0;
              EXPECT_EQ(driver.cuMemAlloc(&address, size), CUDA_SUCCESS);
              return std::bit_cast<void *>(address);
            },
            [&](void *address) {
              driver.cuMemFree(std::bit_cast<CUdeviceptr>(address));
            }};
  }
};

TEST_F(GpuMemoryTest, EveryAllocationMayFailWhilePlanningAndTuning) {
  TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
  addQr(artifact, 4, 8);
  int64_t x = artifact.addTemporary(256), w = artifact.addTemporary(144),
          y = artifact.addTemporary(256);
  artifact.addCall(HLOC_ROUTINE_FFT, {x, y, artifact.addScratch()},
                   {HLOC_C64, HLOC_FFT_FORWARD, 1, 1, 32, 1, 1});
  std::vector<int64_t> parameters = {HLOC_F32, 0, 0, 2, 2, 2, 1, 2};
  for (int axis = 0; axis < 3; ++axis)
    parameters.insert(parameters.end(), {4, 3, 4, 1, 1, 1, 1});
  artifact.addCall(HLOC_ROUTINE_CONV_FORWARD, {x, w, y, artifact.addScratch()},
                   parameters);

  artifact.addConstant(parameters.data(), 8);
  checkEveryAllocation(artifact, options, makeLedger());
}

/// Gives its weight, of a megabyte.
class GpuWeightsTest : public GpuMemoryTest {
protected:
  GpuWeightsTest() {
    std::iota(weight.begin(), weight.end(), 1);
    artifact.addConstant(weight.data(), kBytes);
    artifact.addOutput("y", HLOC_I32, std::ssize(weight));
  }

  void expectWeight(Session &session) {
    std::vector<int32_t> y(weight.size());
    ASSERT_THAT(session.run({}, {output(y)}), IsOk());
    EXPECT_TRUE(y == weight);
  }

  static constexpr size_t kBytes = 1 << 20;
  std::vector<int32_t> weight = std::vector<int32_t>(kBytes / 4);
  TestArtifact artifact{HLOC_TARGET_CUDA, [](auto services, auto run, auto) {
                          return services->copy(run, 0, 1);
                        }};
};

TEST_F(GpuWeightsTest, EightSessionsHoldOneCopyUntilTheLastEnds) {
  Ledger ledger = makeLedger();
  hloc_allocator callbacks = ledger.getCallbacks();
  options.allocator = &callbacks;
  std::vector<Session> sessions;
  for (int i = 0; i < 8; ++i) {
    sessions.push_back(orDie(artifact.open(options)));
    EXPECT_EQ(ledger.countBytes(), kBytes);
    EXPECT_EQ(sessions.back().memorySize(device), kBytes);
  }
  // The one that made the copy goes first.
  for (; !sessions.empty(); sessions.erase(sessions.begin()))
    expectWeight(sessions.back());
  EXPECT_THAT(ledger.held, testing::IsEmpty());
}

TEST_F(GpuWeightsTest, EachAllocatorHasItsOwnCopy) {
  Session plain = orDie(artifact.open(options));
  Ledger ledgers[] = {makeLedger(), makeLedger()};
  std::vector<Session> sessions;
  for (Ledger &ledger : ledgers) {
    hloc_allocator callbacks = ledger.getCallbacks();
    options.allocator = &callbacks;
    sessions.push_back(orDie(artifact.open(options)));
    EXPECT_EQ(ledger.countBytes(), kBytes);
  }
}

TEST_F(GpuWeightsTest, SessionsComeAndGoOnSeveralThreads) {
  Model model = orDie(Model::fromArtifact(artifact.finish()));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([&] {
      for (int round = 0; round < 3; ++round) {
        Session session = orDie(Session::create(model, options));
        expectWeight(session);
      }
    });
}

} // namespace
} // namespace hloc
