// The passes from imported IR to a scheduled program, in the order they run.

#ifndef HLOC_PASSES_TD
#define HLOC_PASSES_TD

include "mlir/Pass/PassBase.td"

class HlocPass<string flag> : Pass<flag, "mlir::func::FuncOp"> {
  let dependentDialects = ["hloc::HlocDialect"];
}

def InsertProbesPass : HlocPass<"hloc-insert-probes"> {
  let summary = "Probe the tensors of the saved graph that a glob matches";
  let description = [{
    Afterwards no label remains, and the function's `hloc.probes` describes each
    probe.
  }];
  let options = [
    ListOption<"globs", "glob", "std::string", "Names of tensors">,
    Option<"withOperands", "with-operands", "bool", "false",
           "Also probe what they are computed from, as finding a NaN needs">
  ];
}

def AssignDevicesPass : HlocPass<"hloc-assign-devices"> {
  let summary = "Give every op a device, and record why";
  let options = [
    Option<"device", "device", "std::string", "\"cpu\"",
           "The target's default device">,
    ListOption<"rules", "place", "std::string", "GLOB=DEVICE; the last wins">,
    Option<"strict", "strict", "bool", "false",
           "Refuse to move a node from the device that it asked for">
  ];
}

def InsertTransfersPass : HlocPass<"hloc-insert-transfers"> {
  let summary = "Copy each value to the other devices that need it";
}

def PartitionPass : HlocPass<"hloc-partition"> {
  let summary = "Turn a sharded function into the one that each device runs";
  let description = [{
    Afterwards every tensor is a shard, `hloc.collective` moves data between
    devices, and arguments and results say how they are cut.
  }];
}

def CallCollectivesPass : HlocPass<"hloc-call-collectives"> {
  let summary = "Turn collectives into calls, which on a GPU are waited for later";
}

def SimplifyPass : HlocPass<"hloc-simplify"> {
  let summary = "Remove work without changing any value";
  let description = [{
    Afterwards no op but a constant or control flow has an empty result, and a
    counted loop has its `trip_count`.
  }];
}

def RecordStatusPass : HlocPass<"hloc-record-status"> {
  let summary = "Return the status of every factorization";
}

def CallSolversPass : HlocPass<"hloc-call-solvers"> {
  let summary = "Turn each hloc.solver into a call of LAPACK or cuSOLVER";
  let description = [{
    Afterwards a kernel of ours can do each solver that remains.
  }];
  let options = [
    Option<"always", "always", "bool", "false",
           "Also where the matrix is small enough for a kernel of ours">,
    Option<"never", "never", "bool", "false",
           "Only where no kernel of ours can do it">
  ];
}

def CallFftPass : HlocPass<"hloc-call-fft"> {
  let summary = "Turn Fourier transforms on a GPU into cuFFT calls";
  let options = [Option<"always", "always", "bool", "false",
                        "Also where the transform is short">];
}

def FoldCodesPass : HlocPass<"hloc-fold-codes"> {
  let summary = "Quantize constant weights at compile time";
}

def FoldScalesPass : HlocPass<"hloc-fold-scales"> {
  let summary = "Fold the constant scales after a convolution into its weights";
}

def PropagateLayoutsPass : HlocPass<"hloc-propagate-layouts"> {
  let summary = "Keep features last from one convolution to the next";
}

def CallConvolutionsPass : HlocPass<"hloc-call-convolutions"> {
  let summary = "Turn convolutions on a GPU, and their gradients, into cuDNN calls";
  let options = [
    Option<"always", "always", "bool", "false",
           "Also where the op is small enough for a kernel of ours">,
    Option<"allowTf32", "allow-tf32", "bool", "false",
           "Let f32 convolutions use TF32, Winograd's method or FFTs">
  ];
}

def ExpandWindowsPass : HlocPass<"hloc-expand-windows"> {
  let summary = "Write convolution and pooling as products and reductions";
}

def GroupScattersPass : HlocPass<"hloc-group-scatters"> {
  let summary = "Let no thread of a GPU apply many updates of a scatter";
}

def WriteOutSearchesPass : HlocPass<"hloc-write-out-searches"> {
  let summary = "Write out the trips of a binary search on a GPU, so they fuse";
}

def ExpandSortPass : HlocPass<"hloc-expand-sort"> {
  let summary = "Write each sort as a radix sort, or as a network and gathers";
}

def MultiplyIntegersPass : HlocPass<"hloc-multiply-integers"> {
  let summary = "Sum products of quantized bytes as integers, and scale the sum";
  let options = [Option<"unsignedLeft", "unsigned-left", "bool", "true",
                        "Whether the CPU multiplies unsigned by signed bytes">];
}

def RaiseAttentionPass : HlocPass<"hloc-raise-attention"> {
  let summary = "Make one op of two products on a GPU with a softmax between";
  let options = [Option<"always", "always", "bool", "false",
                        "Also where it is too small to fill a tile">];
}

def CallAttentionPass : HlocPass<"hloc-call-attention"> {
  let summary = "Turn attention in f16 or bf16 on a GPU into a cuDNN call";
  let options = [Option<"always", "always", "bool", "false",
                        "Also for the few queries of decoding">];
}

