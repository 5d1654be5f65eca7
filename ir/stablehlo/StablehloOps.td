// The StableHLO ops that reach the optimizer. Names, operands and attributes
// are the specification's; see it for their meaning. `trip_count` and `grouped`
// are hloc's own, and no file may bring them.

#ifndef HLOC_IR_STABLEHLO_STABLEHLO_OPS_TD
#define HLOC_IR_STABLEHLO_STABLEHLO_OPS_TD

include "ir/stablehlo/StablehloOpClasses.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"

//===--- Pointwise --------------------------------------------------------===//

class Unary<string mnemonic, Type type>
    : PointwiseOp<mnemonic, [SameOperandsAndResultElementType], type> {
  let arguments = (ins type:$operand);
}
class MathFunction<string mnemonic>
    : PointwiseOp<mnemonic, [SameOperandsAndResultElementType, Expensive],
                  InexactTensor> {
  let arguments = (ins InexactTensor:$operand,
                       OptionalAttr<DictionaryAttr>:$result_accuracy);
}
class Binary<string mnemonic, Type type, list<Trait> traits = []>
    : PointwiseOp<mnemonic, traits # [SameOperandsAndResultElementType], type> {
  let arguments = (ins type:$lhs, type:$rhs);
}
class Retyping<string mnemonic, Type from, Type to>
    : PointwiseOp<mnemonic, [], to> {
  let arguments = (ins from:$operand);
}

def CeilOp : Unary<"ceil", FloatTensor>;
def ClzOp : Unary<"count_leading_zeros", IntTensor>;
def FloorOp : Unary<"floor", FloatTensor>;
def NegOp : Unary<"negate", NumberTensor>;
def NotOp : Unary<"not", BitsTensor>;
def PopcntOp : Unary<"popcnt", IntTensor>;
def RoundAwayOp : Unary<"round_nearest_afz", FloatTensor>;
def RoundEvenOp : Unary<"round_nearest_even", FloatTensor>;
def SignOp : Unary<"sign", SignedTensor>;

def CbrtOp : MathFunction<"cbrt">;
def CosOp : MathFunction<"cosine">;
def ExpOp : MathFunction<"exponential">;
def Exp2Op : MathFunction<"exp2">;
def Expm1Op : MathFunction<"exponential_minus_one">;
def LogOp : MathFunction<"log">;
def Log1pOp : MathFunction<"log_plus_one">;
def Log2Op : MathFunction<"log2">;
def LogisticOp : MathFunction<"logistic">;
def RsqrtOp : MathFunction<"rsqrt">;
def SinOp : MathFunction<"sine">;
def SqrtOp : MathFunction<"sqrt">;
def TanOp : MathFunction<"tan">;
def TanhOp : MathFunction<"tanh">;

def AddOp : Binary<"add", Tensor>;
def AndOp : Binary<"and", BitsTensor>;
def Atan2Op : Binary<"atan2", InexactTensor, [Expensive]>;
def DivOp : Binary<"divide", NumberTensor, [Expensive]>;
def MaxOp : Binary<"maximum", Tensor>;
def MinOp : Binary<"minimum", Tensor>;
def MulOp : Binary<"multiply", Tensor>;
def OrOp : Binary<"or", BitsTensor>;
def PowOp : Binary<"power", NumberTensor, [Expensive]>;
def RemOp : Binary<"remainder", NumberTensor, [Expensive]>;
def ShiftLeftOp : Binary<"shift_left", IntTensor>;
def ShiftRightArithmeticOp : Binary<"shift_right_arithmetic", IntTensor>;
def ShiftRightLogicalOp : Binary<"shift_right_logical", IntTensor>;
def SubOp : Binary<"subtract", NumberTensor>;
def XorOp : Binary<"xor", BitsTensor>;

def AbsOp : Retyping<"abs", SignedTensor, SignedTensor>;
def ConvertOp : Retyping<"convert", Tensor, Tensor>;
def ImagOp : Retyping<"imag", InexactTensor, FloatTensor>;
def IsFiniteOp : Retyping<"is_finite", FloatTensor, BoolTensor>;
def RealOp : Retyping<"real", InexactTensor, FloatTensor>;

