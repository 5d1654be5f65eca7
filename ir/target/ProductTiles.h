// How a GPU cuts a product, or attention, among its blocks and warps.

#ifndef HLOC_IR_TARGET_PRODUCTTILES_H
#define HLOC_IR_TARGET_PRODUCTTILES_H

#include "ir/hloc/ProductOps.h"

namespace hloc {

/// What multiplies: the tensor cores, or each thread for itself.
struct Multiplier {
  Multiplier(Type operand, bool usesTensorCores);

  bool usesTensorCores;
  int64_t operandBytes, sumBytes;
  /// A warp does a multiple of so many rows and columns, so deep at a time.
  int64_t rowUnit, columnUnit, depthUnit;
  /// The most sums that a warp keeps in registers, beside its operands.
  int64_t maxSums;
  /// On one multiprocessor.
  double productsPerCycle;
};

struct MatmulSizes {
  int64_t batch, m, n, k;
};

struct MatmulTile {
  /// The one with the least estimate.
  static MatmulTile choose(const Multiplier &multiplier, MatmulSizes sizes);

  /// The depth that goes through shared memory at once.
  static int64_t getSlabDepth(const Multiplier &multiplier, int64_t k);

  int64_t rows, columns, splits;
  /// An estimate for the whole product, from published rates.
  double cycles;
};

struct AttentionSizes {
  static AttentionSizes of(AttentionOp op);

  /// The rows of a head are all the queries that share its keys.
  int64_t heads, rows, keys, depth, features;
};

struct AttentionTile {
  /// Nothing if one head's features outgrow a block.
  static std::optional<AttentionTile> choose(const Multiplier &multiplier,
                                             AttentionSizes sizes);

  int64_t warps, warpRows, keys, splits;
};

/// Whether the weights of attention go from one product to the next in
/// registers.
inline bool keepsWeightsInRegisters(const Multiplier &multiplier) {
  return multiplier.usesTensorCores && multiplier.operandBytes == 2;
}

} // namespace hloc

#endif // HLOC_IR_TARGET_PRODUCTTILES_H
