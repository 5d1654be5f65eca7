// From a saved file to the IR that the optimizer takes.

#ifndef HLOC_COMPILER_IMPORT_IMPORT_H
#define HLOC_COMPILER_IMPORT_IMPORT_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

namespace hloc {

void registerDialects(DialectRegistry &registry);
/// Readies a context that has that registry for the readers.
void loadDialects(MLIRContext &context);

/// Parses and verifies the main buffer of `source`, in whatever format its
/// content shows, and names the inputs and outputs. Null after an error.
/// Large constants may point into the buffer.
OwningOpRef<ModuleOp> readModule(llvm::SourceMgr &source, MLIRContext &context);

/// Checks and names the inputs and outputs of every entry point.
LogicalResult describeEntries(ModuleOp module);

/// The first that the module lists, else @main, else the only public function.
/// Null if there is none.
func::FuncOp getEntry(ModuleOp module);
/// All of them, and then any initializer.
SmallVector<func::FuncOp> getEntries(ModuleOp module);
/// Makes one of those the only one.
void selectEntry(ModuleOp module, func::FuncOp entry);

/// Runs once the inputs have their shapes. Leaves only the entry function.
/// `probing`, if any, sees it while its ops are still those of the saved graph.
void addImportPasses(OpPassManager &passes,
                     std::unique_ptr<Pass> probing = nullptr);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_IMPORT_H
