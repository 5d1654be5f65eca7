// Shapes a loop nest by the indices that its body will compute.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_COLLAPSELOOPS_H
#define HLOC_COMPILER_CODEGEN_KERNELS_COLLAPSELOOPS_H

#include "ir/analysis/Indexing.h"

namespace hloc {

/// Merges neighbouring dimensions that nothing tells apart, which gives longer
/// vectors: a shape with as many elements as `shape`, no dimension of size 1,
/// and at least one dimension. `getAccesses` says what one iteration needs.
Shape collapseLoops(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses);

/// The dimension of a collapsed shape along which memory is contiguous, for the
/// first input for which that is not the last.
std::optional<int64_t> findTransposedDim(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses);

/// For each dimension, the positions that need no padding. It may be empty.
SmallVector<Interval> findInterior(
    IndexContext &context, ArrayRef<int64_t> shape,
    function_ref<SmallVector<OperandAccess>(const Index &)> getAccesses);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_COLLAPSELOOPS_H
