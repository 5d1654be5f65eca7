// Splitting and number parsing, which the standard library lacks or bloats.

#ifndef HLOC_RUNTIME_BASE_TEXT_H
#define HLOC_RUNTIME_BASE_TEXT_H

#include <charconv>
#include <optional>
#include <string_view>

namespace hloc::runtime {

/// Removes and returns what precedes the first `separator`, or all of `text`.
inline std::string_view takeUntil(std::string_view &text, char separator) {
  size_t end = text.find(separator);
  std::string_view head = text.substr(0, end);
  text.remove_prefix(end == text.npos ? text.size() : end + 1);
  return head;
}

/// The 3 of "gpu:3", given the prefix "gpu:".
inline std::optional<int> parseNumbered(std::string_view text,
                                        std::string_view prefix) {
  if (!text.starts_with(prefix))
    return std::nullopt;
  text.remove_prefix(prefix.size());
  int number = 0;
  auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size() ||
      text.starts_with('-'))
    return std::nullopt;
  return number;
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_BASE_TEXT_H
