#include "tools/cli/Safetensors.h"

#include "tools/cli/Json.h"

namespace hloc::cli {
namespace {

constexpr size_t kLengthSize = 8;
constexpr uint64_t kMaxHeaderSize = 100'000'000; // The format's own limit.

constexpr std::pair<std::string_view, hloc_element_type> kTypes[] = {
    {"BOOL", HLOC_I1},          {"I8", HLOC_I8},
    {"I16", HLOC_I16},          {"I32", HLOC_I32},
    {"I64", HLOC_I64},          {"U8", HLOC_UI8},
    {"U16", HLOC_UI16},         {"U32", HLOC_UI32},
    {"U64", HLOC_UI64},         {"F16", HLOC_F16},
    {"BF16", HLOC_BF16},        {"F32", HLOC_F32},
    {"F64", HLOC_F64},          {"C64", HLOC_C64},
    {"F8_E4M3", HLOC_F8E4M3FN}, {"F8_E5M2", HLOC_F8E5M2},
    {"F8_E8M0", HLOC_F8E8M0FNU}};

absl::StatusOr<Array> parseTensor(const Json &entry, const Bytes &data) {
  Array array = {.name = entry.key};
  for (auto [name, type] : kTypes)
    if (name == entry["dtype"].text)
      array.type = type;
  if (array.type == Array::kVoid)
    return fault("tensor '", entry.key, "' has the unsupported dtype '",
                 entry["dtype"].text, "'");
  array.elementSize = hloc_element_type_size(array.type);

  std::optional<Shape> shape = entry["shape"].getIntegers();
  std::vector<int64_t> range =
      entry["data_offsets"].getIntegers().value_or(Shape());
  if (!shape || range.size() != 2 || range[0] < 0 || range[0] > range[1] ||
      static_cast<size_t>(range[1]) > data.view.size() ||
      getByteSize(*shape, array.elementSize) !=
          static_cast<size_t>(range[1] - range[0]))
    return fault("tensor '", entry.key, "' is truncated or corrupt");
  array.shape = *shape;
  array.bytes = data.slice(range[0], range[1] - range[0]);
  return array;
}

} // namespace

bool isSafetensors(std::string_view bytes) {
  return bytes.size() > kLengthSize && bytes[kLengthSize] == '{' &&
         loadNumber<uint64_t>(bytes, 0) <= kMaxHeaderSize;
}

absl::StatusOr<std::vector<Array>> parseSafetensors(const Bytes &file) {
  auto length = loadNumber<uint64_t>(file.view, 0);
  std::optional<Json> header;
  if (length <= file.view.size() - kLengthSize)
    header = Json::parse(file.view.substr(kLengthSize, length));
  if (!header)
    return fault("the safetensors header is truncated or corrupt");

  std::vector<Array> arrays;
  for (const Json &entry : header->items) {
    if (entry.key == "__metadata__")
      continue;
    absl::StatusOr<Array> array =
        parseTensor(entry, file.slice(kLengthSize + length));
    HLOC_RETURN_IF_ERROR(array);
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

} // namespace hloc::cli
