#include "runtime/device/Allocator.h"

namespace hloc::runtime {
namespace {

class ApplicationAllocator final : public Allocator {
public:
  ApplicationAllocator(const hloc_allocator &callbacks, std::string device)
      : callbacks(callbacks), device(std::move(device)) {}

  Result<void *> allocate(size_t size) override {
    void *address =
        callbacks.allocate(callbacks.state, device.c_str(), size, kAlignment);
    if (!address)
      return failOutOfMemory(device, size);
    if (reinterpret_cast<uintptr_t>(address) % kAlignment != 0) {
      release(address, size);
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "the allocator returned an address that is not aligned to "
                  "the %zu bytes asked for",
                  kAlignment);
    }
    return address;
  }

  void release(void *address, size_t size) override {
    callbacks.release(callbacks.state, device.c_str(), address, size);
  }

private:
  hloc_allocator callbacks;
  std::string device;
};

} // namespace

std::unique_ptr<Allocator> wrapAllocator(const hloc_allocator &callbacks,
                                         const std::string &device) {
  return std::make_unique<ApplicationAllocator>(callbacks, device);
}

std::unexpected<Error> failOutOfMemory(const std::string &device, size_t size) {
  return fail(HLOC_ERROR_OUT_OF_MEMORY,
              "out of memory on %s: cannot allocate %zu bytes; free some, "
              "choose another device, or compile for smaller inputs",
              device.c_str(), size);
}

Result<Allocation> Allocation::create(Allocator &allocator, size_t size) {
  Allocation allocation;
  if (size == 0)
    return allocation;
  Result<void *> address = allocator.allocate(size);
  HLOC_TRY(address);
  allocation.memory = {static_cast<std::byte *>(*address), {&allocator, size}};
  return allocation;
}

} // namespace hloc::runtime
