#include "runtime/Storage.h"

#include <algorithm>

namespace hloc::runtime {

/// Huge as a float of any width, so that a stray read spoils the result too.
static constexpr std::byte kGuardPattern{0xfb};

Result<std::byte *> Storage::add(size_t size, std::string purpose) {
  Result<Allocation> allocation =
      Allocation::create(allocator, size + 2 * guardSize);
  if (!allocation)
    return fail(allocation.error().code, "%s (it was for %s)",
                allocation.error().message.c_str(), purpose.c_str());
  std::byte *address = allocation->getAddress();
  if (guardSize != 0)
    std::fill_n(address, size + 2 * guardSize, kGuardPattern);
  blocks.push_back({std::move(*allocation), size, std::move(purpose)});
  return address + guardSize;
}

Status Storage::checkGuards() {
  Status status;
  if (guardSize == 0)
    return status;
  for (const Block &block : blocks) {
    std::byte *before = block.allocation.getAddress();
    for (std::byte *guard : {before, before + guardSize + block.size}) {
      size_t intact = std::count(guard, guard + guardSize, kGuardPattern);
      if (intact != guardSize && status)
        status = fail(HLOC_ERROR_BUFFER_OVERRUN,
                      "the model wrote %s the %zu bytes of %s; this is a bug "
                      "in hloc, please report it",
                      guard == before ? "before" : "past", block.size,
                      block.purpose.c_str());
      std::fill_n(guard, guardSize, kGuardPattern);
    }
  }
  return status;
}

} // namespace hloc::runtime
