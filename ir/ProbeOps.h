// The ops of the hloc dialect that only a probed program has.

#ifndef HLOC_IR_PROBEOPS_H
#define HLOC_IR_PROBEOPS_H

#include "ir/Hloc.h"

#define GET_OP_CLASSES
#include "ir/ProbeOps.h.inc"

namespace hloc {

/// On a function: its ops are not tensors of the saved graph, unless they have
/// a label or came from a module inside of it.
constexpr StringLiteral kLabelledAttr = "hloc.labelled";

/// What a label gives as the op of a function's arguments.
constexpr StringLiteral kInputOp = "input", kVariableOp = "variable";

} // namespace hloc

#endif // HLOC_IR_PROBEOPS_H
