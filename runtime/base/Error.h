// How the runtime reports failure, short of the C API.

#ifndef HLOC_RUNTIME_BASE_ERROR_H
#define HLOC_RUNTIME_BASE_ERROR_H

#include "hloc/hloc.h"

#include <expected>
#include <new>
#include <string>
#include <utility>

struct hloc_status {
  hloc_status_code code;
  const char *message;
};

namespace hloc::runtime {

/// Owns a status. It is one pointer, because every function passes it on.
class Error {
public:
  explicit Error(hloc_status *status) : status(status) {}
  Error(Error &&other) noexcept : status(other.release()) {}
  Error &operator=(Error &&other) noexcept {
    std::swap(status, other.status);
    return *this;
  }
  ~Error() {
    if (status)
      destroy(status);
  }

  hloc_status_code getCode() const { return status->code; }
  const char *getMessage() const { return status->message; }
  hloc_status *release() { return std::exchange(status, nullptr); }

private:
  /// A C function may throw for all the compiler knows, which would give every
  /// Result a landing pad.
  static void destroy(hloc_status *status) noexcept;

  hloc_status *status;
};

template <typename T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);

[[gnu::cold, gnu::format(printf, 2, 3)]] std::unexpected<Error>
fail(hloc_status_code code, const char *pattern, ...) noexcept;

/// Needs no memory.
[[gnu::cold]] std::unexpected<Error> failHeapFull() noexcept;

/// The Result of `work`, or a failure if a container could not grow. That is
/// the runtime's only exception. It must be caught before it reaches C or
/// compiled code, and wherever a failure has to be cleaned up after.
template <typename Work>
auto catchHeapFull(Work work) -> decltype(work()) {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (const std::bad_alloc &) {
    return failHeapFull();
  }
#else
  return work();
#endif
}

} // namespace hloc::runtime

/// Returns the error of a Result, if it has one.
#define HLOC_TRY(expression)                                                   \
  do {                                                                         \
    if (auto &&tried = (expression); !tried) [[unlikely]]                      \
      return std::unexpected(std::move(tried.error()));                        \
  } while (false)

#endif // HLOC_RUNTIME_BASE_ERROR_H
