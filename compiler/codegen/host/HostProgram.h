#ifndef HLOC_COMPILER_CODEGEN_HOST_HOSTPROGRAM_H
#define HLOC_COMPILER_CODEGEN_HOST_HOSTPROGRAM_H

#include "compiler/codegen/program/Program.h"

namespace hloc {

/// Adds the program's host function, and the CPU kernels that it calls.
void emitHostProgram(Program &program, llvm::Module &module);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_HOST_HOSTPROGRAM_H