def ComplexOp : PointwiseOp<"complex", [], ComplexTensor> {
  let arguments = (ins FloatTensor:$lhs, FloatTensor:$rhs);
}

def ClampOp : PointwiseOp<"clamp", [SameOperandsAndResultElementType], Tensor> {
  let arguments = (ins Tensor:$min, Tensor:$operand, Tensor:$max);
}

def FmaOp : PointwiseOp<"fma", [SameOperandsAndResultElementType], FloatTensor> {
  let arguments = (ins FloatTensor:$a, FloatTensor:$b, FloatTensor:$c);
}

def SelectOp : PointwiseOp<"select",
    [AllElementTypesMatch<["on_true", "on_false", "result"]>], Tensor> {
  let arguments = (ins BoolTensor:$pred, Tensor:$on_true, Tensor:$on_false);
}

def CompareOp : PureOp<"compare",
    [Pointwise, AllElementTypesMatch<["lhs", "rhs"]>]> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs,
                       ComparisonDirectionAttr:$comparison_direction,
                       OptionalAttr<ComparisonTypeAttr>:$compare_type);
  let results = (outs BoolTensor:$result);
  let assemblyFormat = [{
    $comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def ReducePrecisionOp : PureOp<"reduce_precision",
    [Pointwise, SameOperandsAndResultElementType]> {
  let arguments = (ins FloatTensor:$operand,
                       ConfinedAttr<I32Attr, [IntPositive]>:$exponent_bits,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$mantissa_bits);
  let hasCustomAssemblyFormat = 1;
}

def BitcastConvertOp : PureOp<"bitcast_convert"> {
  let arguments = (ins Tensor:$operand);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

//===--- Sources ----------------------------------------------------------===//

def ConstantOp : HloOp<"constant", [Pure, ConstantLike]> {
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Tensor:$result);
  let builders = [OpBuilder<(ins "::mlir::ElementsAttr":$value), [{
    build($_builder, $_state, value.getType(), value);
  }]>];
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def IotaOp : PureOp<"iota"> {
  let arguments = (ins I64Attr:$iota_dimension);
  let results = (outs NumberTensor:$result);
  let assemblyFormat = "`dim` `=` $iota_dimension attr-dict `:` type($result)";
}

//===--- Data movement ----------------------------------------------------===//

class ViewOp<string mnemonic>
    : PureOp<mnemonic, [View, SameOperandsAndResultElementType]>;

def BroadcastInDimOp : ViewOp<"broadcast_in_dim"> {
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$broadcast_dimensions);
  let assemblyFormat = Typed<"$operand `,` `dims` `=` $broadcast_dimensions">.format;
}

def ReshapeOp : ViewOp<"reshape"> {
  let arguments = (ins Tensor:$operand);
  let assemblyFormat = Typed<"$operand">.format;
}

def TransposeOp : ViewOp<"transpose"> {
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = Typed<"$operand `,` `dims` `=` $permutation">.format;
}

def ReverseOp : ViewOp<"reverse"> {
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$dimensions);
  let hasCustomAssemblyFormat = 1;
}

def SliceOp : ViewOp<"slice"> {
  let arguments = (ins Tensor:$operand, DenseI64ArrayAttr:$start_indices,
                       DenseI64ArrayAttr:$limit_indices,
                       DenseI64ArrayAttr:$strides);
  let assemblyFormat =
      Typed<"$operand custom<Ranges>($start_indices, $limit_indices, $strides)">.format;
}

def PadOp : PureOp<"pad", [SameOperandsAndResultElementType]> {
  let arguments = (ins Tensor:$operand, Tensor:$padding_value,
                       DenseI64ArrayAttr:$edge_padding_low,
                       DenseI64ArrayAttr:$edge_padding_high,
                       DenseI64ArrayAttr:$interior_padding);
  let assemblyFormat = Typed<[{
    $operand `,` $padding_value `,` `low` `=` $edge_padding_low `,`
    `high` `=` $edge_padding_high `,` `interior` `=` $interior_padding
  }]>.format;
}

def ConcatenateOp : PureOp<"concatenate", [SameOperandsAndResultElementType]> {
  let arguments = (ins Variadic<Tensor>:$inputs, I64Attr:$dimension);
  let assemblyFormat =
      Typed<"custom<LeadingOperands>($inputs) `dim` `=` $dimension">.format;
}

def DynamicSliceOp : PureOp<"dynamic_slice",
    [AllElementTypesMatch<["operand", "result"]>]> {
  let arguments = (ins Tensor:$operand, Variadic<IntTensor>:$start_indices,
                       DenseI64ArrayAttr:$slice_sizes);
  let assemblyFormat = Typed<[{
    $operand `,` custom<LeadingOperands>($start_indices) `sizes` `=` $slice_sizes
  }]>.format;
}

def DynamicUpdateSliceOp : PureOp<"dynamic_update_slice",
    [AllElementTypesMatch<["operand", "update", "result"]>]> {
  let arguments = (ins Tensor:$operand, Tensor:$update,
                       Variadic<IntTensor>:$start_indices);
  let assemblyFormat = Typed<"operands">.format;
}

def GatherOp : PureOp<"gather", [AllElementTypesMatch<["operand", "result"]>]> {
  let arguments = (ins Tensor:$operand, IntTensor:$start_indices,
                       GatherDimensionsAttr:$dimension_numbers,
                       DenseI64ArrayAttr:$slice_sizes,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted);
}

// `grouped`: there is one row of indices for each update, equal rows are
// adjacent, and the windows of unequal ones are apart.
def ScatterOp : RegionOp<"scatter", [SameVariadicOperandSize]> {
  let arguments = (ins Variadic<Tensor>:$inputs, IntTensor:$scatter_indices,
                       Variadic<Tensor>:$updates,
                       ScatterDimensionsAttr:$scatter_dimension_numbers,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$unique_indices,
                       UnitAttr:$grouped);
  let results = (outs Variadic<Tensor>);
  let regions = (region SizedRegion<1>:$update_computation);
}

//===--- Reductions and contractions --------------------------------------===//

def ReduceOp : RegionOp<"reduce", [SameVariadicOperandSize]> {
  let arguments = (ins Variadic<Tensor>:$inputs, Variadic<Tensor>:$init_values,
                       DenseI64ArrayAttr:$dimensions);
  let results = (outs Variadic<Tensor>);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
}

def ReduceWindowOp : RegionOp<"reduce_window", [SameVariadicOperandSize]> {
  let arguments = (ins Variadic<Tensor>:$inputs, Variadic<Tensor>:$init_values,
                       DenseI64ArrayAttr:$window_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<DenseI64ArrayAttr>:$base_dilations,
                       OptionalAttr<DenseI64ArrayAttr>:$window_dilations,
                       OptionalAttr<I64ElementsAttr>:$padding);
  let results = (outs Variadic<Tensor>);
  let regions = (region SizedRegion<1>:$body);
}

def SelectAndScatterOp : RegionOp<"select_and_scatter"> {
  let arguments = (ins Tensor:$operand, Tensor:$source, Tensor:$init_value,
                       OptionalAttr<DenseI64ArrayAttr>:$window_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<I64ElementsAttr>:$padding);
  let results = (outs Tensor:$result);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
}

def SortOp : RegionOp<"sort"> {
  let arguments = (ins Variadic<Tensor>:$inputs,
                       DefaultValuedOptionalAttr<I64Attr, "-1">:$dimension,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_stable);
  let results = (outs Variadic<Tensor>);
  let regions = (region SizedRegion<1>:$comparator);
}

def DotGeneralOp : PureOp<"dot_general"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs,
                       DotDimensionsAttr:$dot_dimension_numbers,
                       OptionalAttr<ArrayAttr>:$precision_config,
                       OptionalAttr<AnyAttr>:$algorithm);
  let assemblyFormat = Typed<[{
    $lhs `,` $rhs `,`
    custom<DotOptions>($dot_dimension_numbers, $precision_config, $algorithm)
  }]>.format;
}

