#ifndef HLOC_COMPILER_IMPORT_IMPORTPASSES_H
#define HLOC_COMPILER_IMPORT_IMPORTPASSES_H

#include "ir/chlo/Chlo.h"
#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace hloc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/ImportPasses.h.inc"

/// From an inlined function with static shapes to the ops that the optimizer
/// knows, or to errors for those that hloc lacks.
void addRaisingPasses(OpPassManager &passes);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_IMPORTPASSES_H
