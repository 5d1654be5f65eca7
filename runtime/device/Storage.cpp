#include "runtime/device/Storage.h"

#include <algorithm>
#include <array>

namespace hloc::runtime {

/// Huge as a float of any width, so that a stray read spoils the result too.
static constexpr std::byte kGuardPattern{0xfb};

Status Storage::paintGuards(const Block &block) {
  std::array<std::byte, kGuardSize> pattern;
  pattern.fill(kGuardPattern);
  std::byte *before = block.allocation.getAddress();
  for (std::byte *guard : {before, before + guardSize + block.size})
    HLOC_TRY(
        device.copy(guard, pattern.data(), guardSize, Direction::ToDevice));
  return device.synchronize();
}

Result<std::byte *> Storage::add(size_t size, std::string purpose) {
  Result<Allocation> allocation =
      Allocation::create(allocator, size + 2 * guardSize);
  if (!allocation)
    return fail(allocation.error().getCode(), "%s (it was for %s)",
                allocation.error().getMessage(), purpose.c_str());
  std::byte *address = allocation->getAddress() + guardSize;
  blocks.push_back({std::move(*allocation), size, std::move(purpose)});
  if (guardSize == 0)
    return address;
  if (device.isHost())
    std::fill_n(address, size, kGuardPattern);
  HLOC_TRY(paintGuards(blocks.back()));
  return address;
}

Status Storage::checkGuards(const void *address, const char *kind,
                            const char *culprit) {
  for (const Block &block : blocks) {
    std::byte *before = block.allocation.getAddress();
    if (guardSize == 0 || (address && address != before + guardSize))
      continue;
    std::array<std::byte, 2 * kGuardSize> seen;
    HLOC_TRY(device.copy(seen.data(), before, guardSize, Direction::ToHost));
    HLOC_TRY(device.copy(&seen[guardSize], before + guardSize + block.size,
                         guardSize, Direction::ToHost));
    HLOC_TRY(device.synchronize());
    auto *damage = std::ranges::find_if(
        seen, [](std::byte byte) { return byte != kGuardPattern; });
    if (damage == seen.end())
      continue;
    HLOC_TRY(paintGuards(block));
    return fail(HLOC_ERROR_BUFFER_OVERRUN,
                "%s '%s' wrote %s the %zu bytes of %s; please report this",
                kind, culprit, damage < &seen[guardSize] ? "before" : "past",
                block.size, block.purpose.c_str());
  }
  return {};
}

} // namespace hloc::runtime
