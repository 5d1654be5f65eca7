// The results of a run, and the file that takes them.

#ifndef HLOC_TOOLS_CLI_ARRAYS_OUTPUTS_H
#define HLOC_TOOLS_CLI_ARRAYS_OUTPUTS_H

#include "tools/cli/arrays/Array.h"

#include <ostream>

namespace hloc::cli {

/// Room for each result, under a name that is its own. Unless `path` is empty,
/// fails if that file could not hold them, and changes the names that could not
/// stand in it.
absl::StatusOr<std::vector<Array>>
allocateOutputs(std::span<const hloc_tensor_info> results,
                std::span<const Shape> shapes, const std::string &path,
                std::ostream &notes);

/// As .safetensors or .npy if `path` ends so, and otherwise as .npz.
absl::Status writeOutputs(const std::string &path,
                          std::span<const Array> arrays);

/// To the shapes that the run gave them, which are no larger.
void trimOutputs(std::span<Array> arrays, std::span<const Shape> shapes);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_ARRAYS_OUTPUTS_H
