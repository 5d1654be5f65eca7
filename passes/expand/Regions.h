// Building and reusing the scalar regions of reductions, scans and sorts.

#ifndef HLOC_PASSES_EXPAND_REGIONS_H
#define HLOC_PASSES_EXPAND_REGIONS_H

#include "passes/common/Rewriting.h"

namespace hloc {

/// What `value` of `region` is at each index, if the region's arguments are the
/// elements of `tensors` there. A tensor that is not needed may be null.
Replacement applyRegion(HloBuilder &b, Region &region, ValueRange values,
                        ArrayRef<Value> tensors, ArrayRef<int64_t> shape);
/// The same for all that the region returns.
Replacement applyRegion(HloBuilder &b, Region &region, ValueRange tensors);

/// An op of that name, such as add, on two values of any one type.
Value applyMonoid(HloBuilder &b, OperationName name, ValueRange sides);

/// Gives an empty region a scalar argument for each of `like`, and a body that
/// returns what `build` makes of them.
void fillRegion(HloBuilder &b, Region &region, ValueRange like,
                function_ref<Replacement(ValueRange)> build);

/// A reduction whose body is what `combine` builds.
Replacement reduceWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                       ArrayRef<int64_t> dims,
                       function_ref<Replacement(ValueRange)> combine);
/// One with a copy of `body`.
Replacement reduceWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                       ArrayRef<int64_t> dims, Region &body);

/// A stable sort. `precedes` builds the comparator from its arguments.
SortOp buildSort(HloBuilder &b, ValueRange inputs, int64_t dim,
                 function_ref<Value(ValueRange)> precedes);

/// As in hloc.scan.
struct ScanOptions {
  size_t results;
  bool isBackward = false;
  Value wanted;
};
/// The totals of a hloc.scan whose body is what `combine` builds.
Replacement scanWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                     ScanOptions options,
                     function_ref<Replacement(ValueRange)> combine);

} // namespace hloc

#endif // HLOC_PASSES_EXPAND_REGIONS_H
