// Sizes that the user has left open, taken from the inputs of one run.

#ifndef HLOC_COMPILER_SAMPLESIZES_H
#define HLOC_COMPILER_SAMPLESIZES_H

#include "compiler/options/Options.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// Adds to `options` a size for each dimension of `entry` that they give none.
/// `shapes` are by position, and fit the inputs' types.
void takeSampleSizes(mlir::func::FuncOp entry,
                     const std::map<size_t, std::vector<int64_t>> &shapes,
                     CompileOptions &options);

} // namespace hloc

#endif // HLOC_COMPILER_SAMPLESIZES_H
