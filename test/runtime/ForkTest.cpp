#include "test/runtime/Child.h"
#include "test/runtime/TestArtifact.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace hloc {
namespace {

constexpr int kCount = 1000;

/// y = x + 1, on four threads. A task does not end while `isHeld`.
class ForkTest : public testing::Test {
protected:
  ForkTest() {
    artifact.addInput("x", HLOC_I32, kCount);
    artifact.addOutput("y", HLOC_I32, kCount);
    SessionOptions options;
    options.num_threads = 4;
    session = orDie(artifact.open(options));
  }

  static void increment(void *const *buffers, int64_t i, int64_t end) {
    for (++numTasks; isHeld;)
      std::this_thread::yield();
    for (; i < end; ++i)
      static_cast<int32_t *>(buffers[1])[i] =
          static_cast<int32_t *>(buffers[0])[i] + 1;
  }

  bool runs() {
    std::vector<int32_t> x(kCount, 6), y(kCount);
    return session->run({input(x)}, {output(y)}).ok() &&
           std::ranges::count(y, 7) == kCount;
  }

  bool ends() {
    session.reset();
    return true;
  }

  static inline std::atomic<bool> isHeld = false;
  static inline std::atomic<int> numTasks = 0;
  TestArtifact artifact{
      HLOC_TARGET_CPU, [](auto services, auto run, auto buffers) {
        services->parallel_for(run, increment, buffers, kCount);
        return int64_t{0};
      }};
  std::optional<Session> session;
};

TEST_F(ForkTest, AChildDestroysWhatItInherits) {
  ASSERT_TRUE(runs());
  EXPECT_TRUE(holdsInChild([&] { return ends(); }));
  EXPECT_TRUE(runs());
}

TEST_F(ForkTest, ChildrenAndTheirChildrenRun) {
  auto runsAndEnds = [&] { return runs() && ends(); };
  EXPECT_TRUE(holdsInChild(
      [&] { return runs() && holdsInChild(runsAndEnds) && runsAndEnds(); }));
}

TEST_F(ForkTest, AChildTakesOverASessionThatWasBusy) {
  numTasks = 0;
  isHeld = true;
  std::jthread busy([&] { EXPECT_TRUE(runs()); });
  while (numTasks == 0)
    std::this_thread::yield();
  EXPECT_TRUE(holdsInChild([&] { return ends(); }));
  EXPECT_TRUE(holdsInChild([&] {
    isHeld = false;
    return runs() && ends();
  }));
  isHeld = false;
}

} // namespace
} // namespace hloc
