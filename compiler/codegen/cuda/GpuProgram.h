#ifndef HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H
#define HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H

#include "compiler/codegen/Program.h"

namespace hloc {

/// Fills a module for the GPU, and the program's launch shapes.
LogicalResult emitGpuKernels(Program &program, llvm::Module &module);

/// Adds the host program, which queues launches and library calls by number.
void emitGpuHostProgram(Program &program, llvm::Module &module);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H
