// Runs a host program whose services queue work on a GPU.

#ifndef HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H
#define HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H

#include "runtime/cuda/CudaDevice.h"

namespace hloc::runtime {

/// Finds the program's kernels and plans its library calls.
Result<std::unique_ptr<Executable>>
prepareCudaExecutable(CudaDevice &device, const hloc_abi_program &program,
                      Allocator &allocator);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H
