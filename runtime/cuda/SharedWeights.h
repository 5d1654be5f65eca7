// The weights that one session uses on one GPU. In a process, all sessions that
// use that GPU through the same allocator share one copy of each.

#ifndef HLOC_RUNTIME_CUDA_SHAREDWEIGHTS_H
#define HLOC_RUNTIME_CUDA_SHAREDWEIGHTS_H

#include "runtime/device/Device.h"

#include <atomic>
#include <set>

namespace hloc::runtime {

/// Used, and released, inside a DeviceScope.
class SharedWeights {
public:
  SharedWeights(Device &device, const std::optional<hloc_allocator> &callbacks);

  /// Uploads, as one block, those that are not on the GPU yet.
  Status place(std::span<const Weight> weights);
  /// Frees the blocks that no other session uses.
  void release();
  size_t getSize() const { return size; }

private:
  struct Block {
    std::byte *address = nullptr;
    size_t size = 0;
  };
  struct Uploads;

  Allocator &getAllocator() { return custom ? *custom : device; }

  Device &device;
  std::unique_ptr<Allocator> custom;
  std::shared_ptr<Uploads> uploads;
  /// Copied and dropped only under the lock of `uploads`.
  std::set<std::shared_ptr<Block>> blocks;
  std::atomic<size_t> size = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_SHAREDWEIGHTS_H
