// The memory that a session holds for its whole life.

#ifndef HLOC_RUNTIME_STORAGE_H
#define HLOC_RUNTIME_STORAGE_H

#include "runtime/Allocator.h"

#include <vector>

namespace hloc::runtime {

class Storage {
public:
  /// With `guarded`, which needs host memory, each buffer lies between bytes
  /// of a known pattern.
  Storage(Allocator &allocator, bool guarded)
      : allocator(allocator), guardSize(guarded ? kGuardSize : 0) {}

  /// `purpose` completes "for ..." in messages.
  Result<std::byte *> add(size_t size, std::string purpose);

  /// Reports the first damaged guard, and repairs all.
  Status checkGuards();

private:
  static constexpr size_t kGuardSize = 4 * Allocator::kAlignment;

  struct Block {
    Allocation allocation;
    size_t size;
    std::string purpose;
  };

  Allocator &allocator;
  size_t guardSize;
  std::vector<Block> blocks;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_STORAGE_H
