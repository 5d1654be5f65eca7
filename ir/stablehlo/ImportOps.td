// The StableHLO ops that import expands or refuses, so that the optimizer never
// sees them. Names, operands and attributes are the specification's.

#ifndef HLOC_IR_STABLEHLO_IMPORT_OPS_TD
#define HLOC_IR_STABLEHLO_IMPORT_OPS_TD

include "ir/stablehlo/StablehloOpClasses.td"

def IntList : Type<And<[IntTensor.predicate, HasAnyRankOfPred<[1]>]>,
                       "a list of integers", "::mlir::RankedTensorType">;
def ScalarI32 : 0DTensorOf<[I32]>;

//===--- Transforms and random numbers ------------------------------------===//

def FftOp : PureOp<"fft"> {
  let arguments = (ins InexactTensor:$operand, FftTypeAttr:$fft_type,
                       DenseI64ArrayAttr:$fft_length);
  let assemblyFormat =
      Typed<"$operand `,` `type` `=` $fft_type `,` `length` `=` $fft_length">.format;
}

def RngOp : HloOp<"rng", [Inferred, AllElementTypesMatch<["a", "b", "result"]>]> {
  let arguments = (ins Tensor:$a, Tensor:$b, IntList:$shape,
                       RngDistributionAttr:$rng_distribution);
  let results = (outs Tensor:$result);
  let assemblyFormat = Typed<[{
    $a `,` $b `,` $shape `,` `distribution` `=` $rng_distribution
  }]>.format;
}

def RngBitGeneratorOp : HloOp<"rng_bit_generator",
    [Pure, Inferred, AllElementTypesMatch<["initial_state", "output_state"]>]> {
  let arguments = (ins RngAlgorithmAttr:$rng_algorithm, IntTensor:$initial_state);
  let results = (outs IntTensor:$output_state,
                      HloTensor<"suf", "a tensor of integers or floats">:$output);
  let assemblyFormat =
      Typed<"$initial_state `,` `algorithm` `=` $rng_algorithm">.format;
}

def MapOp : RegionOp<"map"> {
  let arguments = (ins Variadic<Tensor>:$inputs, DenseI64ArrayAttr:$dimensions);
  let results = (outs Tensor:$result);
  let regions = (region SizedRegion<1>:$computation);
}

//===--- Batch normalization ----------------------------------------------===//

class BatchNormOp<string mnemonic, dag features>
    : HloOp<mnemonic, [Pure, Inferred, SameOperandsAndResultElementType]> {
  let arguments = !con((ins FloatTensor:$operand, FloatTensor:$scale), features,
                       (ins F32Attr:$epsilon, I64Attr:$feature_index));
}

def BatchNormInferenceOp : BatchNormOp<"batch_norm_inference",
    (ins FloatTensor:$offset, FloatTensor:$mean, FloatTensor:$variance)> {
  let results = (outs FloatTensor:$result);
}

def BatchNormTrainingOp
    : BatchNormOp<"batch_norm_training", (ins FloatTensor:$offset)> {
  let results = (outs FloatTensor:$output, FloatTensor:$batch_mean,
                      FloatTensor:$batch_var);
}

def BatchNormGradOp : BatchNormOp<"batch_norm_grad",
    (ins FloatTensor:$mean, FloatTensor:$variance, FloatTensor:$grad_output)> {
  let results = (outs FloatTensor:$grad_operand, FloatTensor:$grad_scale,
                      FloatTensor:$grad_offset);
}

//===--- Tuples and tokens ------------------------------------------------===//

def TupleOp : HloOp<"tuple", [Pure]> {
  let arguments = (ins Variadic<AnyType>:$val);
  let results = (outs AnyTuple:$result);
  let assemblyFormat =
      "$val attr-dict `:` custom<TupleTypes>(type($val), type($result))";
  let hasVerifier = 1;
}

def GetTupleElementOp : HloOp<"get_tuple_element", [Pure]> {
  let arguments = (ins AnyTuple:$operand,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$index);
  let results = (outs AnyType:$result);
  let assemblyFormat = Typed<"$operand `[` $index `]`">.format;
  let hasVerifier = 1;
}

def AfterAllOp : HloOp<"after_all", [Pure]> {
  let arguments = (ins Variadic<TokenType>:$inputs);
  let results = (outs TokenType:$result);
  let hasCustomAssemblyFormat = 1;
}

def CreateTokenOp : HloOp<"create_token", [Pure]> {
  let results = (outs TokenType:$output);
  let assemblyFormat = "attr-dict `:` qualified(type($output))";
}

//===--- Shapes given as operands -----------------------------------------===//

