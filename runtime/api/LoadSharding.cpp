// In the shared runtime alone: loads the code for sharded models on first need,
// so that other programs do not carry it.

#include "runtime/api/SessionGroup.h"

#include <dlfcn.h>

namespace hloc::runtime {

Result<OpenGroup *> findGroupOpener() {
  void *library =
      dlopen("$ORIGIN/libhloc_sharding.so.1", RTLD_NOW | RTLD_LOCAL);
  void *opener = library ? dlsym(library, "hloc_group_opener") : nullptr;
  if (!opener)
    return fail(
        HLOC_ERROR_MISSING_LIBRARY,
        "a sharded model needs libhloc_sharding.so.1 beside the runtime: %s",
        dlerror());
  return *static_cast<OpenGroup *const *>(opener);
}

} // namespace hloc::runtime
