#include "runtime/base/Error.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

static hloc_status heapFull = {HLOC_ERROR_OUT_OF_MEMORY,
                               "the process is out of memory"};

void hloc_status_destroy(hloc_status *status) {
  // Not by its address: the library for sharded models has its own.
  if (status && status->message == reinterpret_cast<char *>(status + 1))
    std::free(status);
}

namespace hloc::runtime {

void Error::destroy(hloc_status *status) noexcept {
  hloc_status_destroy(status);
}

static size_t measure(const char *pattern, va_list arguments) {
  return std::max(std::vsnprintf(nullptr, 0, pattern, arguments), 0);
}

std::string format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  size_t length = measure(pattern, arguments);
  va_end(arguments);
  std::string text(length, 0);
  va_start(arguments, pattern);
  std::vsnprintf(text.data(), length + 1, pattern, arguments);
  va_end(arguments);
  return text;
}

std::unexpected<Error> fail(hloc_status_code code, const char *pattern,
                            ...) noexcept {
  va_list arguments;
  va_start(arguments, pattern);
  size_t size = measure(pattern, arguments) + 1;
  va_end(arguments);
  auto *status =
      static_cast<hloc_status *>(std::malloc(sizeof(hloc_status) + size));
  if (!status)
    return failHeapFull();
  auto *message = reinterpret_cast<char *>(status + 1);
  va_start(arguments, pattern);
  std::vsnprintf(message, size, pattern, arguments);
  va_end(arguments);
  *status = {code, message};
  return std::unexpected(Error(status));
}

std::unexpected<Error> failHeapFull() noexcept {
  return std::unexpected(Error(&heapFull));
}

} // namespace hloc::runtime
