// The StableHLO ops that exist only during import.

#ifndef HLOC_IR_STABLEHLO_IMPORTOPS_H
#define HLOC_IR_STABLEHLO_IMPORTOPS_H

#include "ir/stablehlo/Stablehlo.h"

namespace hloc {

/// On a collective: how many devices take part, once import has read that.
constexpr StringLiteral kGroupSizeAttr = "hloc.group_size";

LogicalResult inferThroughStaticForm(Operation *op,
                                     SmallVectorImpl<Shape> &shapes);
LogicalResult inferCollectiveShapes(Operation *op,
                                    SmallVectorImpl<Shape> &shapes);
} // namespace hloc

#define GET_OP_CLASSES
#include "ir/ImportOps.h.inc"

namespace hloc {

/// For an op that takes shapes as operands, such as dynamic_pad, builds the one
/// that takes them as attributes, unverified and with the same result type.
/// Null for other ops, and until those operands are constants.
Operation *createStaticForm(OpBuilder &builder, Operation *op);

/// A letter for each dimension, as in "ab,bc->ac".
struct Subscripts {
  SmallVector<std::string, 2> operands;
  std::string result;
};
/// Of an einsum or a unary_einsum, with "..." spelled out. Emits an error if
/// they do not fit the ranks of its operands.
FailureOr<Subscripts> getSubscripts(Operation *op);

} // namespace hloc

#endif // HLOC_IR_STABLEHLO_IMPORTOPS_H
