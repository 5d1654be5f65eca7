// The op of the hloc dialect that only a program with varying sizes has.

#ifndef HLOC_IR_HLOC_SIZE_OPS_TD
#define HLOC_IR_HLOC_SIZE_OPS_TD

include "ir/hloc/HlocBase.td"
include "ir/stablehlo/StablehloOpClasses.td"

def NeedOp : Op<HlocDialect, "need", [Pure, AllTypesMatch<["operand", "result"]>]> {
  let summary = "Only the elements within some sizes matter";
  let description = [{
    `sizes` has a row of the function's size table for each dimension, or 0 for
    all of it. Within those the result is the operand, and elsewhere arbitrary.
  }];
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$sizes);
  let results = (outs Tensor:$result);
  let assemblyFormat = "$operand `within` $sizes attr-dict `:` type($operand)";
  let hasVerifier = 1;
}

#endif // HLOC_IR_HLOC_SIZE_OPS_TD
