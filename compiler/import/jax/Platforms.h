// A JAX export for several platforms takes the index of one as its first
// argument, and branches on it wherever their code differs.

#ifndef HLOC_COMPILER_IMPORT_JAX_PLATFORMS_H
#define HLOC_COMPILER_IMPORT_JAX_PLATFORMS_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace hloc {

/// Records the platforms in order, where the file names them.
void setPlatformNames(ModuleOp module, ArrayRef<StringRef> names);

/// Turns the index, if `entry` takes one, from an input into a constant.
LogicalResult hidePlatformIndex(func::FuncOp entry);

/// Each value of the index, with that of `preferred` first if it is known.
/// Just zero for any other module.
Shape listPlatforms(func::FuncOp entry, StringRef preferred);

void selectPlatform(func::FuncOp entry, int64_t index);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_JAX_PLATFORMS_H
