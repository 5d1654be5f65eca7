// The block of a matmul's result that a CPU keeps in registers.

#ifndef HLOC_PASSES_LAYOUTS_REGISTERTILE_H
#define HLOC_PASSES_LAYOUTS_REGISTERTILE_H

#include <algorithm>
#include <cstdint>

namespace hloc {

/// Three quarters of the registers, which leaves room for the operands.
/// AVX-512 has 32 of them and the narrower extensions 16.
inline int64_t getAccumulatorCount(int64_t vectorBytes) {
  return vectorBytes >= 64 ? 24 : 12;
}

/// Six rows keep two FMA units busy with the fewest loads.
constexpr int64_t kPreferredTileRows = 6;

/// The rows of a tile whose rows take `vectors` registers each.
inline int64_t getTileRows(int64_t vectorBytes, int64_t vectors) {
  // Each row also takes an address register.
  return std::clamp<int64_t>(getAccumulatorCount(vectorBytes) / vectors, 1, 8);
}

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_REGISTERTILE_H
