// The host's processor as a device: work is done by the time a call returns.

#include "runtime/Device.h"
#include "runtime/cpu/CpuFeatures.h"
#include "runtime/cpu/FloatMode.h"
#include "runtime/cpu/ThreadPool.h"

#include <cstdlib>
#include <cstring>
#include <optional>
#include <sys/mman.h>

namespace hloc::runtime {
namespace {

constexpr size_t kHugePageSize = 2 << 20;

class CpuExecutable final : public Executable {
public:
  CpuExecutable(const hloc_abi_program &program, ThreadPool &pool)
      : program(program), pool(pool) {}

  Status run(void *const *buffers) override {
    static constexpr hloc_services kServices = {
        .parallel_for = parallelFor,
        .launch = refuse<int64_t>,
        .call_library = refuse<int64_t>,
        .copy = refuse<int64_t, int64_t>,
        .read = refuse<int64_t, void *>};
    IeeeFloatMode mode;
    if (program.run(&kServices, this, buffers) != 0)
      return fail(HLOC_ERROR_BAD_ARTIFACT,
                  "the model's CPU code asked for work on a GPU");
    return {};
  }

private:
  static void parallelFor(hloc_abi_run *run, hloc_abi_task_fn task,
                          void *const *arguments, int64_t count) {
    static_cast<CpuExecutable *>(run)->pool.parallelFor(task, arguments, count);
  }

  template <typename... Arguments>
  static int64_t refuse(hloc_abi_run *, Arguments...) {
    return 1;
  }

  const hloc_abi_program &program;
  ThreadPool &pool;
};

class CpuDevice final : public Device {
public:
  explicit CpuDevice(unsigned numThreads)
      : Device("cpu"), numThreads(numThreads) {}

  bool isHost() const override { return true; }

  Result<void *> allocate(size_t size) override {
    bool isLarge = size >= kHugePageSize;
    void *address = nullptr;
    if (posix_memalign(&address, isLarge ? kHugePageSize : kAlignment, size))
      return failOutOfMemory(getName(), size);
    if (isLarge)
      madvise(address, size, MADV_HUGEPAGE);
    return address;
  }

  void release(void *address, size_t) override { std::free(address); }

  Result<const hloc_abi_target *>
  chooseTarget(std::span<const hloc_abi_target *const> targets) const override {
    return chooseCpuTarget(targets, detectCpuFeatures());
  }

  /// Threads start here because starting one allocates, and a run must not.
  Status load(const hloc_abi_target &) override {
    pool.emplace(numThreads);
    return {};
  }

  Result<std::unique_ptr<Executable>> prepare(const hloc_abi_program &program,
                                              Allocator &) override {
    return std::make_unique<CpuExecutable>(program, *pool);
  }

  Status beginWork(void *stream) override {
    if (stream)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "a stream was given, but the session is on the CPU");
    return {};
  }

  Status copy(void *to, const void *from, size_t size, Direction) override {
    if (size != 0)
      std::memcpy(to, from, size);
    return {};
  }

private:
  unsigned numThreads;
  std::optional<ThreadPool> pool;
};

} // namespace

std::unique_ptr<Device> openCpu(unsigned numThreads) {
  return std::make_unique<CpuDevice>(numThreads ? numThreads
                                                : countUsableProcessors());
}

} // namespace hloc::runtime
