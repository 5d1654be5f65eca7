// A JSON reader, for safetensors headers and the description of an artifact.

#ifndef HLOC_RUNTIME_FORMATS_JSON_H
#define HLOC_RUNTIME_FORMATS_JSON_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hloc::runtime {

struct Json {
  enum class Kind { Null, Boolean, Number, String, Array, Object };

  /// Nothing if `text` is malformed, or nested more than 64 deep.
  static std::optional<Json> parse(std::string_view text);

  /// The member called `name`, or a null.
  const Json &operator[](std::string_view name) const;
  std::optional<int64_t> getInteger() const;
  /// Nothing unless this is an array of integers.
  std::optional<std::vector<int64_t>> getIntegers() const;

  Kind kind = Kind::Null;
  /// Its name, if it is a member of an object.
  std::string key;
  /// A string's content; a number or a Boolean as it was written.
  std::string text;
  /// An array's elements, or an object's members.
  std::vector<Json> items;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_FORMATS_JSON_H
