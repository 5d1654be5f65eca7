// Memory on one device that is held for the life of a session, or of a part of
// one. It is used, and destroyed, inside a DeviceScope.

#ifndef HLOC_RUNTIME_DEVICE_STORAGE_H
#define HLOC_RUNTIME_DEVICE_STORAGE_H

#include "runtime/device/Device.h"

#include <vector>

namespace hloc::runtime {

class Storage {
public:
  /// With `guarded`, each buffer lies between bytes of a known pattern.
  Storage(Device &device, Allocator &allocator, bool guarded)
      : device(device), allocator(allocator),
        guardSize(guarded ? kGuardSize : 0) {}

  /// `purpose` completes "for ..." in messages.
  Result<std::byte *> add(size_t size, std::string purpose);

  size_t getNumBlocks() const { return blocks.size(); }
  /// Frees all but the first `count` blocks.
  void truncate(size_t count) { blocks.resize(count); }

  /// Reports a damaged guard, which it blames on `culprit`, and repairs it.
  /// Looks at the buffer at `address`, or at all if that is null.
  Status checkGuards(const void *address, const char *kind,
                     const char *culprit);

private:
  static constexpr size_t kGuardSize = 4 * Allocator::kAlignment;

  struct Block {
    Allocation allocation;
    size_t size;
    std::string purpose;
  };

  Status paintGuards(const Block &block);

  Device &device;
  Allocator &allocator;
  size_t guardSize;
  std::vector<Block> blocks;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_STORAGE_H
