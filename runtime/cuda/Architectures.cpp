// Apart from the rest, so that a static link takes it only if it is called.

#include "runtime/device/Architectures.h"
#include "runtime/cuda/Libraries.h"

namespace hloc::runtime {

std::vector<int64_t> listGpuArchitectures() {
  Result<DriverApi> driver = DriverApi::load();
  int count = 0;
  if (!driver || driver->cuInit(0) != CUDA_SUCCESS ||
      driver->cuDeviceGetCount(&count) != CUDA_SUCCESS)
    return {};
  std::vector<int64_t> architectures;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    int major = 0, minor = 0;
    driver->cuDeviceGet(&device, ordinal);
    driver->cuDeviceGetAttribute(
        &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver->cuDeviceGetAttribute(
        &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    architectures.push_back(10 * major + minor);
  }
  return architectures;
}

} // namespace hloc::runtime
