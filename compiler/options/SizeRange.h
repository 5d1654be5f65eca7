// The sizes that a dimension may have.

#ifndef HLOC_COMPILER_OPTIONS_SIZERANGE_H
#define HLOC_COMPILER_OPTIONS_SIZERANGE_H

#include <cstdint>

namespace hloc {

/// Both ends are included.
struct SizeRange {
  SizeRange(int64_t min, int64_t max) : min(min), max(max) {}
  SizeRange(int64_t size) : SizeRange(size, size) {}

  bool isFixed() const { return min == max; }
  bool operator==(const SizeRange &) const = default;

  int64_t min, max;
};

} // namespace hloc

#endif // HLOC_COMPILER_OPTIONS_SIZERANGE_H
