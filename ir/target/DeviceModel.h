// Where code that serves both a CPU and a GPU must tell them apart.

#ifndef HLOC_IR_TARGET_DEVICEMODEL_H
#define HLOC_IR_TARGET_DEVICEMODEL_H

#include "ir/hloc/Hloc.h"

namespace hloc {

struct ReductionShape {
  /// The elements for each result, the results, and how many of those are
  /// adjacent in the input.
  int64_t reduced, results, columns;
};

struct DeviceModel {
  /// Whether a thread works on vectors. Otherwise there are threads enough.
  bool hasLanes;
  /// Whether a thread has a cache to itself, worth arranging its work for.
  /// Otherwise it has arithmetic to spare.
  bool hasOwnCache;
  /// Whether blocks of threads multiply tiles that they keep in shared memory.
  bool hasSharedTiles;
  /// Whether it has libraries for products, convolutions and transforms.
  bool hasLibraries;
  /// So many long rows occupy the device, each with its thread or block.
  int64_t minRows;
  /// And so many reductions that keep their order, each with one thread.
  int64_t minOrderedResults;
  /// What one thread, or one block, sorts on its own.
  int64_t sortBlock;
  /// A solver's kernel keeps its matrix, or its strip of the solution, in one
  /// thread's local memory.
  int64_t maxCholeskyOrder, maxSolveOrder;
  /// How many elements the first step of a reduction should take; 0 for no
  /// split. It goes by shapes alone, so no result depends on the threads.
  int64_t (*chooseChunk)(ReductionShape shape);
};

/// Of the device that `op` runs on.
const DeviceModel &getDeviceModel(Operation *op);

} // namespace hloc

#endif // HLOC_IR_TARGET_DEVICEMODEL_H
