#include "runtime/Error.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>

namespace hloc::runtime {

static std::string formatList(const char *pattern, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  std::string text(std::max(std::vsnprintf(nullptr, 0, pattern, copy), 0), 0);
  va_end(copy);
  std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
  return text;
}

std::string format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  std::string text = formatList(pattern, arguments);
  va_end(arguments);
  return text;
}

std::unexpected<Error> fail(hloc_status_code code, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  Error error = {code, formatList(pattern, arguments)};
  va_end(arguments);
  return std::unexpected(std::move(error));
}

} // namespace hloc::runtime
