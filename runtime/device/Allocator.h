// The one source of tensor memory, and the handle that owns what it gives.

#ifndef HLOC_RUNTIME_DEVICE_ALLOCATOR_H
#define HLOC_RUNTIME_DEVICE_ALLOCATOR_H

#include "hloc/abi.h"
#include "runtime/base/Error.h"

#include <memory>

namespace hloc::runtime {

class Allocator {
public:
  static constexpr size_t kAlignment = HLOC_ABI_ARENA_ALIGNMENT;

  virtual ~Allocator() = default;

  /// `size` is not 0. The address is aligned to kAlignment.
  virtual Result<void *> allocate(size_t size) = 0;
  virtual void release(void *address, size_t size) = 0;
};

/// Adapts the application's allocator for the device named `device`.
std::unique_ptr<Allocator> wrapAllocator(const hloc_allocator &callbacks,
                                         const std::string &device);

std::unexpected<Error> failOutOfMemory(const std::string &device, size_t size);

/// Owns device memory; move-only. The allocator must outlive it, and no queued
/// work may still use it when it is destroyed.
class Allocation {
public:
  Allocation() = default;
  static Result<Allocation> create(Allocator &allocator, size_t size);

  /// Null if the size is 0.
  std::byte *getAddress() const { return memory.get(); }
  /// Forgets the memory, and does not give it back.
  void abandon() { std::ignore = memory.release(); }

private:
  struct Release {
    Allocator *allocator;
    size_t size;
    void operator()(void *address) const { allocator->release(address, size); }
  };

  std::unique_ptr<std::byte, Release> memory = {nullptr, {nullptr, 0}};
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_ALLOCATOR_H
