// Builds one device's part of an op that has been split.

#ifndef HLOC_PASSES_PARTITION_LOCALOPS_H
#define HLOC_PASSES_PARTITION_LOCALOPS_H

#include "passes/partition/Choice.h"
#include "passes/partition/Collectives.h"

namespace hloc::partition {

struct LocalResults {
  Replacement values;
  SmallVector<Sharding, 1> shardings;
};

/// `operands` lie as the choice says, and `captures` has what the op's regions
/// use. Partial results are combined towards `wanted`.
LocalResults buildLocalOp(HloBuilder &b, Operation *op, const Choice &choice,
                          Replacement operands, IRMapping captures,
                          const Sharding &wanted);

} // namespace hloc::partition

#endif // HLOC_PASSES_PARTITION_LOCALOPS_H
