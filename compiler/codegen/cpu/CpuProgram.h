#ifndef HLOC_COMPILER_CODEGEN_CPU_CPUPROGRAM_H
#define HLOC_COMPILER_CODEGEN_CPU_CPUPROGRAM_H

#include "compiler/codegen/Program.h"

namespace hloc {

/// Adds the kernels and the host program that calls them.
void emitCpuProgram(Program &program, llvm::Module &module);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CPU_CPUPROGRAM_H
