// The StableHLO dialect.

#ifndef HLOC_IR_STABLEHLO_STABLEHLO_H
#define HLOC_IR_STABLEHLO_STABLEHLO_H

#include "ir/base/Support.h"

#include "ir/StablehloDialect.h.inc"
#include "ir/StablehloEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ir/StablehloAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/StablehloTypes.h.inc"
#define GET_OP_CLASSES
#include "ir/StablehloOps.h.inc"

#endif // HLOC_IR_STABLEHLO_STABLEHLO_H
