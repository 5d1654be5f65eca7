// The part of a tensor that a run needs, where sizes vary.
//
// A limit is on one digit of the offset, so no reshape changes it. Of a
// [8, 512, 64] whose second dimension has the extent in row 3 of the size
// table:
//
//   {stride = 64, count = 512, unit = 1, row = 3}

#ifndef HLOC_IR_SIZES_LIMITS_H
#define HLOC_IR_SIZES_LIMITS_H

#include "ir/sizes/SizeTable.h"

namespace hloc {

/// An offset is within it if `offset / stride % count * unit` is below the
/// size.
struct Limit {
  bool operator==(const Limit &) const = default;

  /// What it says of a dimension with this stride and size, as a limit on the
  /// index along that. Nothing if their digits do not meet.
  std::optional<Limit> along(int64_t ownStride, int64_t size) const;

  int64_t stride, count, unit;
  SizeRow row;
};

/// An offset must be within all.
using Limits = SmallVector<Limit, 2>;

Limits getLimits(Operation *op, StringRef attribute);
void setLimits(Operation *op, StringRef attribute, ArrayRef<Limit> limits);

/// Whether a kernel, or an op in it, has any. Its last operand is then the size
/// table.
bool hasLimits(Operation *kernel);

/// Limits that hold all that either holds.
Limits unite(ArrayRef<Limit> first, ArrayRef<Limit> second);

} // namespace hloc

#endif // HLOC_IR_SIZES_LIMITS_H
