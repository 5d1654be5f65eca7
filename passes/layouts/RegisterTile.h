// The block of a matmul's result that a CPU keeps in registers.

#ifndef HLOC_PASSES_LAYOUTS_REGISTERTILE_H
#define HLOC_PASSES_LAYOUTS_REGISTERTILE_H

#include <cstdint>

namespace hloc {

struct RegisterTile {
  /// For `m` rows in all, spread evenly so that no tile is much the thinnest.
  RegisterTile(int64_t vectorBytes, int64_t m, int64_t vectors);
  /// The fastest for `m` rows of `rowVectors` vectors each.
  static RegisterTile choose(int64_t vectorBytes, int64_t m,
                             int64_t rowVectors);

  /// Roughly, for one step along k of the whole product.
  double countCycles(int64_t rowVectors) const;

  int64_t vectorBytes, m;
  /// In one tile.
  int64_t rows, vectors;
};

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_REGISTERTILE_H
