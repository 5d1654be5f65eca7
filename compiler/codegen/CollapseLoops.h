// Merges neighbouring dimensions of a loop nest that nothing tells apart, which
// gives longer vectors and fewer loops.

#ifndef HLOC_COMPILER_CODEGEN_COLLAPSELOOPS_H
#define HLOC_COMPILER_CODEGEN_COLLAPSELOOPS_H

#include "ir/Indexing.h"

namespace hloc {

/// A shape with as many elements as `shape`, no dimension of size 1, and at
/// least one dimension. `getAccesses` says what one iteration needs.
Shape collapseLoops(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_COLLAPSELOOPS_H
