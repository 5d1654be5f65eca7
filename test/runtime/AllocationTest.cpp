// A program of its own, because it puts a counter in front of glibc's malloc.

#include "test/runtime/TestArtifact.h"

#include <atomic>
#include <cerrno>

static std::atomic<int> allocations = 0;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

void *malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
void *calloc(size_t count, size_t size) noexcept {
  ++allocations;
  return __libc_calloc(count, size);
}
void *realloc(void *address, size_t size) noexcept {
  ++allocations;
  return __libc_realloc(address, size);
}
void *aligned_alloc(size_t alignment, size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
int posix_memalign(void **address, size_t alignment, size_t size) noexcept {
  *address = aligned_alloc(alignment, size);
  return *address ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hloc {
namespace {

TEST(AllocationTest, NoRunAllocatesNotEvenTheFirst) {
  static constexpr int kCount = 1000;
  TestArtifact artifact(
      HLOC_TARGET_CPU, [](auto services, auto run, auto buffers) {
        auto increment = [](void *const *arguments, int64_t i, int64_t end) {
          for (; i < end; ++i)
            ++static_cast<int32_t *>(arguments[1])[i];
        };
        services->parallel_for(run, increment, buffers, kCount);
        return int64_t{0};
      });
  artifact.addInput("x", HLOC_I32, kCount);
  artifact.addOutput("y", HLOC_I32, kCount, /*donatedInput=*/0);
  artifact.addTemporary(4 << 20);
  std::vector<int32_t> x(kCount, 1), y(kCount);

  for (unsigned redzones : {0, 1}) {
    SessionOptions options;
    options.num_threads = 4;
    options.redzones = redzones;
    allocations = 0;
    Session session = orDie(artifact.open(options));
    ASSERT_GT(allocations.exchange(0), 0);
    int failures = 0;
    for (int i = 0; i < 100; ++i)
      failures += !session.run({input(x)}, {output(y)}).ok();
    EXPECT_EQ(allocations.load(), 0);
    EXPECT_EQ(failures, 0);
    EXPECT_THAT(y, testing::Each(2));
  }
}

TEST(AllocationTest, NorDoesARunOfAnotherSize) {
  TestArtifact artifact(HLOC_TARGET_CPU, [](auto, auto, auto buffers) {
    for (int64_t i = 0; i < static_cast<int64_t *>(buffers[2])[1]; ++i)
      ++static_cast<int32_t *>(buffers[1])[i];
    return int64_t{0};
  });
  int64_t n = artifact.addRow(HLOC_SIZE_INPUT_AXIS, 0, 0);
  artifact.letVary(artifact.addInput("x", HLOC_I32, 100), n, "n");
  artifact.letVary(artifact.addOutput("y", HLOC_I32, 100, /*donatedInput=*/0),
                   n, "n");
  artifact.addSizes();
  artifact.dimensions = {{"n", n, 0, 100}};
  Session session = orDie(artifact.open());
  std::vector<int32_t> x(100);
  allocations = 0;
  int failures = 0;
  for (int64_t size = 0; size <= 100; ++size) {
    hloc_buffer both = output(x.data(), size);
    failures += !session.run({shaped(both, {size})}, {both}).ok();
  }
  EXPECT_EQ(allocations.load(), 0);
  EXPECT_EQ(failures, 0);
  EXPECT_EQ(x.front(), 100);
  EXPECT_EQ(x.back(), 1);
}

} // namespace
} // namespace hloc
