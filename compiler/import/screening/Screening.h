// What a module goes through once it has been read from a user's file.

#ifndef HLOC_COMPILER_IMPORT_SCREENING_SCREENING_H
#define HLOC_COMPILER_IMPORT_SCREENING_SCREENING_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

/// Drops every `hloc.*` attribute and refuses every `hloc` op, since later
/// stages would trust them. Then verifies the module.
LogicalResult screenModule(ModuleOp module);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SCREENING_SCREENING_H
