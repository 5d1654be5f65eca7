// Matrices in device memory, as libraries describe them. Routines read them
// into double precision, compute plainly, and round once on the way back.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_MATRIX_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_MATRIX_H

#include "tools/gpusim/core/Memory.h"

#include <library_types.h>

#include <complex>

namespace hloc::gpusim {

using Complex = std::complex<double>;

/// Zero for a type that is not simulated.
unsigned getElementBytes(cudaDataType type);
bool isComplex(cudaDataType type);
Complex decodeElement(cudaDataType type, const void *bytes);

inline double conjugate(double value) { return value; }
inline Complex conjugate(Complex value) { return std::conj(value); }

template <typename T>
T convertScalar(Complex value) {
  if constexpr (std::is_same_v<T, Complex>)
    return value;
  else
    return value.real();
}

/// Column-major. T is double or Complex.
template <typename T>
struct Dense {
  Dense(size_t rows, size_t columns)
      : rows(rows), columns(columns), values(rows * columns) {}

  T &operator()(size_t row, size_t column) {
    return values[column * rows + row];
  }
  const T &operator()(size_t row, size_t column) const {
    return values[column * rows + row];
  }

  size_t rows;
  size_t columns;
  std::vector<T> values;
};

template <typename T>
Dense<T> transpose(const Dense<T> &matrix, bool conjugates) {
  Dense<T> result(matrix.columns, matrix.rows);
  for (size_t column = 0; column < matrix.columns; ++column)
    for (size_t row = 0; row < matrix.rows; ++row)
      result(column, row) =
          conjugates ? conjugate(matrix(row, column)) : matrix(row, column);
  return result;
}

/// Which elements a routine may touch.
enum class Part : uint8_t { All, Lower, Upper, StrictlyLower, StrictlyUpper };

struct MatrixShape {
  cudaDataType type;
  int64_t rows;
  int64_t columns;
  int64_t leadingDimension;
  bool isRowMajor = false;
};

/// Faults and returns false on an unknown type or impossible sizes.
bool checkShape(std::string_view role, const MatrixShape &shape);

class DeviceMatrix {
public:
  /// Checks the shape and the memory; unusable after a fault. An alignment of
  /// zero means the element's own.
  DeviceMatrix(const Context &context, std::string_view role,
               const void *pointer, const MatrixShape &shape,
               uint64_t alignment = 0);

  const Region &getRegion() const { return region; }

  /// For queued work. Elements outside `part` read as zero.
  template <typename T>
  Dense<T> read(Part part = Part::All) const;
  template <typename T>
  void write(const Dense<T> &matrix, Part part = Part::All) const;

private:
  template <typename Visit>
  void forEachElement(Part part, Access access, Visit visit) const;

  MatrixShape shape;
  Region region;
};

/// The device array of `count` matrix pointers that batched routines take.
class MatrixBatch {
public:
  MatrixBatch(const Context &context, std::string_view role, const void *array,
              int count, const MatrixShape &shape);

  /// For queued work, since a kernel may fill the array. Empty after a fault.
  std::vector<DeviceMatrix> fetch() const;

private:
  const Context *context;
  std::string_view role;
  MatrixShape shape;
  Region pointers;
};

} // namespace hloc::gpusim

#endif
