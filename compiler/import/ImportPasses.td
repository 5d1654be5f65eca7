// The passes that bring a parsed file to the IR that the optimizer takes: one
// function, with static shapes and only the ops that later stages know.

#ifndef HLOC_IMPORT_PASSES_TD
#define HLOC_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def InlinePass : Pass<"hloc-inline", "mlir::ModuleOp"> {
  let summary = "Inline every call and composite into the entry function";
}

def RaisePass : Pass<"hloc-raise", "mlir::func::FuncOp"> {
  let summary = "Give each computation one form, whatever it was exported for";
  let dependentDialects = ["hloc::HlocDialect"];
}

def CheckSupportedPass : Pass<"hloc-check-supported", "mlir::func::FuncOp"> {
  let summary = "Report every op and type that hloc cannot compile";
}

#endif // HLOC_IMPORT_PASSES_TD
