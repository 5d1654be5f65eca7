// What costs less to compute again than to store and load.

#ifndef HLOC_PASSES_FUSION_RECOMPUTATION_H
#define HLOC_PASSES_FUSION_RECOMPUTATION_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// Ops that are only index arithmetic.
bool isFree(Operation *op);

/// The values that take a few cheap ops and next to no memory traffic, such as
/// a triangular mask or a loop counter plus one.
DenseSet<Value> findTrivialValues(Operation *root);

/// Whether to compute `op` in `places` places, each element `reuse` times.
bool isWorthRecomputing(Operation *op, size_t places, double reuse,
                        const DenseSet<Value> &trivialValues);

} // namespace hloc

#endif // HLOC_PASSES_FUSION_RECOMPUTATION_H
