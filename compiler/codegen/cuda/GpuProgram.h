#ifndef HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H
#define HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H

#include "compiler/codegen/program/Program.h"

namespace hloc {

/// Fills a module for the GPU, and the launch shapes of one target's programs.
/// What it needs of libdevice is left for linkLibdevice.
LogicalResult emitGpuKernels(MutableArrayRef<Program> programs,
                             llvm::Module &module);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_GPUPROGRAM_H
