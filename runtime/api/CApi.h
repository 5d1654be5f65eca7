// What the files of the C API share.

#ifndef HLOC_RUNTIME_API_CAPI_H
#define HLOC_RUNTIME_API_CAPI_H

#include "runtime/api/SessionGroup.h"

#include <algorithm>
#include <cstring>

struct hloc_model {
  std::shared_ptr<const hloc::runtime::Model> model;
};

struct hloc_session {
  /// Of a sharded model. `session` is then that of its first device.
  std::unique_ptr<hloc::runtime::SessionGroup> group;
  std::shared_ptr<hloc::runtime::Session> session;
};

namespace hloc::runtime {

/// Calls `work`, and hands its Status to C.
template <typename Work>
hloc_status *toStatus(Work work) {
  Status status = catchHeapFull(work);
  return status ? nullptr : status.error().release();
}

inline Status require(const void *argument, const char *name) {
  if (!argument)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "argument '%s' is null", name);
  return {};
}

/// Stores the handle that `make` returns, or null if it fails.
template <typename Handle, typename Make>
hloc_status *createHandle(Handle **out, Make make) {
  if (!out)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the place for the new handle is null")
        .error()
        .release();
  Result<Handle *> handle = catchHeapFull(make);
  *out = handle.value_or(nullptr);
  return handle ? nullptr : handle.error().release();
}

/// Reads a struct from an older or a newer header. Fields that the caller
/// lacks are 0; fields that we lack must be.
template <typename Options>
Result<Options> readOptions(const Options *given, const char *name) {
  Options options = {};
  if (!given)
    return options;
  size_t size = given->struct_size;
  if (size == 0 || size % 8 != 0)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "set struct_size to sizeof(%s)",
                name);
  if (!copyRecord(&options, sizeof(Options), given, size))
    return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                "%s sets a field that runtime " HLOC_VERSION_STRING
                " (API version %d) does not know; upgrade the runtime",
                name, HLOC_API_VERSION);
  if constexpr (requires { options.reserved; })
    if (options.reserved != 0)
      return fail(HLOC_ERROR_INVALID_ARGUMENT, "%s.reserved must be 0", name);
  return options;
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_API_CAPI_H