def RewriteLibrariesPass : HlocPass<"hloc-rewrite-libraries"> {
  let summary = "Turn matmuls and solvers on a GPU into library calls";
  let options = [
    Option<"always", "always", "bool", "false",
           "Also where the op is small enough for a kernel of ours">,
    Option<"allowTf32", "allow-tf32", "bool", "false",
           "Let f32 matmuls round their operands to TF32">
  ];
}

def BlockSolversPass : HlocPass<"hloc-block-solvers"> {
  let summary = "Reduce solvers to small lower-triangular ones and matmuls";
  let description = [{
    Afterwards every Cholesky is lower, every triangular solve is left, lower
    and not transposed, and each is small enough for one kernel.
  }];
}

def TileAttentionPass : HlocPass<"hloc-tile-attention"> {
  let summary = "Give each attention its tile, and split the keys of few queries";
  let options = [Option<"allowTf32", "allow-tf32", "bool", "false",
                        "Let f32 attention round its operands to TF32">];
}

def TileProductsPass : HlocPass<"hloc-tile-products"> {
  let summary = "Cut products of matrices on a GPU into tiles";
  let options = [Option<"allowTf32", "allow-tf32", "bool", "false",
                        "Let f32 products round their operands to TF32">];
}

def AssignLayoutsPass : HlocPass<"hloc-assign-layouts"> {
  let summary = "Give each matmul the operand layouts that its kernel wants";
  let description = [{
    Afterwards no `stablehlo.dot_general` remains: each is a
    `hloc.packed_matmul` or a reduction of products.
  }];
  let options = [
    Option<"vectorBytes", "vector-bytes", "int64_t", "64",
           "The width of the CPU's vector registers">,
    Option<"registers", "registers", "int64_t", "32", "How many it has">,
    Option<"sumsBytes", "sums-bytes", "bool", "true",
           "Whether one instruction sums four products of bytes">,
    Option<"sumsBf16", "sums-bf16", "bool", "false",
           "Whether to sum products of bf16 in pairs, flushing subnormals">
  ];
}

def SplitReductionsPass : HlocPass<"hloc-split-reductions"> {
  let summary = "Widen narrow accumulators and split long reductions";
}

def KeepContractionsPass : HlocPass<"hloc-keep-contractions"> {
  let summary = "Give a probe its own product where an FMA takes the first";
}

def DropResultsPass : HlocPass<"hloc-drop-results"> {
  let summary = "Leave a probed program only what its probes need";
}

def MergeReductionsPass : HlocPass<"hloc-merge-reductions"> {
  let summary = "Do several reductions of one tensor in one pass over it";
}

def LimitWorkPass : HlocPass<"hloc-limit-work"> {
  let summary = "Where sizes vary, find the part of each value that is needed";
  let description = [{
    Afterwards ops have `hloc.limits` and `hloc.summed_limits`, and no `hloc.need`
    remains.
  }];
}

def FusePass : HlocPass<"hloc-fuse"> {
  let summary = "Group ops into kernels";
  let description = [{
    Afterwards only fusions, library calls, control flow, checks, copies,
    constants and reshapes, which move no data, remain outside of fusions.
  }];
}

def ChainRowsPass : HlocPass<"hloc-chain-rows"> {
  let summary = "Take a few rows at a time through attention's three kernels";
}

def TileStencilsPass : HlocPass<"hloc-tile-stencils"> {
  let summary = "Keep a stencil's tiles in shared memory, for several steps";
}

def DoubleLoopsPass : HlocPass<"hloc-double-loops"> {
  let summary = "Do two trips at a time where that saves copying a carried value";
}

def SchedulePass : HlocPass<"hloc-schedule"> {
  let summary = "Order kernels to save memory and copies";
}

def InsertCopiesPass : HlocPass<"hloc-insert-copies"> {
  let summary = "Copy values that cannot share the buffer they are tied to";
}

def AssignBuffersPass : HlocPass<"hloc-assign-buffers"> {
  let summary = "Give every value a buffer";
}

def GroupKernelsPass : HlocPass<"hloc-group-kernels"> {
  let summary = "Let neighbouring steps on a GPU share a launch";
}

def PackBuffersPass : HlocPass<"hloc-pack-buffers"> {
  let summary = "Give every temporary an offset";
}

def VerifyPhasePass : HlocPass<"hloc-verify-phase"> {
  let summary = "Check what a phase promises to the later ones";
  let options = [Option<"phase", "phase", "Phase", "Phase::Scheduled", "", [{
    ::llvm::cl::values(
      clEnumValN(Phase::Placed, "placed", "Each op and its operands share a device"),
      clEnumValN(Phase::Lowered, "lowered", "Kernels or libraries can do every op"),
      clEnumValN(Phase::Fused, "fused", "Only steps remain outside of kernels"),
      clEnumValN(Phase::Scheduled, "scheduled", "Each value has room on its device"))
  }]>];
}

#endif // HLOC_PASSES_TD
