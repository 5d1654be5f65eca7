// CHLO: the higher-level ops that frameworks lower through. Import expands all
// of them into StableHLO.

#ifndef HLOC_IR_CHLO_CHLO_TD
#define HLOC_IR_CHLO_CHLO_TD

include "ir/stablehlo/StablehloOpClasses.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def ChloDialect : Dialect {
  let name = "chlo";
  let cppNamespace = "::hloc::chlo";
  let summary = "Special functions and implicit broadcasting";
  let description = [{
    Its enumerations, such as `#chlo<precision HIGH>`, parse as StableHLO's.
  }];
  let dependentDialects = ["::hloc::StablehloDialect"];
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
  }];
}

def RaggedDotDimensionsAttr : AttrDef<ChloDialect, "RaggedDotDimensions"> {
  let mnemonic = "ragged_dot";
  let parameters = (ins
    DimList:$lhs_batching_dimensions, DimList:$rhs_batching_dimensions,
    DimList:$lhs_contracting_dimensions, DimList:$rhs_contracting_dimensions,
    DimList:$lhs_ragged_dimensions, DimList:$rhs_group_dimensions);
  let assemblyFormat = "`<` struct(params) `>`";
}

class ChloOp<string mnemonic, list<Trait> traits = []>
    : Op<ChloDialect, mnemonic, traits>;

class ElementwiseOp<string mnemonic, list<Trait> traits, Type type, string infer>
    : ChloOp<mnemonic, traits # [Pure, InferShapes]> {
  let results = (outs type:$result);
  let extraClassDeclaration = [{
    ::llvm::LogicalResult inferShapes(::llvm::SmallVectorImpl<Shape> &shapes) {
      return }] # infer # [{(*this, shapes);
    }
  }];
}

//===--- Functions --------------------------------------------------------===//

class Function<string mnemonic, Type from, Type to = from>
    : ElementwiseOp<mnemonic, !if(!eq(from, to), [SameOperandsAndResultElementType],
                                  []<Trait>), to, "inferPointwiseShape"> {
  let arguments = (ins from:$operand);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
}
class BinaryFunction<string mnemonic, Type type> : Function<mnemonic, type> {
  let arguments = (ins type:$lhs, type:$rhs);
}

def Chlo_AcosOp : Function<"acos", InexactTensor>;
def Chlo_AcoshOp : Function<"acosh", InexactTensor>;
def Chlo_AsinOp : Function<"asin", InexactTensor>;
def Chlo_AsinhOp : Function<"asinh", InexactTensor>;
def Chlo_AtanOp : Function<"atan", InexactTensor>;
def Chlo_AtanhOp : Function<"atanh", InexactTensor>;
def Chlo_BesselI1eOp : Function<"bessel_i1e", FloatTensor>;
def Chlo_ConjOp : Function<"conj", InexactTensor>;
def Chlo_CoshOp : Function<"cosh", InexactTensor>;
def Chlo_DigammaOp : Function<"digamma", FloatTensor>;
def Chlo_ErfOp : Function<"erf", FloatTensor>;
def Chlo_ErfInvOp : Function<"erf_inv", FloatTensor>;
def Chlo_ErfcOp : Function<"erfc", FloatTensor>;
def Chlo_IsInfOp : Function<"is_inf", FloatTensor, BoolTensor>;
def Chlo_IsNegInfOp : Function<"is_neg_inf", FloatTensor, BoolTensor>;
def Chlo_IsPosInfOp : Function<"is_pos_inf", FloatTensor, BoolTensor>;
def Chlo_LgammaOp : Function<"lgamma", FloatTensor>;
def Chlo_SinhOp : Function<"sinh", InexactTensor>;
def Chlo_SquareOp : Function<"square", Tensor>;
def Chlo_TanOp : Function<"tan", InexactTensor>;

def Chlo_MulhiOp : BinaryFunction<"mulhi", IntTensor>;
def Chlo_NextAfterOp : BinaryFunction<"next_after", FloatTensor>;
def Chlo_PolygammaOp : BinaryFunction<"polygamma", FloatTensor>;
def Chlo_ZetaOp : BinaryFunction<"zeta", FloatTensor>;

//===--- Implicit broadcasting --------------------------------------------===//

