#ifndef HLOC_COMPILER_IMPORT_EXPAND_PIVOTS_H
#define HLOC_COMPILER_IMPORT_EXPAND_PIVOTS_H

#include "ir/builder/HloBuilder.h"

namespace hloc {

/// 0 to `size` - 1, after element i is swapped with element pivots[..., i] for
/// each i in turn. `pivots` is of i32.
Value buildPermutation(HloBuilder &b, Value pivots, int64_t size);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_EXPAND_PIVOTS_H
