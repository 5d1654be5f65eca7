// Expands StableHLO's collectives into hloc's, or into nothing on one device.

#ifndef HLOC_COMPILER_IMPORT_EXPAND_COLLECTIVES_H
#define HLOC_COMPILER_IMPORT_EXPAND_COLLECTIVES_H

#include "passes/common/Rewriting.h"

namespace hloc {

/// Of any such op, or of a partition_id or a replica_id on one device.
FailureOr<Replacement> expandCollective(HloBuilder &b, Operation *op);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_EXPAND_COLLECTIVES_H
