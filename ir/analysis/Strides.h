// Where the elements of a view lie, so that a library or a copy can address
// them there.

#ifndef HLOC_IR_ANALYSIS_STRIDES_H
#define HLOC_IR_ANALYSIS_STRIDES_H

#include "ir/analysis/Indexing.h"

namespace hloc {

/// One element of a value.
struct Site {
  IndexExpr getOffset(IndexContext &context) const {
    return linearize(context, index, shapeOf(value));
  }

  Value value;
  Index index;
};

/// The same element, in the first value that is not a view of another.
Site lookThroughViews(IndexContext &context, Site site);
/// Moves on to the same element of the one user, if that is a reshape or a
/// transpose.
bool followUser(IndexContext &context, Site &site);

/// In elements. A dimension of size 1 has stride 0.
struct Strides {
  /// Nothing if `offset` is not a sum of multiples of `variables`.
  static std::optional<Strides> find(IndexExpr offset,
                                     ArrayRef<IndexExpr> variables);
  /// Whether every line along the last dimension is contiguous, and as aligned
  /// as tensor cores need.
  bool hasAlignedLines(Value value) const;

  int64_t offset;
  Shape steps;
};

struct StridedView {
  Value source;
  Strides strides;
};
/// Nothing if the views under `value` are irregular.
std::optional<StridedView> findStridedView(Value value);

/// Whether the views under `value` would cost nothing, since the kernel that
/// computes it could as well write it rearranged.
bool isRearrangedForFree(Value value);

} // namespace hloc

#endif // HLOC_IR_ANALYSIS_STRIDES_H
