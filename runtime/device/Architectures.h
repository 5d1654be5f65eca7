// Which GPUs this machine has, for a tool that compiles what it is about to
// run.

#ifndef HLOC_RUNTIME_DEVICE_ARCHITECTURES_H
#define HLOC_RUNTIME_DEVICE_ARCHITECTURES_H

#include <cstdint>
#include <vector>

namespace hloc::runtime {

/// For each GPU that the driver sees, 90 for sm_90. It opens none of them.
/// Empty without a driver.
std::vector<int64_t> listGpuArchitectures();

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_ARCHITECTURES_H
