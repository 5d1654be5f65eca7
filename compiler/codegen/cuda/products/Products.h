// The kernels that multiply tiles in shared memory.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_PRODUCTS_H
#define HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_PRODUCTS_H

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "compiler/codegen/program/GpuLaunch.h"

namespace hloc {

void emitTiledMatmul(KernelEmitter &kernel, GpuLaunch &launch);
void emitAttention(KernelEmitter &kernel, GpuLaunch &launch);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_PRODUCTS_PRODUCTS_H
