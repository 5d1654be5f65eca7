// The value that an element's bytes stand for.

#ifndef HLOC_TOOLS_CLI_ARRAYS_NUMBERS_H
#define HLOC_TOOLS_CLI_ARRAYS_NUMBERS_H

#include "tools/cli/arrays/Array.h"

#include <complex>

namespace hloc::cli {

bool isInexact(int32_t type);

/// The gap between 1 and the next number of an inexact type.
double getEpsilon(int32_t type);

/// Exact, but for integers beyond 2^53. The array's type is not void.
std::complex<double> getNumber(const Array &array, size_t index);

inline size_t countElements(const Array &array) {
  return array.bytes.view.size() / array.elementSize;
}

/// The position of the element that is `offset` from the first.
inline Shape getIndex(const Shape &shape, size_t offset) {
  Shape index(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; offset /= shape[dim])
    index[dim] = static_cast<int64_t>(offset % shape[dim]);
  return index;
}

/// With all the digits that tell it from its neighbours, or with six.
std::string spellElement(const Array &array, size_t index, bool isExact);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_ARRAYS_NUMBERS_H
