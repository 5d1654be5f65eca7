#include "passes/layouts/RegisterTile.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace hloc {

using llvm::divideCeilSigned;

/// Each row may take an address register.
constexpr int64_t kMaxRows = 8;
constexpr int64_t kMaxVectors = 8;

/// What current cores have in common.
constexpr double kFmasPerCycle = 2, kLoadsPerCycle = 2, kFmaLatency = 4;
constexpr double kL2BytesPerCycle = 24;

/// Three quarters of the registers, which leaves room for the operands.
/// AVX-512 has 32 of them and the narrower extensions 16.
static int64_t countAccumulators(int64_t vectorBytes) {
  return vectorBytes >= 64 ? 24 : 12;
}

RegisterTile::RegisterTile(int64_t vectorBytes, int64_t m, int64_t vectors)
    : vectorBytes(vectorBytes), m(m), vectors(vectors) {
  int64_t most = std::clamp<int64_t>(countAccumulators(vectorBytes) / vectors,
                                     1, kMaxRows);
  rows = divideCeilSigned(m, divideCeilSigned(m, most));
}

double RegisterTile::countCycles(int64_t rowVectors) const {
  auto countForTile = [&](int64_t height) {
    double loads = double(height + vectors) / kLoadsPerCycle;
    // Loads and FMAs never overlap perfectly.
    return loads / 8 +
           std::max({double(height * vectors) / kFmasPerCycle, loads,
                     double(vectors * vectorBytes) / kL2BytesPerCycle,
                     kFmaLatency});
  };
  int64_t whole = m / rows, rest = m % rows;
  return double(divideCeilSigned(rowVectors, vectors)) *
         (double(whole) * countForTile(rows) + (rest ? countForTile(rest) : 0));
}

RegisterTile RegisterTile::choose(int64_t vectorBytes, int64_t m,
                                  int64_t rowVectors) {
  RegisterTile best(vectorBytes, m, 1);
  for (int64_t vectors = 2; vectors <= kMaxVectors; ++vectors) {
    RegisterTile tile(vectorBytes, m, vectors);
    // A row of the right side and one element of the left need registers too.
    bool fits = tile.rows == 1 || (tile.rows + 1) * vectors <
                                      countAccumulators(vectorBytes) * 4 / 3;
    if (fits && tile.countCycles(rowVectors) <= best.countCycles(rowVectors))
      best = tile;
  }
  return best;
}

} // namespace hloc