// Element types are checked on the op that each becomes.
class Broadcasting<string mnemonic, dag attributes = (ins)>
    : ElementwiseOp<"broadcast_" # mnemonic, [], Tensor, "inferBroadcastShape"> {
  let arguments = !con((ins Tensor:$lhs, Tensor:$rhs,
                            OptionalAttr<DenseI64ArrayAttr>:$broadcast_dimensions),
                       attributes);
  let assemblyFormat = Typed<"operands">.format;
}

def Chlo_BroadcastAddOp : Broadcasting<"add">;
def Chlo_BroadcastAndOp : Broadcasting<"and">;
def Chlo_BroadcastAtan2Op : Broadcasting<"atan2">;
def Chlo_BroadcastComplexOp : Broadcasting<"complex">;
def Chlo_BroadcastDivOp : Broadcasting<"divide">;
def Chlo_BroadcastMaxOp : Broadcasting<"maximum">;
def Chlo_BroadcastMinOp : Broadcasting<"minimum">;
def Chlo_BroadcastMulOp : Broadcasting<"multiply">;
def Chlo_BroadcastNextAfterOp : Broadcasting<"next_after">;
def Chlo_BroadcastOrOp : Broadcasting<"or">;
def Chlo_BroadcastPolygammaOp : Broadcasting<"polygamma">;
def Chlo_BroadcastPowOp : Broadcasting<"power">;
def Chlo_BroadcastRemOp : Broadcasting<"remainder">;
def Chlo_BroadcastShiftLeftOp : Broadcasting<"shift_left">;
def Chlo_BroadcastShiftRightArithmeticOp : Broadcasting<"shift_right_arithmetic">;
def Chlo_BroadcastShiftRightLogicalOp : Broadcasting<"shift_right_logical">;
def Chlo_BroadcastSubOp : Broadcasting<"subtract">;
def Chlo_BroadcastXorOp : Broadcasting<"xor">;
def Chlo_BroadcastZetaOp : Broadcasting<"zeta">;

def Chlo_BroadcastCompareOp : Broadcasting<"compare",
    (ins ComparisonDirectionAttr:$comparison_direction,
         OptionalAttr<ComparisonTypeAttr>:$compare_type)>;

def Chlo_BroadcastSelectOp : Broadcasting<"select"> {
  let arguments = (ins BoolTensor:$pred, Tensor:$on_true, Tensor:$on_false);
}

//===--- Others -----------------------------------------------------------===//

def Chlo_ConstantOp : ChloOp<"constant", [Pure, AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Tensor:$result);
  let assemblyFormat = "attr-dict $value";
}

def Chlo_ConstantLikeOp
    : ElementwiseOp<"constant_like", [], Tensor, "inferPointwiseShape"> {
  let arguments = (ins AnyAttr:$value, Tensor:$operand);
}

def Chlo_TopKOp : ChloOp<"top_k",
    [Pure, Inferred, AllElementTypesMatch<["operand", "values"]>]> {
  let arguments = (ins HloTensor<"bsuf", "a tensor of real numbers">:$operand,
                       I64Attr:$k, OptionalAttr<BoolAttr>:$is_stable);
  let results = (outs Tensor:$values, RankedTensorOf<[I32]>:$indices);
  let assemblyFormat = [{
    `(` $operand `,` `k` `=` $k (`,` `is_stable` `=` $is_stable^)? `)` attr-dict
    `:` type($operand) `->` `(` type($values) `,` type($indices) `)`
  }];
}

def Chlo_RaggedDotOp : ChloOp<"ragged_dot", [Pure, Inferred]> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, IntTensor:$group_sizes,
                       RaggedDotDimensionsAttr:$ragged_dot_dimension_numbers,
                       OptionalAttr<ArrayAttr>:$precision_config);
  let results = (outs Tensor:$result);
}

def Chlo_ScanOp : ChloOp<"scan", [RecursiveMemoryEffects, Inferred,
    AttrSizedOperandSegments, AttrSizedResultSegments]> {
  let arguments = (ins Variadic<Tensor>:$inputs, Variadic<Tensor>:$inits,
                       I64Attr:$dimension, OptionalAttr<I64Attr>:$scan_dim_size,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_reverse,
                       OptionalAttr<BoolAttr>:$is_associative);
  let results = (outs Variadic<Tensor>:$outputs, Variadic<Tensor>:$carries);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The number of steps; negative if nothing gives it.
    int64_t getLength();
  }];
}

#endif // HLOC_IR_CHLO_CHLO_TD
