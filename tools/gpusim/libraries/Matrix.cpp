#include "tools/gpusim/libraries/Matrix.h"

#include "tools/gpusim/core/NarrowFloat.h"

#include <cstring>

namespace hloc::gpusim {
namespace {

/// Calls `visit` with a value of the C++ type, if there is one.
template <typename Visit>
void withElementType(cudaDataType type, Visit visit) {
  switch (type) {
  case CUDA_R_16F:
    return visit(Half());
  case CUDA_R_16BF:
    return visit(BFloat());
  case CUDA_R_32F:
    return visit(float());
  case CUDA_R_64F:
    return visit(double());
  case CUDA_C_32F:
    return visit(std::complex<float>());
  case CUDA_C_64F:
    return visit(Complex());
  default:
    return;
  }
}

template <typename Element>
Complex toComplex(Element element) {
  if constexpr (std::is_convertible_v<Element, Complex>)
    return element;
  else
    return static_cast<double>(element);
}

template <typename Element>
Element fromComplex(Complex value) {
  if constexpr (std::is_floating_point_v<Element>)
    return static_cast<Element>(value.real());
  else if constexpr (std::is_constructible_v<Element, Complex>)
    return Element(value);
  else
    return Element::round(value.real());
}

bool contains(Part part, int64_t row, int64_t column) {
  switch (part) {
  case Part::Lower:
    return row >= column;
  case Part::Upper:
    return row <= column;
  case Part::StrictlyLower:
    return row > column;
  case Part::StrictlyUpper:
    return row < column;
  default:
    return true;
  }
}

} // namespace

unsigned getElementBytes(cudaDataType type) {
  unsigned bytes = 0;
  withElementType(type, [&](auto element) { bytes = sizeof(element); });
  return bytes;
}

bool isComplex(cudaDataType type) {
  return type == CUDA_C_32F || type == CUDA_C_64F;
}

Complex decodeElement(cudaDataType type, const void *bytes) {
  Complex value;
  withElementType(type, [&](auto element) {
    std::memcpy(&element, bytes, sizeof(element));
    value = toComplex(element);
  });
  return value;
}

bool checkShape(std::string_view role, const MatrixShape &shape) {
  int64_t inner = shape.isRowMajor ? shape.columns : shape.rows;
  int64_t outer = shape.isRowMajor ? shape.rows : shape.columns;
  return requireValue(getElementBytes(shape.type) != 0, role, " has data type ",
                      shape.type, ", which is not simulated") &&
         requireValue(inner >= 0 && outer >= 0, role, " has a negative size") &&
         requireValue(shape.leadingDimension >= std::max<int64_t>(inner, 1),
                      "the leading dimension of ", role, " is ",
                      shape.leadingDimension, ", below ",
                      std::max<int64_t>(inner, 1)) &&
         requireValue(outer < (int64_t{1} << 56) / shape.leadingDimension, role,
                      " is too large");
}

DeviceMatrix::DeviceMatrix(const Context &context, std::string_view role,
                           const void *pointer, const MatrixShape &shape,
                           uint64_t alignment)
    : shape(shape) {
  if (!checkShape(role, shape) || shape.rows == 0 || shape.columns == 0)
    return;
  uint64_t elementBytes = getElementBytes(shape.type);
  uint64_t span =
      shape.isRowMajor
          ? (shape.rows - 1) * shape.leadingDimension + shape.columns
          : (shape.columns - 1) * shape.leadingDimension + shape.rows;
  region = Region::resolveOperand(context, role, pointer, span * elementBytes,
                                  std::max(alignment, elementBytes));
}

template <typename Visit>
void DeviceMatrix::forEachElement(Part part, Access access, Visit visit) const {
  if (!region || !region.begin(access))
    return;
  int64_t rowStride = shape.isRowMajor ? shape.leadingDimension : 1;
  int64_t columnStride = shape.isRowMajor ? 1 : shape.leadingDimension;
  withElementType(shape.type, [&](auto element) {
    for (int64_t column = 0; column < shape.columns && !hasFaulted(); ++column)
      for (int64_t row = 0; row < shape.rows; ++row)
        if (contains(part, row, column))
          visit(element, row, column,
                (row * rowStride + column * columnStride) * sizeof(element));
  });
}

template <typename T>
Dense<T> DeviceMatrix::read(Part part) const {
  Dense<T> matrix(shape.rows, shape.columns);
  forEachElement(
      part, Access::Read,
      [&](auto element, int64_t row, int64_t column, uint64_t offset) {
        region.requireWritten(offset, sizeof(element));
        std::memcpy(&element, region.getData() + offset, sizeof(element));
        matrix(row, column) = convertScalar<T>(toComplex(element));
      });
  return matrix;
}

template <typename T>
void DeviceMatrix::write(const Dense<T> &matrix, Part part) const {
  forEachElement(
      part, Access::Write,
      [&](auto element, int64_t row, int64_t column, uint64_t offset) {
        element = fromComplex<decltype(element)>(matrix(row, column));
        region.write(offset, &element, sizeof(element));
      });
}

template Dense<double> DeviceMatrix::read(Part) const;
template Dense<Complex> DeviceMatrix::read(Part) const;
template void DeviceMatrix::write(const Dense<double> &, Part) const;
template void DeviceMatrix::write(const Dense<Complex> &, Part) const;

MatrixBatch::MatrixBatch(const Context &context, std::string_view role,
                         const void *array, int count, const MatrixShape &shape)
    : context(&context), role(role), shape(shape) {
  if (checkShape(role, shape) &&
      requireValue(count > 0, "the batch count is ", count))
    pointers = Region::resolveOperand(context, "the array of pointers", array,
                                      count * sizeof(void *), sizeof(void *));
}

std::vector<DeviceMatrix> MatrixBatch::fetch() const {
  std::vector<DeviceMatrix> matrices;
  if (!pointers.begin(Access::Read) ||
      !pointers.requireWritten(0, pointers.getSize()))
    return {};
  for (uint64_t offset = 0; offset < pointers.getSize();
       offset += sizeof(void *)) {
    uint64_t address = 0;
    std::memcpy(&address, pointers.getData() + offset, sizeof(address));
    matrices.emplace_back(*context, role, std::bit_cast<const void *>(address),
                          shape);
  }
  if (hasFaulted())
    matrices.clear();
  return matrices;
}

} // namespace hloc::gpusim
