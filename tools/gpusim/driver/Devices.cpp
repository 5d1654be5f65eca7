// Initialisation, and what the simulated GPUs say about themselves.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/ptx/Kernel.h"

#include <algorithm>
#include <cstdlib>

using namespace hloc::gpusim;

namespace {

/// An H100's, from the CUDA programming guide.
constexpr std::pair<CUdevice_attribute, int> kAttributes[] = {
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kMaxStaticSharedBytes},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kMaxSharedBytes},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kWarpSize},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, kMaxResidentThreads},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
};

/// CUDA_VISIBLE_DEVICES ends at its first entry that names no further GPU.
std::vector<int> listVisibleDevices() {
  int count = static_cast<int>(getSettings().gpus);
  std::vector<int> devices;
  const char *variable = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!variable) {
    for (int device = 0; device < count; ++device)
      devices.push_back(device);
    return devices;
  }
  for (std::string_view rest = variable; !rest.empty();) {
    std::string_view entry = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    int device = -1;
    std::from_chars(entry.begin(), entry.end(), device);
    if (device < 0 || device >= count || std::ranges::count(devices, device))
      break;
    devices.push_back(device);
  }
  return devices;
}

} // namespace

std::vector<int> &hloc::gpusim::getVisibleDevices() {
  static std::vector<int> &devices = *new std::vector<int>;
  return devices;
}

CUresult cuInit(unsigned flags) {
  ApiCall call(__func__);
  if (hasFaulted() || !requireValue(flags == 0, "the flags must be 0"))
    return getFault();
  if (getVisibleDevices().empty())
    getVisibleDevices() = listVisibleDevices();
  return getVisibleDevices().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  ApiCall call(__func__);
  if (!hasFaulted())
    giveResult(version, getSettings().cuda == 12 ? 12000 : CUDA_VERSION);
  return getFault();
}

CUresult cuDeviceGetCount(int *count) {
  return inDriver(__func__,
                  [&] { giveResult(count, getVisibleDevices().size()); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return onDevice(__func__, ordinal, [&] { giveResult(device, ordinal); });
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
  return onDevice(__func__, device, [&] {
    giveText(name, capacity,
             concat("hloc-gpusim simulated sm_", getSettings().sm));
  });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return onDevice(__func__, device,
                  [&] { giveResult(bytes, getSettings().memoryBytes); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  return onDevice(__func__, device, [&] {
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
      return giveResult(value, getSettings().sm / 10);
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
      return giveResult(value, getSettings().sm % 10);
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
      return giveResult(value, getVisibleDevices()[device]);
    for (auto [known, knownValue] : kAttributes)
      if (known == attribute)
        return giveResult(value, knownValue);
    // Optional features are absent.
    if (requireValue(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX,
                     attribute, " is no device attribute"))
      giveResult(value, 0);
  });
}

CUresult cuDeviceCanAccessPeer(int *canAccess, CUdevice device, CUdevice peer) {
  return onDevice(__func__, isValidDevice(peer) ? device : peer,
                  [&] { giveResult(canAccess, device != peer); });
}
