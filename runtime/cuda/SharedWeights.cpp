#include "runtime/cuda/SharedWeights.h"

#include <map>
#include <mutex>

namespace hloc::runtime {

/// A weight goes by where its artifact is mapped, which cannot change while a
/// session holds its block.
using Source = std::pair<const void *, size_t>;

struct SharedWeights::Uploads {
  /// To make room, an application's allocator may destroy another session.
  std::recursive_mutex mutex;
  /// The block of each weight, and its offset there.
  std::map<Source, std::pair<std::weak_ptr<Block>, size_t>> places;
};

SharedWeights::SharedWeights(Device &device,
                             const std::optional<hloc_allocator> &callbacks)
    : device(device),
      custom(callbacks ? wrapAllocator(*callbacks, device.getName())
                       : nullptr) {
  using Key = std::tuple<std::string, void *, uintptr_t>;
  static std::mutex mutex;
  static std::map<Key, std::weak_ptr<Uploads>> all;
  hloc_allocator given = callbacks.value_or(hloc_allocator());
  std::lock_guard lock(mutex);
  std::erase_if(all, [](const auto &entry) { return entry.second.expired(); });
  std::weak_ptr<Uploads> &known =
      all[{device.getName(), given.state,
           reinterpret_cast<uintptr_t>(given.release)}];
  uploads = known.lock();
  if (!uploads)
    known = uploads = std::make_shared<Uploads>();
}

Status SharedWeights::place(std::span<const Weight> weights) {
  std::lock_guard lock(uploads->mutex);
  std::map<Source, size_t> missing;
  size_t total = 0;
  for (const Weight &weight : weights) {
    Source source = {*weight.address, weight.size};
    if (auto known = uploads->places.find(source);
        known != uploads->places.end()) {
      auto [block, isNew] = blocks.insert(known->second.first.lock());
      size += isNew ? (*block)->size : 0;
    } else if (missing.emplace(source, total).second) {
      total += weight.size + -weight.size % HLOC_ABI_GPU_ALIGNMENT;
    }
  }

  if (!missing.empty()) {
    const std::shared_ptr<Block> &block =
        *blocks.insert(std::make_shared<Block>()).first;
    Result<void *> address = getAllocator().allocate(total);
    HLOC_TRY(address);
    *block = {static_cast<std::byte *>(*address), total};
    size += total;
    for (auto [source, offset] : missing)
      HLOC_TRY(device.copy(block->address + offset, source.first, source.second,
                           Direction::ToDevice));
    // Other sessions have other streams.
    HLOC_TRY(device.synchronize());
    for (auto [source, offset] : missing)
      uploads->places[source] = {block, offset};
  }
  for (const Weight &weight : weights) {
    const auto &[block, offset] =
        uploads->places[{*weight.address, weight.size}];
    *weight.address = block.lock()->address + offset;
  }
  return {};
}

void SharedWeights::release() {
  std::lock_guard lock(uploads->mutex);
  for (const std::shared_ptr<Block> &block : blocks)
    if (block.use_count() == 1 && block->address)
      getAllocator().release(block->address, block->size);
  blocks.clear();
  std::erase_if(uploads->places,
                [](const auto &entry) { return entry.second.first.expired(); });
}

} // namespace hloc::runtime
