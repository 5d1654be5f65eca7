#ifndef HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H
#define HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H

#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/cpu/CpuMapping.h"

namespace hloc {

void emitMatmulKernel(KernelEmitter &kernel, CpuMapping &mapping);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CPU_EMITMATMUL_H
