// Where sizes vary, probes are inserted before shapes are refined. These bring
// such a function close to what refining would have made of it.

#ifndef HLOC_PASSES_PROBES_OPENSIZES_H
#define HLOC_PASSES_PROBES_OPENSIZES_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// Whether `op` holds sizes that vary, and has yet to be refined. Its inputs
/// must be bound.
bool hasOpenSizes(Operation *op);

/// Puts in place of each case the branch that constants choose, as they do in a
/// multi-platform export.
void takeKnownBranches(func::FuncOp function);

/// The ops on sizes and small constants, which would have become constants.
DenseSet<Operation *> findSizeArithmetic(func::FuncOp function);

/// What a loop only carries along is the tensor that it started from.
Value skipInvariants(Value value);

} // namespace hloc

#endif // HLOC_PASSES_PROBES_OPENSIZES_H
