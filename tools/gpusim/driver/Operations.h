// What a stream and a node of a graph can both do.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_OPERATIONS_H
#define HLOC_TOOLS_GPUSIM_DRIVER_OPERATIONS_H

#include "tools/gpusim/core/Stream.h"

namespace hloc::gpusim {

void launchKernel(Stream &stream, const CUDA_KERNEL_NODE_PARAMS_v3 &kernel);
void copyOnDevice(Stream &stream, CUdeviceptr destination, CUdeviceptr source,
                  size_t bytes);

} // namespace hloc::gpusim

#endif
