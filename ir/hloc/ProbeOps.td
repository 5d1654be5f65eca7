// The ops of the hloc dialect that only a probed program has.

#ifndef HLOC_IR_HLOC_PROBE_OPS_TD
#define HLOC_IR_HLOC_PROBE_OPS_TD

include "ir/hloc/HlocBase.td"
include "ir/stablehlo/StablehloOpClasses.td"

// The effect keeps them alive, and in their order.
class DebugOp<string mnemonic>
    : Op<HlocDialect, mnemonic, [MemoryEffects<[MemWrite]>]>;

defvar GuardedValue =
    "$operand (`if` $guard^)? attr-dict `:` type($operand) (`,` type($guard)^)?";

def LabelOp : DebugOp<"label"> {
  let summary = "What the saved graph calls a tensor, and the op that made it";
  let description = [{
    For where locations do not tell. Where `guard` is false, the value was
    computed although the graph would not have computed it. Inserting probes
    removes every label.
  }];
  let arguments = (ins AnyTensor:$operand, Optional<0DTensorOf<[I1]>>:$guard,
                       StrAttr:$label, StrAttr:$op);
  let assemblyFormat = !strconcat("$label $op ", GuardedValue);
}

def ProbeOp : DebugOp<"probe"> {
  let summary = "Shows a value to the run's watches";
  let description = [{
    `number` is a row of the function's `hloc.probes`. The value is read on the
    device that holds it. `guard` is that of a label.
  }];
  let arguments = (ins Tensor:$operand, Optional<0DTensorOf<[I1]>>:$guard,
                       I64Attr:$number);
  let assemblyFormat = !strconcat("$number ", GuardedValue);
}

def TripOp : DebugOp<"trip"> {
  let summary = "Counts the trips of a loop that holds probes";
  let description = [{
    `first` stands before the loop, and the other form ends its body. `depth` is
    the number of loops around that one. The count survives unrolling, which a
    counter of the generated code would not.
  }];
  let arguments = (ins I64Attr:$depth, UnitAttr:$first);
  let assemblyFormat = "(`first` $first^)? `at` $depth attr-dict";
}

#endif // HLOC_IR_HLOC_PROBE_OPS_TD
