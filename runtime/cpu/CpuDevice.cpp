// The host's processor as a device: work is done by the time a call returns.

#include "runtime/Device.h"
#include "runtime/cpu/CpuFeatures.h"
#include "runtime/cpu/ThreadPool.h"

#include <cstdlib>
#include <cstring>
#include <optional>
#include <sys/mman.h>

namespace hloc::runtime {
namespace {

constexpr size_t kHugePageSize = 2 << 20;

/// A program calls its CPU kernels itself.
class CpuExecutable final : public Executable {
public:
  Status addCall(int64_t, Allocator &) override { return refuse(); }
  Status launch(int64_t, void *const *) override { return refuse(); }
  Status callLibrary(int64_t, void *const *) override { return refuse(); }

private:
  static Status refuse() {
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "the model's CPU code asked for work on a GPU");
  }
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

  std::unique_ptr<Executable>
  createExecutable(const hloc_abi_program &) override {
    return std::make_unique<CpuExecutable>();
  }

  ThreadPool *getThreads() override { return &*pool; }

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
