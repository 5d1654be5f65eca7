// What the compiler's passes and its emitters both know of a fusion's shape.

#ifndef HLOC_PASSES_FUSION_GROUPS_H
#define HLOC_PASSES_FUSION_GROUPS_H

#include "ir/hloc/Launches.h"
#include "passes/buffers/Aliasing.h"

namespace hloc {

/// The most elements that a row kernel reads or writes in one pass over a row.
int64_t getLongestRow(FusionOp fusion);

/// With `roots` and `input` of one fusion each cut into `count` equal slices,
/// whether a slice of a root needs only that slice of the input.
bool staysInSlice(ValueRange roots, BlockArgument input, int64_t count);
/// The same for an operand of a loop kernel or a solver, and all its results.
bool staysInMember(OpOperand &read, int64_t count);

} // namespace hloc

#endif // HLOC_PASSES_FUSION_GROUPS_H
