#include "compiler/import/stablehlo/BooleanHex.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc {

/// For `> : tensor<2x3xi1>`, 6. Zero for any other type.
static uint64_t countBooleans(StringRef rest) {
  for (StringRef token : {">", ":", "tensor<"})
    if (rest = rest.ltrim(); !rest.consume_front(token))
      return 0;
  uint64_t count = 1, size = 0;
  while (!rest.consumeInteger(10, size) && rest.consume_front("x"))
    count = llvm::SaturatingMultiply(count, size);
  return rest.starts_with("i1>") ? count : 0;
}

std::optional<std::string> packBooleanHex(StringRef text) {
  constexpr StringLiteral kOpening = "dense<\"0x";
  std::optional<std::string> packed;
  for (size_t at = text.find(kOpening); at != StringRef::npos;
       at = text.find(kOpening, at)) {
    size_t start = at + kOpening.size();
    auto [digits, rest] = text.substr(start).split('"');
    at = start + digits.size();
    uint64_t count = countBooleans(rest);
    std::string bytes;
    if (count < 2 || digits.size() / 2 != count ||
        !llvm::tryGetFromHex(digits, bytes))
      continue;
    std::string bits(llvm::divideCeil(count, 8), '\0');
    for (uint64_t i = 0; i < count; ++i)
      bits[i / 8] |= int(bytes[i] != 0) << i % 8;
    std::string replacement = llvm::toHex(bits) + '"';
    replacement.resize(digits.size() + 1, ' ');
    if (!packed)
      packed = text.str();
    packed->replace(start, replacement.size(), replacement);
  }
  return packed;
}

} // namespace hloc
