// Chooses a session's physical device and the target that runs on it.

#ifndef HLOC_RUNTIME_BINDING_H
#define HLOC_RUNTIME_BINDING_H

#include "runtime/Device.h"
#include "runtime/Model.h"

namespace hloc::runtime {

struct Binding {
  std::unique_ptr<Device> device;
  const hloc_abi_target *target;
};

Result<Binding> bindDevice(const Model &model,
                           const hloc_session_options &options);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_BINDING_H