def ConvolutionOp : PureOp<"convolution"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<I64ElementsAttr>:$padding,
                       OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation,
                       OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
                       OptionalAttr<DenseBoolArrayAttr>:$window_reversal,
                       ConvDimensionsAttr:$dimension_numbers,
                       ConfinedAttr<I64Attr, [IntPositive]>:$feature_group_count,
                       ConfinedAttr<I64Attr, [IntPositive]>:$batch_group_count,
                       OptionalAttr<ArrayAttr>:$precision_config);
  let assemblyFormat = Typed<[{
    `(` operands `)` `dim_numbers` `=` custom<ConvLayouts>($dimension_numbers)
    `,` `window` `=` custom<ConvWindow>($window_strides, $padding,
        $lhs_dilation, $rhs_dilation, $window_reversal)
  }]>.format;
}

//===--- Linear algebra ---------------------------------------------------===//

def CholeskyOp : PureOp<"cholesky", [SameOperandsAndResultElementType]> {
  let arguments = (ins InexactTensor:$a,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$lower);
  let hasCustomAssemblyFormat = 1;
}

def TriangularSolveOp : PureOp<"triangular_solve",
    [SameOperandsAndResultElementType]> {
  let arguments = (ins InexactTensor:$a, InexactTensor:$b, BoolAttr:$left_side,
                       BoolAttr:$lower, BoolAttr:$unit_diagonal,
                       TransposeAttr:$transpose_a);
}

