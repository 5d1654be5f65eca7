// The block of a matmul's result that a CPU keeps in registers.

#ifndef HLOC_PASSES_LAYOUTS_REGISTERTILE_H
#define HLOC_PASSES_LAYOUTS_REGISTERTILE_H

#include <cstdint>

namespace hloc {

struct VectorUnit {
  int64_t bytes, registers;
};

struct RegisterTile {
  /// For `m` rows in all, spread evenly so that no tile is much the thinnest.
  RegisterTile(VectorUnit unit, int64_t m, int64_t vectors);
  /// The fastest for `m` rows of `rowVectors` vectors each, which lie in panels
  /// of `panelVectors`. No tile takes parts of two.
  static RegisterTile choose(VectorUnit unit, int64_t m, int64_t rowVectors,
                             int64_t panelVectors);

  /// Roughly, for one step along k of the whole product.
  double countCycles(int64_t rowVectors) const;

  VectorUnit unit;
  int64_t m;
  /// In one tile.
  int64_t rows, vectors;
};

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_REGISTERTILE_H
