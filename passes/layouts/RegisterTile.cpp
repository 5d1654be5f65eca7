#include "passes/layouts/RegisterTile.h"
#include "ir/target/Thresholds.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace hloc {

using llvm::divideCeilSigned;

RegisterTile::RegisterTile(VectorUnit unit, int64_t m, int64_t vectors)
    : unit(unit), m(m), vectors(vectors) {
  // A quarter of the registers are left for the operands.
  int64_t most =
      std::clamp<int64_t>(unit.registers * 3 / 4 / vectors, 1, kMaxTileRows);
  rows = divideCeilSigned(m, divideCeilSigned(m, most));
}

double RegisterTile::countCycles(int64_t rowVectors) const {
  auto countForTile = [&](int64_t height) {
    double loads = double(height + vectors) / kLoadsPerCycle;
    // Loads and FMAs never overlap perfectly.
    return loads / 8 +
           std::max({double(height * vectors) / kFmasPerCycle, loads,
                     double(vectors * unit.bytes) / kL2BytesPerCycle,
                     kFmaLatency});
  };
  int64_t whole = m / rows, rest = m % rows;
  return double(divideCeilSigned(rowVectors, vectors)) *
         (double(whole) * countForTile(rows) + (rest ? countForTile(rest) : 0));
}

RegisterTile RegisterTile::choose(VectorUnit unit, int64_t m,
                                  int64_t rowVectors, int64_t panelVectors) {
  RegisterTile best(unit, m, 1);
  for (int64_t vectors = 2; vectors <= kMaxTileVectors; ++vectors) {
    if (vectors % panelVectors != 0 && panelVectors % vectors != 0)
      continue;
    RegisterTile tile(unit, m, vectors);
    // A row of the right side and one element of the left need registers too.
    bool fits = tile.rows == 1 || (tile.rows + 1) * vectors < unit.registers;
    if (fits && tile.countCycles(rowVectors) <= best.countCycles(rowVectors))
      best = tile;
  }
  return best;
}

} // namespace hloc