//===--- Control flow and calls -------------------------------------------===//

def ReturnOp : HloOp<"return", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict (`:` type($values)^)?";
}

// Not speculatable: it may never end. With a `trip_count`, the body runs that
// many times, and the condition never.
def WhileOp : HloOp<"while", [RecursiveMemoryEffects]> {
  let arguments = (ins Variadic<AnyType>:$inits,
      OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$trip_count);
  let results = (outs Variadic<AnyType>);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def CaseOp : HloOp<"case", [RecursiveMemoryEffects]> {
  let arguments = (ins IntTensor:$index);
  let results = (outs Variadic<AnyType>);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let hasRegionVerifier = 1;
}

def IfOp : HloOp<"if", [RecursiveMemoryEffects]> {
  let arguments = (ins BoolTensor:$pred);
  let results = (outs Variadic<AnyType>);
  let regions = (region SizedRegion<1>:$true_branch, SizedRegion<1>:$false_branch);
  let hasRegionVerifier = 1;
}

def OptimizationBarrierOp : HloOp<"optimization_barrier", [Pure]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def CompositeOp : HloOp<"composite",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins Variadic<AnyType>:$inputs, StrAttr:$name,
                       OptionalAttr<DictionaryAttr>:$composite_attributes,
                       FlatSymbolRefAttr:$decomposition,
                       OptionalAttr<I32Attr>:$version);
  let results = (outs Variadic<AnyType>);
  let regions = (region VariadicRegion<AnyRegion>:$composite_regions);
  let assemblyFormat =
      Typed<"$name $inputs (` ` `(` $composite_regions^ `)`)?">.format;
}

def CustomCallOp : HloOp<"custom_call"> {
  let arguments = (ins Variadic<AnyType>:$inputs, StrAttr:$call_target_name,
                       OptionalAttr<BoolAttr>:$has_side_effect,
                       OptionalAttr<AnyAttr>:$backend_config,
                       OptionalAttr<AnyAttr>:$api_version,
                       OptionalAttr<ArrayAttr>:$called_computations,
                       OptionalAttr<ArrayAttr>:$operand_layouts,
                       OptionalAttr<ArrayAttr>:$result_layouts,
                       OptionalAttr<ArrayAttr>:$output_operand_aliases,
                       OptionalAttr<ArrayAttr>:$result_tilings);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat =
      Typed<"custom<CallTarget>($call_target_name) `(` $inputs `)`">.format;
}

#endif // HLOC_IR_STABLEHLO_STABLEHLO_OPS_TD
