// Ops that take shapes as operands, such as dynamic_pad.

#ifndef HLOC_IR_STABLEHLO_STATICFORMS_H
#define HLOC_IR_STABLEHLO_STATICFORMS_H

#include "ir/stablehlo/ImportOps.h"

namespace hloc {

/// None of any other op.
ValueRange getShapeOperands(Operation *op);

} // namespace hloc

#endif // HLOC_IR_STABLEHLO_STATICFORMS_H
