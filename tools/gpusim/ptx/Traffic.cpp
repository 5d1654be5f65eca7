#include "tools/gpusim/ptx/Traffic.h"

#include "tools/gpusim/ptx/MemoryAccess.h"

#include <bit>

namespace hloc::gpusim {
namespace {

constexpr unsigned kSectorBytes = 32;
constexpr unsigned kBanks = 32, kBankBytes = 4;

/// The distinct pieces of memory, each of `unit` bytes, that lanes start in.
class Pieces {
public:
  Pieces(const uint64_t *bases, int64_t offset, Mask lanes, unsigned unit) {
    bool isSorted = true;
    for (; lanes; lanes &= lanes - 1) {
      uint64_t piece =
          (bases[std::countr_zero(lanes)] + offset) >> std::countr_zero(unit);
      if (count > 0 && piece == pieces[count - 1])
        continue;
      isSorted &= count == 0 || piece > pieces[count - 1];
      pieces[count++] = piece;
    }
    if (isSorted)
      return;
    std::sort(pieces.begin(), pieces.begin() + count);
    count =
        std::unique(pieces.begin(), pieces.begin() + count) - pieces.begin();
  }

  std::span<const uint64_t> get() const { return {pieces.data(), count}; }

private:
  std::array<uint64_t, kWarpSize> pieces;
  size_t count = 0;
};

/// Wide accesses are served by halves or quarters of a warp, so that each part
/// can fill the banks once. Lanes that share a word share its pass.
unsigned countBankConflicts(const uint64_t *bases, int64_t offset, Mask lanes,
                            unsigned bytes) {
  unsigned unit = std::max(bytes, kBankBytes);
  unsigned slots = kBanks * kBankBytes / unit, conflicts = 0;
  Mask part = ~Mask{0} >> (kWarpSize - slots);
  for (unsigned first = 0; first < kWarpSize; first += slots) {
    Pieces words(bases, offset, lanes & part << first, unit);
    std::array<uint8_t, kBanks> passes{};
    unsigned most = 1;
    for (uint64_t word : words.get())
      most = std::max<unsigned>(most, ++passes[word & (slots - 1)]);
    conflicts += most - 1;
  }
  return conflicts;
}

} // namespace

void countTraffic(const Warp &warp, const Instruction &instruction, Mask lanes,
                  unsigned bytes) {
  if (!lanes)
    return;
  const uint64_t *bases = warp.getRow(instruction.rows[kAddressOperand]);
  Space space = instruction.space;
  if (space == Space::Generic) {
    uint64_t window = getWindow(bases[std::countr_zero(lanes)]);
    space = window == kSharedWindow ? Space::Shared
            : window == 0           ? Space::Global
                                    : Space::Local;
  }
  KernelCounts<uint64_t> &counts = warp.launch->counts;
  if (space == Space::Shared) {
    counts[Cost::BankConflicts] +=
        countBankConflicts(bases, instruction.offset, lanes, bytes);
  } else if (space == Space::Global) {
    counts[Cost::GlobalBytes] += uint64_t{bytes} * std::popcount(lanes);
    counts[Cost::Sectors] +=
        Pieces(bases, instruction.offset, lanes, kSectorBytes).get().size();
  }
}

} // namespace hloc::gpusim
