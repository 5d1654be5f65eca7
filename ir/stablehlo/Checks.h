// Checks that several verifiers share. Each emits an error at `op`.

#ifndef HLOC_IR_STABLEHLO_CHECKS_H
#define HLOC_IR_STABLEHLO_CHECKS_H

#include "ir/stablehlo/Stablehlo.h"
#include "ir/stablehlo/Window.h"

namespace hloc {

/// "[2, 3]"
std::string toString(ArrayRef<int64_t> list);

LogicalResult checkCount(Operation *op, StringRef what, ArrayRef<int64_t> list,
                         size_t count);
/// `dims` are distinct dimensions of a tensor of rank `rank`.
LogicalResult checkDims(Operation *op, StringRef what, ArrayRef<int64_t> dims,
                        int64_t rank);
LogicalResult checkSameShape(Operation *op, StringRef what, ValueRange values);
LogicalResult checkScalars(Operation *op, StringRef what, ValueRange values);
LogicalResult checkSquare(Operation *op, Value matrices);

/// Types that differ only in sizes not yet known count as equal.
LogicalResult checkTypes(Operation *op, const Twine &what, TypeRange actual,
                         TypeRange expected);
LogicalResult checkRegion(Operation *op, Region &region, StringRef name,
                          TypeRange arguments, TypeRange results);
/// `region` combines two lists of scalars into one of the op's result element
/// types, to which the elements of `inputs` can be promoted.
LogicalResult checkCombiner(Operation *op, Region &region, ValueRange inputs);

/// The elements of a short constant integer tensor, or nothing.
std::optional<Shape> getConstantIntegers(Value value);

/// Nothing if it overflows.
std::optional<int64_t> getPaddedSize(int64_t size, int64_t low, int64_t high,
                                     int64_t interior);

} // namespace hloc

#endif // HLOC_IR_STABLEHLO_CHECKS_H
