// Chooses a session's physical devices and the target that runs on them.

#ifndef HLOC_RUNTIME_EXECUTION_BINDING_H
#define HLOC_RUNTIME_EXECUTION_BINDING_H

#include "runtime/device/Device.h"
#include "runtime/model/Model.h"

namespace hloc::runtime {

struct Binding {
  /// The first is that of the target's first logical device.
  std::vector<std::unique_ptr<Device>> devices;
  /// For each logical device, an index into `devices`.
  std::vector<size_t> indices;
  const hloc_abi_target *target;
};

Result<Binding> bindDevices(const Model &model,
                            const hloc_session_options &options);

std::unexpected<Error> failGpuAfterFork();

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_BINDING_H
