// XLA's HLO text, before or after XLA's optimizations.

#ifndef HLOC_COMPILER_IMPORT_HLO_READER_H
#define HLOC_COMPILER_IMPORT_HLO_READER_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

bool isHloText(StringRef text);

/// A verified StableHLO module with a function for each computation, or null
/// after an error.
OwningOpRef<ModuleOp> readHloText(StringRef text, StringAttr path);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_HLO_READER_H
