// The spelling of types and numbers.

#include "tools/gpusim/ptx/Syntax.h"

#include <bit>
#include <charconv>
#include <utility>

namespace hloc::gpusim {
namespace {

constexpr std::pair<std::string_view, Type> kTypes[] = {
    {"b32", {Type::Bits, 32}},        {"b64", {Type::Bits, 64}},
    {"f32", {Type::Float, 32}},       {"f64", {Type::Float, 64}},
    {"s32", {Type::Signed, 32}},      {"s64", {Type::Signed, 64}},
    {"u32", {Type::Unsigned, 32}},    {"u64", {Type::Unsigned, 64}},
    {"b8", {Type::Bits, 8}},          {"b16", {Type::Bits, 16}},
    {"s8", {Type::Signed, 8}},        {"s16", {Type::Signed, 16}},
    {"u8", {Type::Unsigned, 8}},      {"u16", {Type::Unsigned, 16}},
    {"f16", {Type::Float, 16}},       {"f16x2", {Type::Float, 16, true}},
    {"bf16", {Type::BrainFloat, 16}}, {"bf16x2", {Type::BrainFloat, 16, true}},
    {"pred", {Type::Predicate, 8}},
};

template <typename T, typename... Base>
std::optional<T> parseWhole(std::string_view text, Base... base) {
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

uint64_t encodeFloat(double value, Type type) {
  return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                         : std::bit_cast<uint64_t>(value);
}

/// 0f and 0d give the exact bits of an f32 and an f64.
std::optional<uint64_t> evaluateHexFloat(const Term &term, unsigned width,
                                         Type type) {
  std::optional<uint64_t> bits = parseWhole<uint64_t>(term.text.substr(2), 16);
  if (!bits)
    return std::nullopt;
  if (term.minus)
    *bits ^= uint64_t{1} << (width - 1);
  if (!type.isFloat() || type.bits == width)
    return bits;
  return encodeFloat(width == 32
                         ? std::bit_cast<float>(static_cast<uint32_t>(*bits))
                         : std::bit_cast<double>(*bits),
                     type);
}

} // namespace

std::optional<Type> parseType(std::string_view name) {
  for (const auto &[spelling, type] : kTypes)
    if (spelling == name)
      return type;
  return std::nullopt;
}

std::optional<uint64_t> evaluateNumber(const Term &term, Type type) {
  std::string_view text = term.text;
  int prefix = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd')
    return evaluateHexFloat(term, prefix == 'f' ? 32 : 64, type);
  if (text.find('.') != std::string_view::npos) {
    std::optional<double> value = parseWhole<double>(text);
    if (!value)
      return std::nullopt;
    return encodeFloat(term.minus ? -*value : *value, type);
  }

  if (text.ends_with('U'))
    text.remove_suffix(1);
  std::optional<uint64_t> value =
      prefix == 'x'   ? parseWhole<uint64_t>(text.substr(2), 16)
      : prefix == 'b' ? parseWhole<uint64_t>(text.substr(2), 2)
                      : parseWhole<uint64_t>(text, prefix ? 8 : 10);
  if (!value)
    return std::nullopt;
  if (type.kind == Type::Predicate)
    return *value != 0;
  return term.minus ? -*value : *value;
}

} // namespace hloc::gpusim
