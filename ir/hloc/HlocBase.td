#ifndef HLOC_IR_HLOC_HLOC_BASE_TD
#define HLOC_IR_HLOC_HLOC_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def HlocDialect : Dialect {
  let name = "hloc";
  let cppNamespace = "::hloc";
  let summary = "What the compiler needs and StableHLO lacks";
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let dependentDialects = ["::hloc::StablehloDialect"];
}

def ScratchType : TypeDef<HlocDialect, "Scratch"> {
  let mnemonic = "scratch";
  let summary = "a library's workspace, sized when a session is made";
}

class HlocEnum<string name, list<EnumCase> cases> : I32Enum<name, name, cases> {
  let cppNamespace = "::hloc";
}

def KernelKind : HlocEnum<"KernelKind", [
  // Every result element is computed on its own.
  I32EnumCase<"Loop", 0, "loop">,
  // Reduces each row, perhaps several times, and then writes that row.
  I32EnumCase<"Row", 1, "row">,
  // A hloc.packed_matmul or a hloc.tiled_matmul, and its epilogue.
  I32EnumCase<"Matmul", 2, "matmul">,
  // These are named after their last op.
  I32EnumCase<"Update", 3, "update">,
  I32EnumCase<"Scatter", 4, "scatter">,
  I32EnumCase<"Cholesky", 5, "cholesky">,
  I32EnumCase<"TriangularSolve", 6, "triangular_solve">,
  I32EnumCase<"Sort", 7, "sort_stages">,
  I32EnumCase<"Attention", 8, "attention">,
  I32EnumCase<"Scan", 9, "scan">,
  I32EnumCase<"RadixCount", 10, "radix_count">,
  I32EnumCase<"RadixMove", 11, "radix_move">,
  I32EnumCase<"Selection", 12, "selection">,
  I32EnumCase<"Histogram", 13, "histogram">,
  I32EnumCase<"Stencil", 14, "stencil">,
  I32EnumCase<"Factor", 15, "factor">,
  I32EnumCase<"Transform", 16, "transform">
]>;
def KernelKindAttr : EnumAttr<HlocDialect, KernelKind, "kernel">;

def GroupKind : HlocEnum<"GroupKind", [
  // One block does the steps in order, control flow included.
  I32EnumCase<"Sequence", 0, "sequence">,
  // Each thread does them in order, for one member of a batch.
  I32EnumCase<"Batch", 1, "batch">,
  // They are independent, and each has blocks of its own.
  I32EnumCase<"Parallel", 2, "parallel">
]>;
def GroupKindAttr : EnumAttr<HlocDialect, GroupKind, "group">;

// The values are those of hloc_abi_routine.
def Routine : HlocEnum<"Routine", [
  I32EnumCase<"Gemm", 1, "gemm">,
  I32EnumCase<"Potrf", 2, "potrf">,
  I32EnumCase<"Trsm", 3, "trsm">,
  I32EnumCase<"Getrf", 4, "getrf">,
  I32EnumCase<"Geqrf", 5, "geqrf">,
  I32EnumCase<"Orgqr", 6, "orgqr">,
  I32EnumCase<"Syevd", 7, "syevd">,
  I32EnumCase<"Gesvd", 8, "gesvd">,
  I32EnumCase<"Gesvdj", 9, "gesvdj">,
  I32EnumCase<"Geev", 10, "geev">,
  I32EnumCase<"Gees", 11, "gees">,
  I32EnumCase<"Gehrd", 12, "gehrd">,
  I32EnumCase<"Sytrd", 13, "sytrd">,
  I32EnumCase<"Gtsv", 14, "gtsv">,
  I32EnumCase<"Geqp3", 15, "geqp3">,
  I32EnumCase<"Fft", 16, "fft">,
  I32EnumCase<"ConvForward", 17, "conv_forward">,
  I32EnumCase<"ConvBias", 18, "conv_bias">,
  I32EnumCase<"ConvBackwardData", 19, "conv_backward_data">,
  I32EnumCase<"ConvBackwardFilter", 20, "conv_backward_filter">,
  I32EnumCase<"GemmBias", 21, "gemm_bias">,
  I32EnumCase<"Attention", 22, "attention">,
  I32EnumCase<"Collective", 23, "collective">,
  I32EnumCase<"CollectiveWait", 24, "collective_wait">
]>;
def RoutineAttr : EnumAttr<HlocDialect, Routine, "routine">;

// The values are those of hloc_abi_collective_kind.
def CollectiveKind : HlocEnum<"CollectiveKind", [
  I32EnumCase<"AllSum", 1, "all_sum">,
  I32EnumCase<"AllMax", 2, "all_max">,
  I32EnumCase<"SumScatter", 3, "sum_scatter">,
  I32EnumCase<"AllGather", 4, "all_gather">,
  I32EnumCase<"AllToAll", 5, "all_to_all">,
  I32EnumCase<"Permute", 6, "permute">
]>;
def CollectiveKindAttr : EnumAttr<HlocDialect, CollectiveKind, "collective">;

