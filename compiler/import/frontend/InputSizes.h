// Joins what a file and the user say of the sizes of inputs.

#ifndef HLOC_COMPILER_IMPORT_FRONTEND_INPUTSIZES_H
#define HLOC_COMPILER_IMPORT_FRONTEND_INPUTSIZES_H

#include "compiler/import/extents/Extents.h"
#include "compiler/options/Options.h"

namespace hloc {

/// Gives an input its shape where that is fixed. Any other gets `hloc.dims`,
/// whose every name is in the function's `hloc.ranges`.
LogicalResult bindSizes(func::FuncOp entry, ArrayRef<GraphTensor> inputs,
                        const CompileOptions &options);

/// Makes those inputs vary so.
LogicalResult declareInputs(Extents &extents, func::FuncOp entry);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_FRONTEND_INPUTSIZES_H
