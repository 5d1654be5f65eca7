// Follows one element of a tensor back through the ops that made it.

#ifndef HLOC_PASSES_ATTENTION_SITES_H
#define HLOC_PASSES_ATTENTION_SITES_H

#include "ir/analysis/Strides.h"
#include "ir/builder/HloBuilder.h"

namespace hloc {

/// The value of a splat of floats.
std::optional<double> getNumber(Value value);

/// Of some variables together.
int64_t getExtent(ArrayRef<IndexExpr> variables);

template <typename Op>
bool isMadeBy(const Site &site) {
  return isa_and_nonnull<Op>(site.value.getDefiningOp());
}

/// Goes back through views, and conversions between f16, bf16 and f32.
Site peel(IndexContext &context, Site site);
/// Of the pointwise op that made `site`, as it is.
Site getOperand(const Site &site, unsigned number);

/// Whether the variables count through all of the value, in some order.
bool isSpannedBy(IndexContext &context, const Site &site,
                 ArrayRef<Index> variables);
/// Such a value, with one dimension for each list of variables.
Value arrange(IndexContext &context, HloBuilder &b, const Site &site,
              ArrayRef<Index> variables);

/// With size 1 along all dimensions but the last that it only repeats along.
Value dropRepeats(HloBuilder &b, Value value);

} // namespace hloc

#endif // HLOC_PASSES_ATTENTION_SITES_H
