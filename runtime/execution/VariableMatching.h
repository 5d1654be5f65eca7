// Matches stored tensors to a model's variables.

#ifndef HLOC_RUNTIME_EXECUTION_VARIABLEMATCHING_H
#define HLOC_RUNTIME_EXECUTION_VARIABLEMATCHING_H

#include "hloc/checkpoints.h"
#include "runtime/base/Error.h"
#include "runtime/formats/Safetensors.h"

namespace hloc::runtime {

inline bool canHaveShape(const hloc_tensor_info &bound,
                         std::span<const int64_t> dims) {
  bool fits = dims.size() == bound.rank;
  for (size_t axis = 0; fits && axis < bound.rank; ++axis)
    fits = bound.dim_texts && bound.dim_texts[axis]
               ? uint64_t(dims[axis]) <= uint64_t(bound.dims[axis])
               : dims[axis] == bound.dims[axis];
  return fits;
}

/// For each tensor the index of its variable, or -1. Fails unless all fit.
Result<std::vector<int64_t>>
matchVariables(std::span<const hloc_tensor_info> infos,
               const std::vector<StoredTensor> &tensors,
               const hloc_checkpoint_options &options);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_VARIABLEMATCHING_H
