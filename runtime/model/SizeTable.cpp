#include "runtime/model/SizeTable.h"

#include <algorithm>
#include <utility>

namespace hloc::runtime {

static int64_t combine(int64_t op, int64_t a, int64_t b) {
  switch (op) {
  case HLOC_SIZE_ADD:
    return int64_t(uint64_t(a) + uint64_t(b));
  case HLOC_SIZE_MULTIPLY:
    return int64_t(uint64_t(a) * uint64_t(b));
  case HLOC_SIZE_FLOOR_DIVIDE:
    if (b == 0 || b == -1)
      return int64_t(uint64_t(a) * uint64_t(b));
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  case HLOC_SIZE_MIN:
    return std::min(a, b);
  default:
    return std::max(a, b);
  }
}

bool evaluateSizes(const int64_t *table, Buffers inputs,
                   std::span<int64_t> values) {
  bool hasChanged = false;
  for (int64_t row = 0; row < std::ssize(values); ++row) {
    auto [op, a, b] = getSizeRow(table, row);
    int64_t value = op == HLOC_SIZE_CONSTANT     ? a
                    : op == HLOC_SIZE_INPUT_AXIS ? inputs[a].dims[b]
                    : op == HLOC_SIZE_FOUND ? values[b]
                                            : combine(op, values[a], values[b]);
    hasChanged |= std::exchange(values[row], value) != value;
  }
  return hasChanged;
}

} // namespace hloc::runtime
