#include "tools/cli/Elements.h"

#include "tools/cli/Npy.h"

#include "absl/strings/str_format.h"

#include <bit>
#include <cmath>
#include <utility>

namespace hloc::cli {
namespace {

constexpr size_t kPreviewLength = 8;

/// A float may round but not overflow; an integer must keep its value.
template <typename To, typename From>
bool fits(From value) {
  if constexpr (std::is_floating_point_v<From>)
    return std::isinf(static_cast<To>(value)) == std::isinf(value);
  else if constexpr (std::is_floating_point_v<To>)
    return static_cast<long double>(static_cast<To>(value)) == value;
  else
    return std::in_range<To>(value);
}

template <typename From, typename To>
absl::StatusOr<Bytes> convertNumbers(std::string_view source) {
  size_t count = source.size() / sizeof(From);
  absl::StatusOr<Bytes> result = allocateBytes(count * sizeof(To));
  HLOC_RETURN_IF_ERROR(result);
  for (size_t i = 0; i < count; ++i) {
    auto value = loadNumber<From>(source, i * sizeof(From));
    if (!fits<To>(value))
      return fault("the value ", value, " does not fit");
    reinterpret_cast<To *>(result->getWritable())[i] = static_cast<To>(value);
  }
  return result;
}

struct Conversion {
  hloc_element_type from;
  hloc_element_type to;
  absl::StatusOr<Bytes> (*apply)(std::string_view);
};

constexpr Conversion kConversions[] = {
    {HLOC_F64, HLOC_F32, convertNumbers<double, float>},
    {HLOC_C128, HLOC_C64, convertNumbers<double, float>},
    {HLOC_I64, HLOC_I8, convertNumbers<int64_t, int8_t>},
    {HLOC_I64, HLOC_I16, convertNumbers<int64_t, int16_t>},
    {HLOC_I64, HLOC_I32, convertNumbers<int64_t, int32_t>},
    {HLOC_I64, HLOC_UI8, convertNumbers<int64_t, uint8_t>},
    {HLOC_I64, HLOC_UI16, convertNumbers<int64_t, uint16_t>},
    {HLOC_I64, HLOC_UI32, convertNumbers<int64_t, uint32_t>},
    {HLOC_I64, HLOC_UI64, convertNumbers<int64_t, uint64_t>},
    {HLOC_I64, HLOC_F32, convertNumbers<int64_t, float>},
    {HLOC_I64, HLOC_F64, convertNumbers<int64_t, double>}};

const Conversion *findConversion(int32_t from, int32_t to) {
  for (const Conversion &conversion : kConversions)
    if (conversion.from == from && conversion.to == to)
      return &conversion;
  return nullptr;
}

double decodeHalf(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24)
                              : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31)
    size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

template <typename T>
std::string spellComplex(std::string_view bytes) {
  return absl::StrFormat("%g%+gi", loadNumber<T>(bytes, 0),
                         loadNumber<T>(bytes, sizeof(T)));
}

std::string spellElement(int32_t type, std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof(bits)));
  auto spellSigned = [&](size_t width) {
    return concat(static_cast<int64_t>(bits << (64 - width)) >> (64 - width));
  };
  switch (type) {
  case HLOC_I1:
    return bits ? "true" : "false";
  case HLOC_I2:
    return spellSigned(2);
  case HLOC_I4:
    return spellSigned(4);
  case HLOC_I8:
  case HLOC_I16:
  case HLOC_I32:
  case HLOC_I64:
    return spellSigned(8 * bytes.size());
  case HLOC_F16:
    return concat(decodeHalf(bits));
  case HLOC_BF16:
    return concat(std::bit_cast<float>(static_cast<uint32_t>(bits << 16)));
  case HLOC_F32:
    return concat(loadNumber<float>(bytes, 0));
  case HLOC_F64:
    return concat(loadNumber<double>(bytes, 0));
  case HLOC_C64:
    return spellComplex<float>(bytes);
  case HLOC_C128:
    return spellComplex<double>(bytes);
  default:
    bool isUnsigned = type >= HLOC_UI2 && type <= HLOC_UI64;
    return isUnsigned ? concat(bits) : absl::StrFormat("0x%02x", bits);
  }
}

} // namespace

bool isConvertible(const Array &array, int32_t type) {
  if (array.type == Array::kVoid)
    return !isNumpyType(type) &&
           array.elementSize == hloc_element_type_size(type);
  return array.type == type || findConversion(array.type, type);
}

absl::Status convert(Array &array, int32_t type, std::ostream &notes) {
  if (const Conversion *conversion = findConversion(array.type, type)) {
    std::string change =
        concat("'", array.name, "' from ", hloc_element_type_name(array.type),
               " to ", hloc_element_type_name(type));
    absl::StatusOr<Bytes> converted = conversion->apply(array.bytes.view);
    if (!converted.ok())
      return fault("cannot convert ", change, ": ",
                   converted.status().message());
    notes << "note: converted " << change << "\n";
    array.bytes = *converted;
  }
  array.type = type;
  array.elementSize = hloc_element_type_size(type);
  return absl::OkStatus();
}

absl::Status align(Array &array) {
  std::string_view view = array.bytes.view;
  if (reinterpret_cast<uintptr_t>(view.data()) % array.elementSize != 0) {
    absl::StatusOr<Bytes> aligned = allocateBytes(view.size());
    HLOC_RETURN_IF_ERROR(aligned);
    view.copy(aligned->getWritable(), view.size());
    array.bytes = *aligned;
  }
  return absl::OkStatus();
}

std::string previewElements(const Array &array) {
  size_t width = array.elementSize, count = array.bytes.view.size() / width;
  std::string text;
  for (size_t i = 0; i < std::min(count, kPreviewLength); ++i)
    text += (i ? " " : "") +
            spellElement(array.type, array.bytes.view.substr(i * width, width));
  return count > kPreviewLength ? text + " ..." : text;
}

} // namespace hloc::cli
