#ifndef HLOC_IR_BASE_INTERFACES_TD
#define HLOC_IR_BASE_INTERFACES_TD

include "mlir/IR/OpBase.td"

def InferShapes : OpInterface<"InferShapes"> {
  let cppNamespace = "::hloc";
  let description = [{
    One function both checks an op and infers its result shapes, so the
    verifier and shape refinement cannot disagree. An op with an operand of
    unknown size is checked once the size is known.
  }];
  let methods = [
    InterfaceMethod<
      "Requires static operands. Emits an error if the op is malformed.",
      "::llvm::LogicalResult", "inferShapes",
      (ins "::llvm::SmallVectorImpl<::hloc::Shape> &":$shapes)>
  ];
  let verify = [{ return ::hloc::verifyInferredShapes($_op); }];
  let verifyWithRegions = 1;
}

def Launch : OpInterface<"Launch"> {
  let cppNamespace = "::hloc";
  let description = "A step that becomes one kernel: a fusion, a chain or a group.";
  let methods = [
    InterfaceMethod<"As `hloc inspect` shows it.", "::llvm::StringRef",
                    "getKindName">,
    InterfaceMethod<"Its arguments stand for the operands.", "::mlir::Region &",
                    "getBody">
  ];
}

#endif // HLOC_IR_BASE_INTERFACES_TD
