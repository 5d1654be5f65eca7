#ifndef HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H
#define HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H

#include "compiler/codegen/cpu/CpuMapping.h"
#include "compiler/codegen/kernels/KernelEmitter.h"

namespace hloc {

/// Any kind of kernel, or a chain of them.
void emitOnCpu(KernelEmitter &kernel, CpuMapping &mapping);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H
