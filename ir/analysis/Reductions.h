// What is known about the body of a reduction.

#ifndef HLOC_IR_ANALYSIS_REDUCTIONS_H
#define HLOC_IR_ANALYSIS_REDUCTIONS_H

#include "ir/stablehlo/Stablehlo.h"

namespace hloc {

/// The op of a body that is one associative and commutative op of its two
/// arguments, such as add, or null.
Operation *getMonoidOp(Region &body);
/// The scalar that a monoid op leaves every value unchanged with, or null if
/// its type has none.
DenseElementsAttr getIdentity(Operation *monoid);

/// Whether the elements may be combined in any order.
bool isReorderable(ReduceOp op);
/// Whether the body's left side is a state and its right side a step, so that
/// it cannot associate: it reads some element on the right alone.
bool isFold(ReduceOp op);
/// Whether several lanes or threads may each reduce a part: in any order, or
/// else each a run of consecutive elements.
bool isShareable(ReduceOp op);
/// What each partial result of a reorderable reduction starts from. Null means
/// its initial value, which then does no harm by being combined many times.
DenseElementsAttr getNeutral(ReduceOp op, size_t input);

/// Whether many neighbouring elements are reduced, which vector lanes or GPU
/// threads then do together.
bool isRowReduction(ReduceOp op);

} // namespace hloc

#endif // HLOC_IR_ANALYSIS_REDUCTIONS_H
