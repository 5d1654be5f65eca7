// Reads a session's `device_map`.

#ifndef HLOC_RUNTIME_EXECUTION_DEVICEMAP_H
#define HLOC_RUNTIME_EXECUTION_DEVICEMAP_H

#include "runtime/base/Error.h"

#include <span>
#include <vector>

namespace hloc::runtime {

constexpr int kHost = -1;

/// The physical GPU for each logical device, or kHost. One that the map, which
/// may be null, leaves out goes to the GPU of the same number.
Result<std::vector<int>> mapGpus(std::span<const char *const> devices,
                                 const char *map);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_DEVICEMAP_H
