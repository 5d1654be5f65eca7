#include "tools/cli/arrays/Elements.h"

#include "tools/cli/arrays/Npy.h"
#include "tools/cli/arrays/Numbers.h"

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
  size_t count = countElements(array);
  std::string text;
  for (size_t i = 0; i < std::min(count, kPreviewLength); ++i)
    text += (i ? " " : "") + spellElement(array, i, /*isExact=*/false);
  return count > kPreviewLength ? text + " ..." : text;
}

} // namespace hloc::cli
