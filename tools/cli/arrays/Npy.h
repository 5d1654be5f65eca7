// NumPy's format for one array, versions 1 to 3.

#ifndef HLOC_TOOLS_CLI_ARRAYS_NPY_H
#define HLOC_TOOLS_CLI_ARRAYS_NPY_H

#include "tools/cli/arrays/Array.h"

namespace hloc::cli {

bool isNpy(std::string_view bytes);
bool isNumpyType(int32_t type);

/// Copies the elements only if they are big-endian or in Fortran order.
absl::StatusOr<Array> parseNpy(const Bytes &file);

/// What precedes the elements in a file.
std::string makeNpyHeader(const Array &array);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_ARRAYS_NPY_H
