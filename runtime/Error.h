// How the runtime reports failure, short of the C API.

#ifndef HLOC_RUNTIME_ERROR_H
#define HLOC_RUNTIME_ERROR_H

#include "hloc/hloc.h"

#include <expected>
#include <string>

namespace hloc::runtime {

struct Error {
  hloc_status_code code;
  std::string message;
};

template <typename T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);

[[gnu::cold, gnu::format(printf, 2, 3)]] std::unexpected<Error>
fail(hloc_status_code code, const char *pattern, ...);

} // namespace hloc::runtime

/// Returns the error of a Result, if it has one.
#define HLOC_TRY(expression)                                                   \
  do {                                                                         \
    if (auto &&tried = (expression); !tried) [[unlikely]]                      \
      return std::unexpected(std::move(tried.error()));                        \
  } while (false)

#endif // HLOC_RUNTIME_ERROR_H
