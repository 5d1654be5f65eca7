// MLIR bytecode: StableHLO's portable artifacts, which are in the versioned
// VHLO dialect, and modules of StableHLO itself.

#ifndef HLOC_COMPILER_IMPORT_VHLO_READER_H
#define HLOC_COMPILER_IMPORT_VHLO_READER_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

inline bool isBytecode(StringRef bytes) { return bytes.starts_with("ML\xEFR"); }

/// A verified StableHLO module or null after an error
/// at `loc`. Large constants point into `bytes`, which must outlive their uses.
OwningOpRef<ModuleOp> readPortableArtifact(StringRef bytes, Location loc);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_VHLO_READER_H
