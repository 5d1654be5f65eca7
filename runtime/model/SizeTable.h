// Works out the rows of a size table, which abi.h describes.

#ifndef HLOC_RUNTIME_MODEL_SIZETABLE_H
#define HLOC_RUNTIME_MODEL_SIZETABLE_H

#include "hloc/abi.h"
#include "hloc/hloc.h"

#include <span>

namespace hloc::runtime {

using Buffers = std::span<const hloc_buffer>;

struct SizeRow {
  int64_t op, a, b;
};

inline SizeRow getSizeRow(const int64_t *table, int64_t row) {
  return {table[3 * row], table[3 * row + 1], table[3 * row + 2]};
}

/// Fills `values`, and says whether any has changed. The inputs whose shape
/// varies must have `dims` of their rank, which may hold any numbers.
bool evaluateSizes(const int64_t *table, Buffers inputs,
                   std::span<int64_t> values);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_MODEL_SIZETABLE_H
