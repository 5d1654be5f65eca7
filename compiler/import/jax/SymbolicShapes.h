// The names and constraints of a shape-polymorphic export's dimensions.

#ifndef HLOC_COMPILER_IMPORT_JAX_SYMBOLICSHAPES_H
#define HLOC_COMPILER_IMPORT_JAX_SYMBOLICSHAPES_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// Sets `hloc.dims` and `hloc.ranges`. Every form of an export has them in the
/// messages of its shape assertions, and text and bytecode nowhere else.
void readSymbolicShapes(func::FuncOp entry);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_JAX_SYMBOLICSHAPES_H
