// Says who takes part in each of StableHLO's collectives, by device numbers.

#ifndef HLOC_COMPILER_IMPORT_SHARDING_GROUPS_H
#define HLOC_COMPILER_IMPORT_SHARDING_GROUPS_H

#include "compiler/import/sharding/Notation.h"

namespace hloc {

/// Device r * partitions + p runs partition p of replica r.
struct Grid {
  int64_t count() const { return replicas * partitions; }

  int64_t replicas = 1, partitions = 1;
};

/// Whether `op` is a collective, a partition_id or a replica_id.
bool involvesDevices(Operation *op);

/// Gives such a collective its kGroupsAttr, and replaces such an id.
LogicalResult readGroups(Operation *op, Grid grid, const Meshes &meshes);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHARDING_GROUPS_H
