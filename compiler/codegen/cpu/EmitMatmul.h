#ifndef HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H
#define HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H

#include "compiler/codegen/cpu/CpuMapping.h"
#include "compiler/codegen/kernels/KernelEmitter.h"

namespace hloc {

void emitMatmulKernel(KernelEmitter &kernel, CpuMapping &mapping);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H