// Until those operands are constants, inferShapes gives the declared shape.
class DynamicOp<string mnemonic, list<Trait> traits = []>
    : HloOp<mnemonic, traits # [Pure, InferShapes]> {
  let results = (outs Tensor:$result);
  let extraClassDeclaration = [{
    ::llvm::LogicalResult inferShapes(::llvm::SmallVectorImpl<Shape> &shapes) {
      return inferThroughStaticForm(*this, shapes);
    }
  }];
}

defvar KeepsElement = AllElementTypesMatch<["operand", "result"]>;

def DynamicBroadcastInDimOp : DynamicOp<"dynamic_broadcast_in_dim", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, IntList:$output_dimensions,
                       DenseI64ArrayAttr:$broadcast_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$known_expanding_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$known_nonexpanding_dimensions);
  let assemblyFormat = Typed<[{
    $operand `,` $output_dimensions `,` `dims` `=` $broadcast_dimensions
  }]>.format;
}

def DynamicIotaOp : DynamicOp<"dynamic_iota"> {
  let arguments = (ins IntList:$output_shape, I64Attr:$iota_dimension);
  let results = (outs NumberTensor:$result);
  let assemblyFormat = Typed<"$output_shape `,` `dim` `=` $iota_dimension">.format;
}

def DynamicReshapeOp : DynamicOp<"dynamic_reshape", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, IntList:$output_shape);
  let assemblyFormat = Typed<"operands">.format;
}

def DynamicPadOp : DynamicOp<"dynamic_pad",
    [AllElementTypesMatch<["operand", "padding_value", "result"]>]> {
  let arguments = (ins Tensor:$operand, Tensor:$padding_value,
                       IntList:$edge_padding_low, IntList:$edge_padding_high,
                       IntList:$interior_padding);
  let assemblyFormat = Typed<"operands">.format;
}

def RealDynamicSliceOp : DynamicOp<"real_dynamic_slice", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, IntList:$start_indices,
                       IntList:$limit_indices, IntList:$strides);
  let assemblyFormat = Typed<"operands">.format;
}

def DynamicGatherOp : DynamicOp<"dynamic_gather", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, IntTensor:$start_indices,
                       IntList:$slice_sizes,
                       GatherDimensionsAttr:$dimension_numbers,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted);
}

def DynamicConvOp : DynamicOp<"dynamic_conv"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, IntTensor:$padding,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation,
                       OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
                       OptionalAttr<DenseBoolArrayAttr>:$window_reversal,
                       ConvDimensionsAttr:$dimension_numbers,
                       ConfinedAttr<I64Attr, [IntPositive]>:$feature_group_count,
                       ConfinedAttr<I64Attr, [IntPositive]>:$batch_group_count,
                       OptionalAttr<ArrayAttr>:$precision_config);
}

def GetDimensionSizeOp : PureOp<"get_dimension_size"> {
  let arguments = (ins Tensor:$operand, I64Attr:$dimension);
  let results = (outs ScalarI32:$result);
  let assemblyFormat = Typed<"$operand `,` `dim` `=` $dimension">.format;
}

def SetDimensionSizeOp : DynamicOp<"set_dimension_size", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, ScalarI32:$size, I64Attr:$dimension);
  let assemblyFormat = Typed<"$operand `,` $size `,` `dim` `=` $dimension">.format;
}

//===--- Several devices --------------------------------------------------===//

// Groups may be a table of ids or name the axes of a mesh.
defvar Groups = (ins AnyAttr:$replica_groups);
defvar Channel = (ins OptionalAttr<AnyAttr>:$channel_handle);
defvar GlobalIds = (ins UnitAttr:$use_global_device_ids);
// With it, the last operand says which participant is the root.
defvar DynamicRoot = (ins UnitAttr:$has_dynamic_root);

class AmongDevicesOp<string mnemonic> : HloOp<mnemonic, [InferShapes]> {
  let results = (outs Variadic<Tensor>);
  let extraClassDeclaration = [{
    ::llvm::LogicalResult inferShapes(::llvm::SmallVectorImpl<Shape> &shapes) {
      return inferCollectiveShapes(*this, shapes);
    }
  }];
}

def AllGatherOp : AmongDevicesOp<"all_gather"> {
  let arguments = !con((ins Variadic<Tensor>:$inputs, I64Attr:$all_gather_dim),
                       Groups, Channel, GlobalIds);
}

def AllReduceOp : AmongDevicesOp<"all_reduce"> {
  let arguments = !con((ins Variadic<Tensor>:$inputs), Groups, Channel, GlobalIds);
  let regions = (region SizedRegion<1>:$computation);
}

def AllToAllOp : AmongDevicesOp<"all_to_all"> {
  let arguments = !con((ins Variadic<Tensor>:$inputs, I64Attr:$split_dimension,
                            I64Attr:$concat_dimension,
                            ConfinedAttr<I64Attr, [IntPositive]>:$split_count),
                       Groups, Channel);
}