// The values are those of hloc_abi_buffer_kind.
def BufferKind : HlocEnum<"BufferKind", [
  I32EnumCase<"Input", 1, "input">,
  I32EnumCase<"Output", 2, "output">,
  I32EnumCase<"Constant", 3, "constant">,
  I32EnumCase<"Temporary", 4, "temporary">,
  I32EnumCase<"Scratch", 5, "scratch">,
  I32EnumCase<"Variable", 6, "variable">,
  I32EnumCase<"Seed", 7, "seed">
]>;

def BufferAttr : AttrDef<HlocDialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "A row of the buffer table; see hloc_abi_buffer";
  let description = [{
    The place of a variable is the number of its argument. A constant has none
    until the artifact's weights are laid out.
  }];
  let parameters = (ins EnumParameter<BufferKind>:$kind, "int64_t":$place,
                        "int64_t":$size,
                        OptionalParameter<"::mlir::StringAttr">:$device);
  let assemblyFormat = "`<` $kind `at` $place `size` $size (`on` $device^)? `>`";
}

def PanelsAttr : AttrDef<HlocDialect, "Panels", [ElementsAttrInterface]> {
  let mnemonic = "panels";
  let summary = "A weight as hloc.packed_matmul wants it, not yet written out";
  let description = [{
    Its type is [batch, panels, k, width]. The matrices are a strided view of
    `source`, from element `offset` on. Each of their three dimensions counts
    through a list of (size, stride), the slowest first. The last panel is
    filled up with zero bits.

    With a `line` above 0, neighbours along k share an i32, the first in the
    lowest bits, and every `line` of them begin a new one. Unsigned integers are
    stored less half their range, so that all fields are signed.
  }];
  let parameters = (ins "::mlir::ElementsAttr":$source, "int64_t":$offset,
                        OptionalArrayRefParameter<"int64_t">:$batch,
                        OptionalArrayRefParameter<"int64_t">:$depth,
                        OptionalArrayRefParameter<"int64_t">:$columns,
                        DefaultValuedParameter<"int64_t", "0">:$line,
                        AttributeSelfTypeParameter<"", "::mlir::ShapedType">:$type);
  let assemblyFormat = [{
    `<` $source `at` $offset (`batch` $batch^)? (`depth` $depth^)?
    (`columns` $columns^)? (`line` $line^)? `>`
  }];
  let genVerifyDecl = 1;
}

def ShardingAttr : AttrDef<HlocDialect, "Sharding"> {
  let mnemonic = "sharding";
  let summary = "The axes of devices along which each dimension is cut";
  let description = [{
    `<[2:4, 2:1], [], [?]>` cuts the first of three dimensions into four. An axis
    is `size:stride`, as in hloc_abi_collective. Propagation may add more to a
    dimension that is open, which `?` marks. `cuts` are (dimension, size, stride).
  }];
  let parameters = (ins "int64_t":$rank, ArrayRefParameter<"int64_t">:$cuts,
                        ArrayRefParameter<"int64_t">:$open);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def NumberList : OptionalArrayRefParameter<"int64_t"> {
  let parser = "::hloc::parseDimList($_parser)";
  let printer = "::hloc::printDimList($_printer, $_self)";
}
def NumberOrZero : DefaultValuedParameter<"int64_t", "0">;

def GroupsAttr : AttrDef<HlocDialect, "Groups"> {
  let mnemonic = "groups";
  let summary = "Which devices take part together; see hloc_abi_collective";
  let parameters = (ins "int64_t":$size, NumberList:$axes, NumberList:$from,
                        NumberList:$table, NumberOrZero:$step, NumberOrZero:$shift,
                        NumberOrZero:$begin, NumberOrZero:$end);
  let assemblyFormat = "`<` struct(params) `>`";
}

def ShardsAttr : AttrDef<HlocDialect, "Shards", [ElementsAttrInterface]> {
  let mnemonic = "shards";
  let summary = "A constant of which each device has its own shard";
  let description = [{
    Its type has as many elements as one shard of `whole`. Shards at the end of
    a dimension are filled up with zero bits.
  }];
  let parameters = (ins "::mlir::ElementsAttr":$whole, ShardingAttr:$sharding,
                        AttributeSelfTypeParameter<"", "::mlir::ShapedType">:$type);
  let assemblyFormat = "`<` $whole `by` $sharding `>`";
}

#endif // HLOC_IR_HLOC_HLOC_BASE_TD
