// Small operations on shapes and lists of dimensions.

#ifndef HLOC_IR_BASE_DIMS_H
#define HLOC_IR_BASE_DIMS_H

#include "ir/base/Support.h"

namespace hloc {

inline int64_t product(ArrayRef<int64_t> sizes) {
  return llvm::product_of(sizes);
}

/// [begin, end)
inline Shape dimRange(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq<int64_t>(begin, end));
}

/// values[dims[0]], values[dims[1]], ...
template <typename Range>
auto pick(const Range &values, ArrayRef<int64_t> dims) {
  return llvm::map_to_vector(dims, [&](int64_t dim) { return values[dim]; });
}

template <typename... Lists>
Shape join(const Lists &...lists) {
  Shape joined;
  (llvm::append_range(joined, lists), ...);
  return joined;
}

/// The dimensions below `rank` that are not in `dims`, ascending.
inline Shape otherDims(int64_t rank, ArrayRef<int64_t> dims) {
  Shape others = dimRange(0, rank);
  llvm::erase_if(others,
                 [&](int64_t dim) { return llvm::is_contained(dims, dim); });
  return others;
}

inline Shape invertPermutation(ArrayRef<int64_t> permutation) {
  Shape inverse(permutation.size());
  for (auto [position, dim] : llvm::enumerate(permutation))
    inverse[dim] = position;
  return inverse;
}

inline Shape withoutOnes(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
}

} // namespace hloc

#endif // HLOC_IR_BASE_DIMS_H
