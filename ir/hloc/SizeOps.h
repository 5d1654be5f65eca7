// The op of the hloc dialect that only a program with varying sizes has.

#ifndef HLOC_IR_HLOC_SIZEOPS_H
#define HLOC_IR_HLOC_SIZEOPS_H

#include "ir/hloc/Hloc.h"

#define GET_OP_CLASSES
#include "ir/SizeOps.h.inc"

#endif // HLOC_IR_HLOC_SIZEOPS_H
