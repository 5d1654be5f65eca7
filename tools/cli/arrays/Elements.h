// Converting and printing the elements of arrays.

#ifndef HLOC_TOOLS_CLI_ARRAYS_ELEMENTS_H
#define HLOC_TOOLS_CLI_ARRAYS_ELEMENTS_H

#include "tools/cli/arrays/Array.h"

#include <ostream>

namespace hloc::cli {

/// Whether an array can be given for an input of `type`: it has that type, is
/// void of its size, or has one of Python's defaults (f64, i64, complex<f64>).
bool isConvertible(const Array &array, int32_t type);

/// Gives a convertible array `type`. A change of
/// type is told to `notes`, and refused if a value does not fit.
absl::Status convert(Array &array, int32_t type, std::ostream &notes);

/// Copies the elements if their address is not aligned for their type.
absl::Status align(Array &array);

/// The first few elements, for a person to glance at.
std::string previewElements(const Array &array);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_ARRAYS_ELEMENTS_H
