// Lets a kernel have more buffers than a launch has parameters.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_ADDRESSTABLE_H
#define HLOC_COMPILER_CODEGEN_CUDA_ADDRESSTABLE_H

#include "llvm/IR/Function.h"

namespace hloc {

/// Replaces `kernel` with one that reads its pointers from a table, and adds
/// the kernels that fill it, as hloc_abi_launch describes them.
void passAddressesInTable(llvm::Function *kernel);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_ADDRESSTABLE_H
