#ifndef HLOC_COMPILER_IMPORT_FRONTEND_FLATTENSIGNATURE_H
#define HLOC_COMPILER_IMPORT_FRONTEND_FLATTENSIGNATURE_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// Makes each tensor in a tuple an input or an output of its own, and drops
/// tokens, which order nothing across calls.
void flattenSignature(func::FuncOp entry);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_FRONTEND_FLATTENSIGNATURE_H
