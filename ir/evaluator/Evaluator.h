// The reference evaluator: each op as its specification states it, one element
// at a time. It folds constants, and is the oracle that generated code is
// tested against, so it shares nothing with code generation.

#ifndef HLOC_IR_EVALUATOR_EVALUATOR_H
#define HLOC_IR_EVALUATOR_EVALUATOR_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// The results of an op with static types. Fails, without a diagnostic, if the
/// op is not one that the optimizer takes, or if its regions use a value from
/// outside that is not a constant.
FailureOr<SmallVector<DenseElementsAttr>>
evaluate(Operation *op, ArrayRef<DenseElementsAttr> operands);

/// Hears the number and the value of each probe that is reached.
using ProbeListener = function_ref<void(int64_t, DenseElementsAttr)>;

/// What a region of one block returns.
FailureOr<SmallVector<DenseElementsAttr>>
evaluate(Region &region, ArrayRef<DenseElementsAttr> arguments,
         ProbeListener listener = {});

} // namespace hloc

#endif // HLOC_IR_EVALUATOR_EVALUATOR_H
