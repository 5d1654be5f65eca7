// Turns scheduled programs into code.

#ifndef HLOC_COMPILER_CODEGEN_BACKEND_H
#define HLOC_COMPILER_CODEGEN_BACKEND_H

#include "compiler/codegen/program/Program.h"
#include "compiler/options/Options.h"

namespace hloc {

/// Adds the host programs of one target to `host`, with their CPU kernels.
/// Those for a GPU become the target's images.
LogicalResult emitTarget(MutableArrayRef<Program> programs, llvm::Module &host);

/// For the stages from LLVM IR on.
FailureOr<std::string> emitText(MutableArrayRef<Program> programs, Stage stage);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_BACKEND_H
