// Turns scheduled programs into code.

#ifndef HLOC_COMPILER_CODEGEN_BACKEND_H
#define HLOC_COMPILER_CODEGEN_BACKEND_H

#include "compiler/Compiler.h"
#include "compiler/codegen/Program.h"

namespace hloc {

/// Adds the host program to `host`, with its kernels if they are for a CPU.
/// Those for a GPU become the program's images.
LogicalResult emitProgram(Program &program, llvm::Module &host);

/// For the stages from LLVM IR on.
FailureOr<std::string> emitText(MutableArrayRef<Program> programs, Stage stage);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_BACKEND_H
