// Runs a host program whose services queue work on a GPU.

#ifndef HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H
#define HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H

#include "runtime/cuda/CudaDevice.h"

namespace hloc::runtime {

/// Finds the program's kernels and plans its library calls.
std::unique_ptr<Executable>
createCudaExecutable(CudaDevice &device, const hloc_abi_program &program);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_CUDAEXECUTABLE_H