def ReduceScatterOp : AmongDevicesOp<"reduce_scatter"> {
  let arguments = !con((ins Tensor:$operand, I64Attr:$scatter_dimension),
                       Groups, Channel, GlobalIds);
  let regions = (region SizedRegion<1>:$computation);
}

def CollectiveBroadcastOp : AmongDevicesOp<"collective_broadcast"> {
  let arguments =
      !con((ins Variadic<Tensor>:$inputs), Groups, Channel, DynamicRoot);
}

def CollectiveReduceOp : AmongDevicesOp<"collective_reduce"> {
  let arguments = !con((ins Variadic<Tensor>:$inputs), Groups, Channel,
                       GlobalIds, DynamicRoot);
  let regions = (region SizedRegion<1>:$computation);
}

def CollectivePermuteOp : AmongDevicesOp<"collective_permute"> {
  let arguments =
      !con((ins Tensor:$operand, I64ElementsAttr:$source_target_pairs), Channel);
}

def CrossReplicaSumOp : AmongDevicesOp<"cross-replica-sum"> {
  let arguments = !con((ins Tensor:$operand), Groups);
}

class ProcessIdOp<string mnemonic> : HloOp<mnemonic, [Pure]> {
  let results = (outs 0DTensorOf<[UI32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
def PartitionIdOp : ProcessIdOp<"partition_id">;
def ReplicaIdOp : ProcessIdOp<"replica_id">;

def AsyncStartOp : HloOp<"async_start"> {
  let arguments = (ins Variadic<Tensor>:$inputs);
  let results = (outs FutureType:$result);
  let regions = (region SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
}

def AsyncDoneOp : HloOp<"async_done"> {
  let arguments = (ins FutureType:$operand);
  let results = (outs Variadic<Tensor>);
  let hasVerifier = 1;
}

//===--- Talking to the host ----------------------------------------------===//

defvar Transfer = (ins AnyAttr:$channel_handle,
                       OptionalAttr<BoolAttr>:$is_host_transfer,
                       OptionalAttr<I64ElementsAttr>:$source_target_pairs);

def InfeedOp : HloOp<"infeed"> {
  let arguments = (ins TokenType:$token, OptionalAttr<StrAttr>:$infeed_config,
                       OptionalAttr<ArrayAttr>:$layout);
  let results = (outs Variadic<AnyType>);
}

def OutfeedOp : HloOp<"outfeed"> {
  let arguments = (ins Variadic<AnyType>:$inputs, TokenType:$token,
                       OptionalAttr<StrAttr>:$outfeed_config);
  let results = (outs TokenType:$result);
}

def RecvOp : HloOp<"recv"> {
  let arguments = !con((ins TokenType:$token), Transfer);
  let results = (outs Variadic<AnyType>);
}

def SendOp : HloOp<"send"> {
  let arguments = !con((ins Variadic<AnyType>:$inputs, TokenType:$token), Transfer);
  let results = (outs TokenType:$result);
}

//===--- Quantization -----------------------------------------------------===//

class QuantizingOp<string mnemonic> : HloOp<mnemonic, [Pure]> {
  let arguments = (ins AnyRankedTensor:$operand);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $operand attr-dict `:` custom<UnaryTypes>(type($operand), type($result))
  }];
}
def UniformDequantizeOp : QuantizingOp<"uniform_dequantize">;
def UniformQuantizeOp : QuantizingOp<"uniform_quantize">;

//===--- Deprecated, but still in files -----------------------------------===//

def BroadcastOp : PureOp<"broadcast", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$broadcast_sizes);
  let assemblyFormat = Typed<"$operand `,` `sizes` `=` $broadcast_sizes">.format;
}

def DotOp : PureOp<"dot"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs,
                       OptionalAttr<ArrayAttr>:$precision_config);
  let assemblyFormat =
      Typed<"$lhs `,` $rhs `` custom<Precision>($precision_config)">.format;
}

def EinsumOp : PureOp<"einsum"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, StrAttr:$einsum_config);
  let assemblyFormat = Typed<"$lhs `,` $rhs `,` `config` `=` $einsum_config">.format;
}

def UnaryEinsumOp : PureOp<"unary_einsum"> {
  let arguments = (ins Tensor:$operand, StrAttr:$einsum_config);
  let assemblyFormat = Typed<"$operand `,` `config` `=` $einsum_config">.format;
}

def TorchIndexSelectOp : PureOp<"torch_index_select", [KeepsElement]> {
  let arguments = (ins Tensor:$operand, IntTensor:$index, I64Attr:$dim,
                       I64Attr:$batch_dims);
}

#endif // HLOC_IR_STABLEHLO_IMPORT_OPS_TD
