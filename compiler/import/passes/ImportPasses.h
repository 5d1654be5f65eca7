#ifndef HLOC_COMPILER_IMPORT_PASSES_IMPORTPASSES_H
#define HLOC_COMPILER_IMPORT_PASSES_IMPORTPASSES_H

#include "ir/chlo/Chlo.h"
#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace hloc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/ImportPasses.h.inc"

/// Runs once the inputs have their shapes. Leaves only the entry function.
/// `probing`, if any, sees it while its ops are still those of the saved graph.
void addImportPasses(OpPassManager &passes,
                     std::unique_ptr<Pass> probing = nullptr);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_PASSES_IMPORTPASSES_H
