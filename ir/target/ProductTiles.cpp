#include "ir/target/ProductTiles.h"
#include "ir/target/Thresholds.h"

namespace hloc {

using llvm::divideCeilSigned;

Multiplier::Multiplier(Type operand, bool usesTensorCores)
    : usesTensorCores(usesTensorCores), operandBytes(getElementBytes(operand)),
      sumBytes(usesTensorCores ? 4 : operandBytes),
      rowUnit(usesTensorCores ? 16 : 4), columnUnit(usesTensorCores ? 16 : 8),
      depthUnit((usesTensorCores ? 2 : 1) * kVectorBytes / operandBytes),
      // Tensor cores need fewer registers for the operands.
      maxSums(kWarpSize * kGpuRegisterBytes / (usesTensorCores ? 2 : 4) /
              sumBytes),
      productsPerCycle(
          (usesTensorCores ? kTensorCoreBytesPerCycle : kGpuFmaBytesPerCycle) /
          double(operandBytes) / (isComplex(operand) ? 2 : 1)) {}

int64_t MatmulTile::getSlabDepth(const Multiplier &multiplier, int64_t k) {
  return std::clamp<int64_t>(llvm::PowerOf2Ceil(k), multiplier.depthUnit,
                             kGpuLineBytes / multiplier.operandBytes);
}

/// To add up what the splits gave, in a kernel of its own.
static double countJoiningCycles(int64_t splits, int64_t bytes) {
  return splits == 1 ? 0
                     : kLaunchCycles + double(splits * bytes) /
                                           kMultiprocessors / kGpuBytesPerCycle;
}

static int64_t countTiles(MatmulSizes sizes, MatmulTile tile) {
  return sizes.batch * divideCeilSigned(sizes.m, tile.rows) *
         divideCeilSigned(sizes.n, tile.columns);
}

static double countCycles(const Multiplier &multiplier, MatmulSizes sizes,
                          MatmulTile tile) {
  auto [batch, m, n, k] = sizes;
  int64_t depth = MatmulTile::getSlabDepth(multiplier, k);
  int64_t sums = tile.rows * tile.columns;
  auto slabs = double(divideCeilSigned(k, depth * tile.splits));
  auto turns = double(divideCeilSigned(countTiles(sizes, tile) * tile.splits,
                                       kMultiprocessors));
  double multiplying = double(sums * depth) / multiplier.productsPerCycle;
  double loading =
      double((tile.rows + tile.columns) * depth * multiplier.operandBytes) /
      kGpuBytesPerCycle;
  // They overlap, but never perfectly.
  double slab =
      std::max(multiplying, loading) + std::min(multiplying, loading) / 4;
  return slabs * std::max(turns * slab, kGpuLoadCycles / (kMinStages - 1)) +
         turns * double(sums * multiplier.sumBytes) / kGpuBytesPerCycle +
         countJoiningCycles(tile.splits, batch * m * n * multiplier.sumBytes);
}

MatmulTile MatmulTile::choose(const Multiplier &multiplier, MatmulSizes sizes) {
  int64_t slabs = divideCeilSigned(sizes.k, getSlabDepth(multiplier, sizes.k));
  MatmulTile best = {.cycles = HUGE_VAL};
  for (int64_t rows = multiplier.rowUnit; rows <= kMaxTileSide; rows *= 2)
    for (int64_t columns = multiplier.columnUnit;
         columns <= kMaxTileSide &&
         rows * columns <= multiplier.maxSums * kBlockSize / kWarpSize;
         columns *= 2)
      for (int64_t wanted = 1; wanted <= std::min(slabs, 4 * kMultiprocessors);
           wanted += divideCeilSigned(wanted, 4)) {
        // No split is left without a slab.
        MatmulTile tile = {
            rows, columns,
            divideCeilSigned(slabs, divideCeilSigned(slabs, wanted))};
        // Partial sums take memory, so only an idle card is worth them.
        if (wanted > 1 && countTiles(sizes, tile) >= kMultiprocessors)
          break;
        tile.cycles = countCycles(multiplier, sizes, tile);
        if (tile.cycles < best.cycles)
          best = tile;
      }
  return best;
}

AttentionSizes AttentionSizes::of(AttentionOp op) {
  ArrayRef<int64_t> q = shapeOf(op.getQueries()), v = shapeOf(op.getValues());
  return {q[0] * q[1], q[2] * q[3], v[2], q[4], v[3]};
}

std::optional<AttentionTile> AttentionTile::choose(const Multiplier &multiplier,
                                                   AttentionSizes sizes) {
  int64_t depth = llvm::alignTo(sizes.depth, multiplier.depthUnit);
  int64_t features = llvm::alignTo(sizes.features, multiplier.columnUnit);
  auto countWarps = [&](int64_t rows) {
    return sizes.heads * divideCeilSigned(sizes.rows, rows);
  };
  // More rows share each key that a warp reads, but need more registers. Half
  // of those are for the scores.
  constexpr int64_t kWantedWarps = kMultiprocessors * kWarpSchedulers;
  int64_t rows = multiplier.usesTensorCores ? 32 : 16;
  while (rows > multiplier.rowUnit &&
         (rows * features > multiplier.maxSums / 2 || rows / 2 >= sizes.rows ||
          countWarps(rows) < kWantedWarps))
    rows /= 2;
  if (rows * features > multiplier.maxSums)
    return std::nullopt;

  AttentionTile tile = {
      std::min<int64_t>(llvm::PowerOf2Ceil(divideCeilSigned(sizes.rows, rows)),
                        kWarpSchedulers),
      rows,
      std::clamp<int64_t>(llvm::PowerOf2Ceil(sizes.keys), kMinKeysInStep,
                          kMaxKeysInStep)};
  auto countKeyBytes = [&] {
    return tile.keys * (depth + features) * multiplier.operandBytes;
  };
  auto fitsShared = [&] {
    int64_t row = depth + (keepsWeightsInRegisters(multiplier) ? 0 : tile.keys);
    return countKeyBytes() +
               tile.warps * rows * row * multiplier.operandBytes <=
           kMaxSharedBytes;
  };
  while (tile.keys > kMinKeysInStep &&
         (!fitsShared() || rows * (tile.keys + features) > multiplier.maxSums ||
          rows * tile.keys > multiplier.maxSums / 4 ||
          countKeyBytes() > tile.warps * kWarpSize * kMaxFetchedBytes))
    tile.keys /= 2;
  if (!fitsShared())
    return std::nullopt;

  // Few rows leave the card idle unless they share out their keys. What the
  // splits write must stay small beside what they read.
  int64_t steps = divideCeilSigned(sizes.keys, tile.keys);
  int64_t written = sizes.rows * features * multiplier.sumBytes;
  int64_t most = std::min(2 * kWantedWarps / countWarps(rows),
                          steps * countKeyBytes() / (4 * written));
  int64_t each = divideCeilSigned(steps, std::max<int64_t>(most, 1));
  tile.splits = divideCeilSigned(steps, each);
  double step = 2 * kGpuLoadCycles + double(kWarpSchedulers * rows * tile.keys *
                                            (depth + features)) /
                                         multiplier.productsPerCycle;
  if (double(steps - each) * step <=
      countJoiningCycles(tile.splits, sizes.heads * written))
    tile.splits = 1;
  return tile;
}

} // namespace hloc
