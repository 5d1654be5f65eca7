#include "tools/cli/io/Tables.h"

#include "absl/strings/str_join.h"

#include <algorithm>

namespace hloc::cli {

using runtime::Json;

std::string sanitize(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, '?');
  return text;
}

std::string spell(const Json &value, const char *separator) {
  if (value.kind != Json::Kind::Array)
    return sanitize(value.text);
  return absl::StrJoin(
      value.items, separator,
      [](std::string *joined, const Json &item) { *joined += spell(item); });
}

std::string spellTensorType(const Json &tensor) {
  return concat(spell(tensor["type"]), "[", spell(tensor["shape"], ","), "]");
}

std::string alignColumns(std::span<const Row> rows, size_t numRight) {
  std::vector<size_t> widths;
  for (const Row &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row &row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      std::string gap(widths[i] - row[i].size(), ' ');
      text +=
          i < numRight ? concat("  ", gap, row[i]) : concat("  ", row[i], gap);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace hloc::cli
