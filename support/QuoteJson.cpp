#include "support/QuoteJson.h"

namespace hloc {

std::string quoteJson(std::string_view text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    constexpr char kDigits[] = "0123456789abcdef";
    if (letter == '"' || letter == '\\')
      quoted += '\\';
    if (letter < ' ')
      quoted.append("\\u00") += {kDigits[letter / 16], kDigits[letter % 16]};
    else
      quoted += static_cast<char>(letter);
  }
  return quoted += '"';
}

} // namespace hloc
