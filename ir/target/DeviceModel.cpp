#include "ir/target/DeviceModel.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

static int64_t chooseCpuChunk(ReductionShape shape) {
  auto [reduced, results, columns] = shape;
  if (columns == 1)
    return reduced >= (results < 8 ? 65536 : 1 << 20) ? 16384 : 0;
  // A prefetcher follows only so many rows at once.
  if (reduced * results >= 65536 && columns >= 256)
    return reduced >= 128 ? 32 : 0;
  return reduced >= 4096 ? 256 : 0;
}

static int64_t chooseGpuChunk(ReductionShape shape) {
  auto [reduced, results, columns] = shape;
  if (columns == 1)
    return reduced >= 16384 && results < 256 ? 4096 : 0;
  // A block shares a few columns, so one step fills the card if they are many.
  return reduced >= 2048 && results < 8192
             ? std::max<int64_t>(512, llvm::divideCeilSigned(reduced, 1024))
             : 0;
}

constexpr DeviceModel kCpu = {.hasLanes = true,
                              .hasOwnCache = true,
                              .hasSharedTiles = false,
                              .hasLibraries = false,
                              .minRows = 8,
                              .minOrderedResults = 16,
                              .sortBlock = 8192,
                              .maxCholeskyOrder = 64,
                              .maxSolveOrder = 256,
                              .chooseChunk = chooseCpuChunk};
constexpr DeviceModel kGpu = {.hasLanes = false,
                              .hasOwnCache = false,
                              .hasSharedTiles = true,
                              .hasLibraries = true,
                              .minRows = 128,
                              .minOrderedResults = 4096,
                              .sortBlock = 4096,
                              .maxCholeskyOrder = 16,
                              .maxSolveOrder = 32,
                              .chooseChunk = chooseGpuChunk};

const DeviceModel &getDeviceModel(Operation *op) {
  return isOnGpu(op) ? kGpu : kCpu;
}

} // namespace hloc
