#ifndef HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H
#define HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H

#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/cpu/CpuMapping.h"

namespace hloc {

/// Any kind of kernel, or a chain of them.
void emitOnCpu(KernelEmitter &kernel, CpuMapping &mapping);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CPU_EMITCHAIN_H
