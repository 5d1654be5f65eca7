// The ops of the hloc dialect that only a program for several devices has.

#ifndef HLOC_IR_HLOC_SHARDING_OPS_TD
#define HLOC_IR_HLOC_SHARDING_OPS_TD

include "ir/hloc/HlocBase.td"
include "ir/stablehlo/StablehloOpClasses.td"

class ShardingOp<string mnemonic>
    : Op<HlocDialect, mnemonic, [Pure, Inferred, SameOperandsAndResultElementType]> {
  let results = (outs Tensor:$result);
}

def ShardOp : ShardingOp<"shard"> {
  let summary = "Until partitioning: the same tensor, which must lie like this";
  let arguments = (ins Tensor:$operand, ShardingAttr:$sharding);
  let assemblyFormat = Typed<"$operand $sharding">.format;
}

class ManualOp<string mnemonic> : ShardingOp<mnemonic> {
  let description = [{
    Code between the two is written for one place along the `manual` axes, a list
    of sizes and strides. Its values may differ along those, and are never cut
    along them. `sharding` has no other axes.
  }];
  let arguments = (ins Tensor:$operand, ShardingAttr:$sharding,
                       DenseI64ArrayAttr:$manual);
  let assemblyFormat = Typed<"$operand $sharding `manual` $manual">.format;
}
def ToLocalOp : ManualOp<"to_local"> {
  let summary = "Until partitioning: a device's shard, as a tensor of its own";
}
def ToWholeOp : ManualOp<"to_whole"> {
  let summary = "Until partitioning: the tensor of which these are the shards";
}

def DeviceNumberOp : Op<HlocDialect, "device_number", [Pure]> {
  let summary = "Which device this is";
  let description = "Partitioning ends by making it the function's last argument.";
  let results = (outs 0DTensorOf<[I64]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

// Pure, since all devices run one program: they drop or move the same ones.
def CollectiveOp : ShardingOp<"collective"> {
  let summary = "Moves data between devices; see hloc_abi_collective_kind";
  let description = "Pieces lie along the first dimension.";
  let arguments = (ins Tensor:$operand, CollectiveKindAttr:$kind,
                       GroupsAttr:$groups);
  let assemblyFormat = Typed<"$kind ` ` $operand $groups">.format;
}

#endif // HLOC_IR_HLOC_SHARDING_OPS_TD
