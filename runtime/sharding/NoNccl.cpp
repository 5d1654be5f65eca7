// Stands in for Nccl.cpp in a build without the CUDA headers, which opens no
// GPU.

#include "runtime/sharding/GpuCollectives.h"

namespace hloc::runtime {

static std::unexpected<Error> refuse() {
  return fail(HLOC_ERROR_UNSUPPORTED, "this runtime was built without CUDA");
}

Result<std::string> GpuCollectives::identify(Device &) { return refuse(); }

Result<std::unique_ptr<GpuCollectives>> GpuCollectives::open(Device &,
                                                             GpuCollectives *) {
  return refuse();
}

} // namespace hloc::runtime
