// Takes the place of this folder in a build without the CUDA headers.

#include "runtime/device/Architectures.h"
#include "runtime/device/Device.h"

namespace hloc::runtime {

Result<std::unique_ptr<Device>> openGpu(int ordinal, const Policy &) {
  return fail(HLOC_ERROR_UNSUPPORTED,
              "cannot use gpu:%d: this runtime was built without CUDA; build "
              "it again with `./dev build --cuda`",
              ordinal);
}

std::vector<int64_t> listGpuArchitectures() { return {}; }

} // namespace hloc::runtime
