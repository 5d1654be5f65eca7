// The hloc dialect.

#ifndef HLOC_IR_HLOC_HLOC_H
#define HLOC_IR_HLOC_HLOC_H

#include "ir/stablehlo/Stablehlo.h"

#include "ir/HlocDialect.h.inc"
#include "ir/HlocEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ir/HlocAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/HlocTypes.h.inc"
#define GET_OP_CLASSES
#include "ir/HlocOps.h.inc"

#endif // HLOC_IR_HLOC_HLOC_H
