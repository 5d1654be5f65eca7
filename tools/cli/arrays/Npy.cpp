#include "tools/cli/arrays/Npy.h"

#include "runtime/base/Scanner.h"
#include "runtime/formats/NpyHeader.h"

#include "absl/strings/str_join.h"

namespace hloc::cli {
namespace {

using runtime::NumpyType;
using runtime::Scanner;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxRank = 64; // NumPy's own limit.

struct Header {
  std::optional<std::string_view> descriptor;
  std::optional<bool> isFortranOrder;
  std::optional<Shape> shape;
};

std::optional<Shape> parseShape(Scanner &scanner) {
  if (!scanner.consume("("))
    return std::nullopt;
  Shape shape;
  while (!scanner.consume(")")) {
    std::optional<int64_t> dim = scanner.readInteger();
    if (!dim || shape.size() == kMaxRank)
      return std::nullopt;
    shape.push_back(*dim);
    scanner.consume("L"); // Python 2's long integers.
    scanner.consume(",");
  }
  return shape;
}

/// Reads the Python literal {'descr': .., 'fortran_order': .., 'shape': ..}.
absl::StatusOr<Header> parseHeader(std::string_view text) {
  Scanner scanner(text);
  Header header;
  bool isOpen = scanner.consume("{");
  while (std::optional<std::string_view> key = scanner.readQuoted()) {
    if (!scanner.consume(":"))
      break;
    if (key == "descr" && scanner.consume("["))
      return fault("it has named fields; save each as an array of its own");
    if (key == "descr")
      header.descriptor = scanner.readQuoted();
    else if (key == "shape")
      header.shape = parseShape(scanner);
    else if (key == "fortran_order" && scanner.consume("True"))
      header.isFortranOrder = true;
    else if (key == "fortran_order" && scanner.consume("False"))
      header.isFortranOrder = false;
    scanner.consume(",");
  }
  if (!isOpen || !scanner.consume("}") || !scanner.atEnd() ||
      !header.descriptor || !header.isFortranOrder || !header.shape)
    return fault("the array's header is corrupt");
  return header;
}

absl::Status setType(Array &array, std::string_view descriptor) {
  std::string_view code = descriptor;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  // ml_dtypes saves this one type of its own as a float.
  if (code == "f1")
    array.type = HLOC_F8E5M2;
  for (const NumpyType &known : runtime::kNumpyTypes)
    if (known.code == code)
      array.type = known.type;
  array.elementSize = hloc_element_type_size(array.type);
  if (code == "V1" || code == "V2")
    array.elementSize = code[1] - '0';
  if (array.elementSize == 0)
    return fault("its dtype '", descriptor,
                 "' is not a tensor element type; convert it with astype");
  return absl::OkStatus();
}

/// Copies the elements into row-major order and little-endian form.
absl::Status normalize(Array &array, bool isFortranOrder, bool isBigEndian) {
  absl::StatusOr<Bytes> copy = allocateBytes(array.bytes.view.size());
  HLOC_RETURN_IF_ERROR(copy);
  size_t rank = array.shape.size(), width = array.elementSize;
  std::vector<size_t> strides(rank);
  for (size_t i = 0, stride = width; i < rank; ++i) {
    size_t axis = isFortranOrder ? i : rank - 1 - i;
    strides[axis] = stride;
    stride *= array.shape[axis];
  }
  bool isComplex = array.type == HLOC_C64 || array.type == HLOC_C128;
  size_t partWidth = isComplex ? width / 2 : width;

  Shape index(rank, 0);
  size_t from = 0;
  for (size_t to = 0; to < copy->view.size(); to += width) {
    char *element = copy->getWritable() + to;
    std::memcpy(element, array.bytes.view.data() + from, width);
    for (size_t part = 0; isBigEndian && part < width; part += partWidth)
      std::reverse(element + part, element + part + partWidth);
    for (size_t axis = rank; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < array.shape[axis])
        break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  array.bytes = *copy;
  return absl::OkStatus();
}

const NumpyType *findType(int32_t type) {
  for (const NumpyType &known : runtime::kNumpyTypes)
    if (known.type == type)
      return &known;
  return nullptr;
}

} // namespace

bool isNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

bool isNumpyType(int32_t type) { return findType(type) != nullptr; }

absl::StatusOr<Array> parseNpy(const Bytes &file) {
  if (!isNpy(file.view))
    return fault("it is not a NumPy array");
  int version = loadNumber<uint8_t>(file.view, kMagic.size());
  if (version < 1 || version > 3)
    return fault("it has the unknown .npy version ", version);
  size_t start = version == 1 ? 10 : 12;
  size_t length = version == 1 ? loadNumber<uint16_t>(file.view, 8)
                               : loadNumber<uint32_t>(file.view, 8);
  if (file.view.size() < start + length)
    return fault("the array's header is truncated");
  absl::StatusOr<Header> header = parseHeader(file.view.substr(start, length));
  HLOC_RETURN_IF_ERROR(header);

  Array array = {.shape = *header->shape, .bytes = file.slice(start + length)};
  HLOC_RETURN_IF_ERROR(setType(array, *header->descriptor));
  if (getByteSize(array.shape, array.elementSize) != array.bytes.view.size())
    return fault("it is truncated or corrupt: ", array.bytes.view.size(),
                 " bytes do not make a ", spellType(array));
  bool isBigEndian = header->descriptor->starts_with('>');
  if (*header->isFortranOrder || isBigEndian)
    HLOC_RETURN_IF_ERROR(
        normalize(array, *header->isFortranOrder, isBigEndian));
  return array;
}

std::string makeNpyHeader(const Array &array) {
  return runtime::makeNpyHeader(array.type, array.elementSize, array.shape);
}

} // namespace hloc::cli
