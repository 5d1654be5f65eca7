// Type constraints, traits and base classes for op definitions.

#ifndef HLOC_IR_STABLEHLO_STABLEHLO_OP_CLASSES_TD
#define HLOC_IR_STABLEHLO_STABLEHLO_OP_CLASSES_TD

include "ir/base/Interfaces.td"
include "ir/stablehlo/StablehloBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// `kinds` has a letter for each allowed kind of element: boolean, signed,
// unsigned, float, complex.
class HloTensor<string kinds, string summary>
    : Type<CPred<"::hloc::isTensorOf($_self, \"" # kinds # "\")">, summary,
           "::mlir::RankedTensorType">;

def Tensor : HloTensor<"bsufc", "a ranked tensor of a supported element type">;
def BoolTensor : HloTensor<"b", "a tensor of booleans">;
def IntTensor : HloTensor<"su", "a tensor of integers">;
def BitsTensor : HloTensor<"bsu", "a tensor of booleans or integers">;
def FloatTensor : HloTensor<"f", "a tensor of floats">;
def ComplexTensor : HloTensor<"c", "a tensor of complex numbers">;
def InexactTensor : HloTensor<"fc", "a tensor of floats or complex numbers">;
def SignedTensor : HloTensor<"sfc", "a tensor of signed numbers">;
def NumberTensor : HloTensor<"sufc", "a tensor of numbers">;

class HlocTrait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::hloc";
}
// Each result element depends only on the operands' elements at its index.
def Pointwise : HlocTrait<"Pointwise">;
// Costs far more than a load, so fusion never recomputes it.
def Expensive : HlocTrait<"Expensive">;
// Each result element is one element of the operand, at a static index.
def View : HlocTrait<"View">;

defvar Inferred = DeclareOpInterfaceMethods<InferShapes>;

// An assembly format that ends in attributes and a function type.
class Typed<string head> {
  string format = head # " attr-dict `:` functional-type(operands, results)";
}

class HloOp<string mnemonic, list<Trait> traits = []>
    : Op<StablehloDialect, mnemonic, traits>;

class PureOp<string mnemonic, list<Trait> traits = []>
    : HloOp<mnemonic, traits # [Pure, Inferred]> {
  let results = (outs Tensor:$result);
}

class RegionOp<string mnemonic, list<Trait> traits = []>
    : HloOp<mnemonic,
            traits # [RecursiveMemoryEffects, RecursivelySpeculatable, Inferred]>;

class PointwiseOp<string mnemonic, list<Trait> traits, Type type>
    : HloOp<mnemonic, traits # [Pure, Pointwise, InferShapes]> {
  let results = (outs type:$result);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    ::llvm::LogicalResult inferShapes(::llvm::SmallVectorImpl<Shape> &shapes) {
      return inferPointwiseShape(*this, shapes);
    }
  }];
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return parsePointwise(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printPointwise(printer, *this);
    }
  }];
}

#endif // HLOC_IR_STABLEHLO_STABLEHLO_OP_CLASSES_TD
