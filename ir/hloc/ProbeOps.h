// The ops of the hloc dialect that only a probed program has.

#ifndef HLOC_IR_HLOC_PROBEOPS_H
#define HLOC_IR_HLOC_PROBEOPS_H

#include "ir/hloc/Annotations.h"

#define GET_OP_CLASSES
#include "ir/ProbeOps.h.inc"

namespace hloc {

/// What a label gives as the op of a function's arguments.
constexpr StringLiteral kInputOp = "input", kVariableOp = "variable";

} // namespace hloc

#endif // HLOC_IR_HLOC_PROBEOPS_H
