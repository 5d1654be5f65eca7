// What one warp multiplies of two tiles in shared memory.
//
// The lanes form a grid, and each has the sums where some of the warp's rows
// cross some of its columns. With tensor cores that is the grid of `mma.sync`,
// 8 lanes down and 4 across. Without, it is 4 by 8, and each lane multiplies
// for itself.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_WARPPRODUCT_H
#define HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_WARPPRODUCT_H

#include "compiler/codegen/cuda/products/SharedTile.h"

namespace hloc {

/// The rows, or the columns, that a lane has.
struct LanePositions {
  /// Those of [first, first + size) in such a tile.
  LanePositions(GpuLaunch &launch, const SharedTile::Layout &tile,
                IndexExpr first, int64_t size, bool areColumns);

  /// In the tile.
  IndexExpr operator[](int64_t i) const;

  IndexExpr first;
  /// This lane's place along the grid, and the lanes that way.
  IndexExpr place;
  int64_t lanes;
  /// It has so many positions, in runs of neighbours.
  int64_t count, run;
};

class WarpProduct {
public:
  WarpProduct(GpuLaunch &launch, Type sum, LanePositions rows,
              LanePositions columns);

  /// Sums are scalars, row by row.
  Elements getZeros() const;
  /// Over the whole depth of the tiles.
  Elements addProducts(Elements sums, const SharedTile &lhs,
                       const SharedTile &rhs) const;
  /// With 16-bit tensor cores, the left side may be another product's sums.
  Elements addProducts(Elements sums, const Elements &lhs,
                       const SharedTile &rhs) const;

  /// As a vector: the run of sums in `row` that begins with `column`.
  Element getRun(const Elements &sums, int64_t row, int64_t column) const;
  void setRun(Elements &sums, int64_t row, int64_t column, Element run) const;
  /// Combines what the lanes that share a row have, and gives all the result.
  Lanes combineRow(Lanes value,
                   function_ref<Lanes(Lanes, Lanes)> combine) const;

  LanePositions rows, columns;

private:
  /// 16 positions, 32 bytes deep, as tensor cores take them. The first index is
  /// the half of the depth, and the second that of the positions.
  using Fragment = std::array<std::array<llvm::Value *, 2>, 2>;

  Fragment loadFragment(const SharedTile &tile, IndexExpr first,
                        int64_t step) const;
  Elements multiplyFragments(
      Elements sums, Type lhsElement,
      function_ref<Fragment(int64_t number, int64_t step)> getLeft,
      const SharedTile &rhs) const;
  /// For each position, the elements at the depths of one piece.
  SmallVector<Elements> loadScalars(const SharedTile &tile,
                                    const LanePositions &positions,
                                    IndexExpr step) const;

  LoopNest &nest;
  LlvmBuilder &b;
  Type sum;
  IndexExpr lane;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_WARPPRODUCT_H
