// Kernel launches, checked against the limits of the GPU and of the kernel.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/driver/Module.h"
#include "tools/gpusim/driver/Occupancy.h"
#include "tools/gpusim/driver/Operations.h"
#include "tools/gpusim/ptx/Launch.h"

#include <bit>
#include <cstring>

using namespace hloc::gpusim;

namespace {

constexpr Dim3 kMaxGrid = {INT32_MAX, 65535, 65535};
constexpr Dim3 kMaxBlock = {1024, 1024, 64};

uint64_t getMaxThreads(const Kernel &kernel) {
  uint64_t threads = kernel.syntax->maxThreads.empty() ? kMaxBlock[0] : 1;
  for (uint64_t extent : kernel.syntax->maxThreads)
    threads *= extent;
  return std::min<uint64_t>(threads, kMaxBlock[0]);
}

uint64_t getMaxDynamicShared(const Function &function) {
  return function.maxDynamicSharedBytes.value_or(
      kMaxStaticSharedBytes - function.kernel.staticSharedBytes);
}

void checkLimits(const Function &function, const LaunchConfig &config) {
  const std::vector<uint64_t> &required =
      function.kernel.syntax->requiredThreads;
  for (size_t axis = 0; axis < 3; ++axis) {
    std::string_view name = std::string_view("xyz").substr(axis, 1);
    requireValue(config.grid[axis] >= 1 && config.grid[axis] <= kMaxGrid[axis],
                 "the grid's ", name, " is ", config.grid[axis],
                 ", outside 1 to ", kMaxGrid[axis]);
    requireValue(config.block[axis] >= 1 &&
                     config.block[axis] <= kMaxBlock[axis],
                 "the block's ", name, " is ", config.block[axis],
                 ", outside 1 to ", kMaxBlock[axis]);
    requireValue(
        required.empty() ||
            config.block[axis] == (axis < required.size() ? required[axis] : 1),
        "the block's ", name, " is not what the kernel's .reqntid states");
  }
  uint64_t threads =
      uint64_t{config.block[0]} * config.block[1] * config.block[2];
  requireValue(threads <= getMaxThreads(function.kernel), "the block has ",
               threads, " threads; the limit is ",
               getMaxThreads(function.kernel));
  requireValue(config.dynamicSharedBytes <= getMaxDynamicShared(function),
               config.dynamicSharedBytes,
               " bytes of dynamic shared memory exceed ",
               getMaxDynamicShared(function),
               "; raise the limit with cuFuncSetAttribute");
}

void unpackParameters(void **extra, std::vector<uint8_t> &bytes) {
  const void *buffer = nullptr;
  size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = extra[1];
    else if (!requireValue(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1],
                           "`extra` is malformed"))
      return;
    else
      size = *static_cast<size_t *>(extra[1]);
  }
  if (requireValue(size == bytes.size() && (buffer || size == 0),
                   "the parameter buffer has ", size,
                   " bytes, but the kernel takes ", bytes.size()) &&
      buffer)
    std::memcpy(bytes.data(), buffer, size);
}

std::vector<uint8_t> gatherParameters(const Kernel &kernel, void **pointers,
                                      void **extra) {
  std::vector<uint8_t> bytes(kernel.parameterBytes);
  if (extra) {
    if (requireValue(!pointers,
                     "parameters are given both as pointers and as a buffer"))
      unpackParameters(extra, bytes);
    return bytes;
  }
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (!requireValue(
            pointers && pointers[i] &&
                !isDeviceAddress(std::bit_cast<uint64_t>(pointers[i])),
            "parameter ", i, " must be given as a host pointer to its value"))
      break;
    std::memcpy(bytes.data() + kernel.parameters[i].offset, pointers[i],
                kernel.parameters[i].size);
  }
  return bytes;
}

CounterKey getKey(const Function &function, const LaunchConfig &config) {
  CounterKey key{.grid = config.grid, .block = config.block};
  key.device = getVisibleDevices()[function.context->ordinal];
  key.sharedBytes =
      function.kernel.staticSharedBytes + config.dynamicSharedBytes;
  key.registers = function.registers;
  if (key.registers && getSettings().countsTraffic)
    key.residentBlocks =
        countResidentBlocks(config.block[0] * config.block[1] * config.block[2],
                            key.registers, key.sharedBytes);
  return key;
}

} // namespace

void hloc::gpusim::launchKernel(Stream &stream,
                                const CUDA_KERNEL_NODE_PARAMS_v3 &kernel) {
  auto *function = lookUpIn<Function>(*stream.context, kernel.func);
  if (!function)
    return;
  std::string name = concat("kernel ", function->kernel.syntax->name);
  Activity activity(name);
  LaunchConfig config{
      {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
      {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
      kernel.sharedMemBytes,
      gatherParameters(function->kernel, kernel.kernelParams, kernel.extra)};
  checkLimits(*function, config);
  enqueue(stream, [function, config = std::move(config)] {
    if (!require(function->alive, CUDA_ERROR_LAUNCH_FAILED,
                 "its module was unloaded before the launch was waited for"))
      return;
    countLaunch(function->kernel.syntax->name, getKey(*function, config),
                runKernel(*function->context, function->kernel, config));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes,
                        CUstream streamHandle, void **parameters,
                        void **extra) {
  return onStream(__func__, streamHandle, [&](Stream &stream) {
    launchKernel(stream, {function, gridX, gridY, gridZ, blockX, blockY, blockZ,
                          sharedBytes, parameters, extra});
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute,
                            int value) {
  return onObject<Function>(__func__, handle, [&](Function &function) {
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
      return;
    uint64_t limit = kMaxSharedBytes - function.kernel.staticSharedBytes;
    if (requireValue(attribute ==
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     "function attribute ", attribute,
                     " cannot be set in the simulator") &&
        requireValue(static_cast<uint64_t>(value) <= limit, value,
                     " bytes of dynamic shared memory exceed the GPU's ",
                     limit))
      function.maxDynamicSharedBytes = value;
  });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute,
                            CUfunction handle) {
  return onObject<Function>(__func__, handle, [&](Function &function) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return giveResult(value, getMaxThreads(function.kernel));
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return giveResult(value, function.kernel.staticSharedBytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return giveResult(value, function.kernel.localBytes);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return giveResult(value, getMaxDynamicShared(function));
    default:
      reportFault(
          CUDA_ERROR_NOT_SUPPORTED,
          concat("function attribute ", attribute, " is not simulated"));
    }
  });
}
