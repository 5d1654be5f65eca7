// What the files of the C API share.

#ifndef HLOC_RUNTIME_CAPI_H
#define HLOC_RUNTIME_CAPI_H

#include "runtime/Session.h"

struct hloc_status {
  hloc::runtime::Error error;
};

struct hloc_model {
  std::shared_ptr<const hloc::runtime::Model> model;
};

struct hloc_session {
  std::shared_ptr<hloc::runtime::Session> session;
};

namespace hloc::runtime {

inline hloc_status *toStatus(Status status) {
  return status ? nullptr : new hloc_status{std::move(status.error())};
}

inline Status require(const void *argument, const char *name) {
  if (!argument)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "argument '%s' is null", name);
  return {};
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CAPI_H
