// The files that jax.export.Exported.serialize() writes: a FlatBuffer around a
// portable artifact.

#ifndef HLOC_COMPILER_IMPORT_JAX_EXPORTED_H
#define HLOC_COMPILER_IMPORT_JAX_EXPORTED_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

/// The format has no signature, so this goes by the look of the root table.
bool isJaxExport(StringRef bytes);

/// As readPortableArtifact().
OwningOpRef<ModuleOp> readJaxExport(StringRef bytes, Location loc);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_JAX_EXPORTED_H
