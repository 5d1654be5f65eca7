// The CHLO dialect, which exists only during import.

#ifndef HLOC_IR_CHLO_CHLO_H
#define HLOC_IR_CHLO_CHLO_H

#include "ir/stablehlo/Stablehlo.h"

namespace hloc::chlo {

LogicalResult inferBroadcastShape(Operation *op,
                                  SmallVectorImpl<Shape> &shapes);
/// The result dimension of each dimension of `operand` of a broadcast_* op.
Shape getBroadcastDims(Operation *op, Value operand);

} // namespace hloc::chlo

#include "ir/ChloDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/ChloAttrs.h.inc"
#define GET_OP_CLASSES
#include "ir/ChloOps.h.inc"

namespace hloc::chlo {

/// The dimensions of a ragged_dot's left side that its group sizes may vary
/// along. Their last dimension, the groups, follows these.
Shape getGroupedDims(RaggedDotOp op);

} // namespace hloc::chlo

#endif // HLOC_IR_CHLO_CHLO_H
