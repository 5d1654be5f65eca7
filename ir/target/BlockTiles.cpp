#include "ir/target/BlockTiles.h"
#include "ir/target/Thresholds.h"

namespace hloc {

using llvm::divideCeilSigned;

static_assert(kTileThreads == kBlockSize && kScanRun * 4 == kVectorBytes);

/// The least power of two that reaches `wanted`, but no more than `most`.
static int64_t fitPowerOfTwo(int64_t wanted, int64_t most) {
  return std::min<int64_t>(llvm::PowerOf2Ceil(wanted), most);
}

Shape chooseScanTile(ValueRange inputs) {
  ArrayRef<int64_t> shape = shapeOf(inputs[0]);
  int64_t words = countWords(inputs);
  int64_t runs = divideCeilSigned(shape[1], kScanRun);
  int64_t mostSteps =
      std::clamp<int64_t>(kMaxScanWords / kScanRun / words, 1, kStepsInTrip);
  int64_t mostColumns = std::clamp<int64_t>(
      llvm::bit_floor(uint64_t(kMaxScanLineWords / words)), 1, kWarpSize);
  int64_t columns = fitPowerOfTwo(shape[2], mostColumns);
  int64_t members = fitPowerOfTwo(runs, kWarpSize / columns);
  int64_t warps = fitPowerOfTwo(divideCeilSigned(runs, members * mostSteps),
                                kBlockSize / kWarpSize);
  return {columns, members, warps,
          std::min(mostSteps, divideCeilSigned(runs, members * warps))};
}

int64_t chooseSelectionItems(ValueRange inputs) {
  int64_t items =
      std::min(std::clamp<int64_t>(kMaxRadixWords / countWords(inputs), 1,
                                   kMaxRadixItems),
               divideCeilSigned(shapeOf(inputs[0])[1], kBlockSize));
  for (Value input : inputs)
    items = std::min(items, kMaxRadixStagedBytes / kBlockSize /
                                getElementBytes(elementOf(input)));
  return items;
}

int64_t chooseSortItems(ValueRange inputs) {
  int64_t items = chooseSelectionItems(inputs);
  if (RadixLayout(inputs, items).tiles == 1)
    return items;
  // Large tiles of a short sort would leave most of the card idle.
  return std::min(items,
                  std::max(sizeOf(inputs[0]) / kWantedThreads, kMinRadixItems));
}

} // namespace hloc
