// The custom calls of JAX's shape-polymorphic exports.

#ifndef HLOC_COMPILER_IMPORT_SHAPES_DYNAMICCALLS_H
#define HLOC_COMPILER_IMPORT_SHAPES_DYNAMICCALLS_H

#include "compiler/import/extents/Extents.h"

namespace hloc {

bool takesShapes(CustomCallOp call);

/// Once its shape operands follow from sizes: checks and erases an assertion,
/// and replaces any other call by a static op, whose result types may still
/// need inferring. Gives that op, `call` if it stays, or null if nothing is
/// left to do.
FailureOr<Operation *> specializeCall(Extents &extents, CustomCallOp call);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHAPES_DYNAMICCALLS_H
