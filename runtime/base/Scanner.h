// What the small text parsers share.

#ifndef HLOC_RUNTIME_BASE_SCANNER_H
#define HLOC_RUNTIME_BASE_SCANNER_H

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hloc::runtime {

/// Reads tokens, skipping the white space before each.
class Scanner {
public:
  explicit Scanner(std::string_view text) : rest(text) {}

  bool atEnd() {
    skipSpace();
    return rest.empty();
  }

  bool consume(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  std::optional<int64_t> readInteger() {
    skipSpace();
    int64_t value = 0;
    auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc())
      return std::nullopt;
    rest.remove_prefix(end - rest.data());
    return value;
  }

  /// A string in either kind of quotes, with no escapes.
  std::optional<std::string_view> readQuoted() {
    skipSpace();
    if (!rest.starts_with('\'') && !rest.starts_with('"'))
      return std::nullopt;
    size_t end = rest.find(rest.front(), 1);
    if (end == rest.npos)
      return std::nullopt;
    std::string_view content = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    return content;
  }

protected:
  std::string_view rest;

private:
  void skipSpace() {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  }
};

/// The integer that is the whole of `text`.
inline std::optional<int64_t> parseInteger(std::string_view text) {
  Scanner scanner(text);
  std::optional<int64_t> value = scanner.readInteger();
  return scanner.atEnd() ? value : std::nullopt;
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_BASE_SCANNER_H
