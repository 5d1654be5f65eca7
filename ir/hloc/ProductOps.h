// Products that are cut into tiles, and attention.

#ifndef HLOC_IR_HLOC_PRODUCTOPS_H
#define HLOC_IR_HLOC_PRODUCTOPS_H

#include "ir/hloc/Hloc.h"

#define GET_OP_CLASSES
#include "ir/ProductOps.h.inc"

namespace hloc {

/// The type that tensor cores sum such operands in; null if they take none. f32
/// is rounded to TF32.
Type getTensorCoreSumType(Type operand);

} // namespace hloc

#endif // HLOC_IR_HLOC_PRODUCTOPS_H
