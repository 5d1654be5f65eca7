// Recognises the masks that keep what lies past an extent out of a result:
//
//   select(iota < sizes[row], value, fill)

#ifndef HLOC_IR_SIZES_MASKS_H
#define HLOC_IR_SIZES_MASKS_H

#include "ir/analysis/Strides.h"
#include "ir/sizes/SizeTable.h"

namespace hloc {

struct Mask {
  /// Of the select that made `site`.
  static std::optional<Mask> match(IndexContext &context, const Site &site);

  /// What is compared, in terms of the site's index.
  IndexExpr position;
  SizeRow row;
};

} // namespace hloc

#endif // HLOC_IR_SIZES_MASKS_H
