#include "tools/gpusim/driver/Occupancy.h"

#include "tools/gpusim/core/ControlBlock.h"
#include "tools/gpusim/ptx/Kernel.h"

#include <cuda_occupancy.h>

namespace hloc::gpusim {

uint32_t countResidentBlocks(uint32_t threads, uint32_t registers,
                             uint32_t sharedBytes) {
  cudaOccDeviceProp device;
  device.computeMajor = 9;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = kMaxResidentThreads;
  device.regsPerBlock = device.regsPerMultiprocessor = 64 << 10;
  device.warpSize = kWarpSize;
  device.sharedMemPerBlock = kMaxStaticSharedBytes;
  device.sharedMemPerBlockOptin = kMaxSharedBytes;
  device.reservedSharedMemPerBlock = 1 << 10;
  device.sharedMemPerMultiprocessor = kMaxSharedBytes + (1 << 10);
  device.numSms = 1;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(registers);
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kMaxSharedBytes;
  function.numBlockBarriers = 1;

  cudaOccDeviceState state;
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                          static_cast<int>(threads),
                                          sharedBytes);
  return result.activeBlocksPerMultiprocessor;
}

} // namespace hloc::gpusim
