// The GPU that cuDNN plans for: an H100 SXM, whatever --sm says of its version.
// The limits are those of compute capability 9.0 in the CUDA programming guide,
// and the rest is from NVIDIA's description of the Hopper architecture.

#include "tools/gpusim/libraries/Cudnn.h"

namespace hloc::gpusim {

std::string writeDeviceProfile() {
  constexpr int64_t kKi = 1024;
  const std::pair<const char *, int64_t> numbers[] = {
      {"cudaDeviceId", 0},
      {"deviceVer", getSettings().sm * 10},
      {"driverVer", CUDA_VERSION},
      {"isTccDriver", 0},
      {"l2CacheSize", 50 * kKi * kKi},
      {"maxCtasPerSM", 32},
      {"maxRegistersPerSM", 64 * kKi},
      {"maxSharedMemoryPerBlock", 48 * kKi},
      {"maxSharedMemoryPerBlockOptin", 227 * kKi},
      {"maxThreadsPerBlock", kKi},
      {"maxThreadsPerSM", 2 * kKi},
      // 3.35 TB/s over 5120 lines, twice a cycle.
      {"memClockRateKHz", 3'350'000'000 / (5120 / 8) / 2},
      {"memoryBusWidth", 5120},
      {"multiProcessorCount", 132},
      {"oversizedSharedMemoryPerBlock", 0},
      {"pciDeviceId", 0},
      {"regsPerBlock", 64 * kKi},
      {"reservedSharedMemoryPerBlock", kKi},
      // 67 TFLOPS from 128 FMA units in each multiprocessor.
      {"smClockRateKHz", 67'000'000'000 / (132 * 128 * 2)},
      {"supportCoopLaunch", 1},
      {"totalGlobalMem", 80 * kKi * kKi * kKi},
      {"warpSize", 32}};
  std::string json = R"({"deviceName": "hloc-gpusim", )"
                     R"("maxBlockSize": [1024, 1024, 64], )"
                     R"("maxGridSize": [2147483647, 65535, 65535])";
  for (auto [name, number] : numbers)
    json += concat(", \"", name, "\": ", number);
  return json + "}";
}

} // namespace hloc::gpusim
