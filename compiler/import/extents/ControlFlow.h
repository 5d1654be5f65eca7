// Extents through loops and branches. A value has the same in every trip, and
// from every branch.

#ifndef HLOC_COMPILER_IMPORT_EXTENTS_CONTROLFLOW_H
#define HLOC_COMPILER_IMPORT_EXTENTS_CONTROLFLOW_H

#include "compiler/import/extents/Extents.h"

namespace hloc {

/// Before the ops of its regions are adopted, and after.
void enterLoop(Extents &extents, WhileOp loop);
LogicalResult leaveLoop(Extents &extents, WhileOp loop);

/// Of a case or an if, after the ops of its regions.
LogicalResult joinBranches(Extents &extents, Operation *op);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_EXTENTS_CONTROLFLOW_H
