// The functions of a module that are entry points.

#ifndef HLOC_COMPILER_IMPORT_FRONTEND_ENTRIES_H
#define HLOC_COMPILER_IMPORT_FRONTEND_ENTRIES_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace hloc {

/// The first that the module lists, else @main, else the only public function.
/// Null if there is none.
func::FuncOp getEntry(ModuleOp module);
/// All of them, and then any initializer.
SmallVector<func::FuncOp> getEntries(ModuleOp module);
/// Makes one of those the only one.
void selectEntry(ModuleOp module, func::FuncOp entry);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_FRONTEND_ENTRIES_H
