// Message building. The stand-ins are loaded into other people's programs, so
// they bring no formatting library.

#ifndef HLOC_TOOLS_GPUSIM_CORE_TEXT_H
#define HLOC_TOOLS_GPUSIM_CORE_TEXT_H

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <type_traits>

namespace hloc::gpusim {

struct Hex {
  uint64_t value;
};

template <typename T>
void appendPart(std::string &text, const T &part) {
  if constexpr (std::is_same_v<T, Hex>) {
    std::array<char, 16> digits;
    text += "0x";
    text.append(
        digits.data(),
        std::to_chars(digits.begin(), digits.end(), part.value, 16).ptr);
  } else if constexpr (std::is_enum_v<T>) {
    text += std::to_string(static_cast<int64_t>(part));
  } else if constexpr (std::is_arithmetic_v<T>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  (appendPart(text, parts), ...);
  return text;
}

} // namespace hloc::gpusim

#endif
