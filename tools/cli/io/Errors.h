// The kinds of failure that the command line tells apart.

#ifndef HLOC_TOOLS_CLI_IO_ERRORS_H
#define HLOC_TOOLS_CLI_IO_ERRORS_H

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#include <string_view>

namespace hloc::cli {

/// Abseil's own string_view is another type in Debian's build.
template <typename T>
decltype(auto) toAbseil(const T &piece) {
  if constexpr (std::is_same_v<T, std::string_view>)
    return absl::string_view(piece.data(), piece.size());
  else
    return (piece);
}

template <typename... Pieces>
std::string concat(const Pieces &...pieces) {
  return absl::StrCat(toAbseil(pieces)...);
}

/// Wrong usage: exit 2.
template <typename... Pieces>
absl::Status misuse(const Pieces &...pieces) {
  return absl::InvalidArgumentError(concat(pieces...));
}

/// A fault in the input or the run: exit 1.
template <typename... Pieces>
absl::Status fault(const Pieces &...pieces) {
  return absl::FailedPreconditionError(concat(pieces...));
}

/// A fault whose message already has its location and "error:".
inline absl::Status diagnosed(const absl::Status &status) {
  return status.ok() ? status : absl::AbortedError(status.message());
}

inline absl::Status getStatus(const absl::Status &status) { return status; }
template <typename T>
absl::Status getStatus(const absl::StatusOr<T> &result) {
  return result.status();
}

} // namespace hloc::cli

/// Returns the error of a Status or a StatusOr, if it has one.
#define HLOC_RETURN_IF_ERROR(expression)                                       \
  do {                                                                         \
    if (absl::Status tried = ::hloc::cli::getStatus(expression); !tried.ok())  \
      return tried;                                                            \
  } while (false)

#endif // HLOC_TOOLS_CLI_IO_ERRORS_H
