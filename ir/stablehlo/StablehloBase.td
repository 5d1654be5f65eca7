// The StableHLO dialect's attributes and types, written from its specification
// so that exported text parses as it is.

#ifndef HLOC_IR_STABLEHLO_STABLEHLO_BASE_TD
#define HLOC_IR_STABLEHLO_STABLEHLO_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def StablehloDialect : Dialect {
  let name = "stablehlo";
  let cppNamespace = "::hloc";
  let summary = "The op set that frameworks export";
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;

  private:
    void registerOps();
    void registerImportOps();
  }];
}

def TokenType : TypeDef<StablehloDialect, "Token"> { let mnemonic = "token"; }

def FutureType : TypeDef<StablehloDialect, "Future"> {
  let mnemonic = "future";
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$types);
  let assemblyFormat = "`<` $types `>`";
}

class Keywords<string name, list<string> cases>
    : I32Enum<name, name, !foreach(i, !range(cases), I32EnumCase<cases[i], i>)> {
  let cppNamespace = "::hloc";
}

def ComparisonDirection
    : Keywords<"ComparisonDirection", ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def ComparisonType : Keywords<"ComparisonType",
    ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"]>;
def Precision : Keywords<"Precision", ["DEFAULT", "HIGH", "HIGHEST"]>;
def Transpose : Keywords<"Transpose",
    ["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]>;
def FftType : Keywords<"FftType", ["FFT", "IFFT", "RFFT", "IRFFT"]>;
def RngAlgorithm : Keywords<"RngAlgorithm", ["DEFAULT", "THREE_FRY", "PHILOX"]>;
def RngDistribution : Keywords<"RngDistribution", ["UNIFORM", "NORMAL"]>;

def ComparisonDirectionAttr
    : EnumAttr<StablehloDialect, ComparisonDirection, "comparison_direction">;
def ComparisonTypeAttr
    : EnumAttr<StablehloDialect, ComparisonType, "comparison_type">;
def PrecisionAttr : EnumAttr<StablehloDialect, Precision, "precision">;
def TransposeAttr : EnumAttr<StablehloDialect, Transpose, "transpose">;
def FftTypeAttr : EnumAttr<StablehloDialect, FftType, "fft_type">;
def RngAlgorithmAttr : EnumAttr<StablehloDialect, RngAlgorithm, "rng_algorithm">;
def RngDistributionAttr
    : EnumAttr<StablehloDialect, RngDistribution, "rng_distribution">;

def DimList : OptionalArrayRefParameter<"int64_t"> {
  let parser = "::hloc::parseDimList($_parser)";
  let printer = "::hloc::printDimList($_printer, $_self)";
}
def DimOrZero : DefaultValuedParameter<"int64_t", "0">;

class DimensionNumbers<string name, string keyword>
    : AttrDef<StablehloDialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

def DotDimensionsAttr : DimensionNumbers<"DotDimensions", "dot"> {
  let parameters = (ins
    DimList:$lhs_batching_dimensions, DimList:$rhs_batching_dimensions,
    DimList:$lhs_contracting_dimensions, DimList:$rhs_contracting_dimensions);
}

def GatherDimensionsAttr : DimensionNumbers<"GatherDimensions", "gather"> {
  let parameters = (ins
    DimList:$offset_dims, DimList:$collapsed_slice_dims,
    DimList:$operand_batching_dims, DimList:$start_indices_batching_dims,
    DimList:$start_index_map, DimOrZero:$index_vector_dim);
}

def ScatterDimensionsAttr : DimensionNumbers<"ScatterDimensions", "scatter"> {
  let parameters = (ins
    DimList:$update_window_dims, DimList:$inserted_window_dims,
    DimList:$input_batching_dims, DimList:$scatter_indices_batching_dims,
    DimList:$scatter_dims_to_operand_dims, DimOrZero:$index_vector_dim);
}

def ConvDimensionsAttr : AttrDef<StablehloDialect, "ConvDimensions"> {
  let mnemonic = "conv";
  let description = [{
    Each list names the two non-spatial dimensions, then the spatial ones:
    batch and feature for the input and the output, input feature and output
    feature for the kernel.
  }];
  let parameters = (ins DimList:$input, DimList:$kernel, DimList:$output);
  let hasCustomAssemblyFormat = 1;
}

#endif // HLOC_IR_STABLEHLO_STABLEHLO_BASE_TD
