// hloc-refine-shapes, for a frontend whose graphs hold StableHLO.

#ifndef HLOC_COMPILER_IMPORT_SHAPES_REFINESHAPES_H
#define HLOC_COMPILER_IMPORT_SHAPES_REFINESHAPES_H

#include "compiler/import/extents/Extents.h"

namespace hloc {

/// Refines the body of `function`, which has been inlined, and which uses
/// values that `extents` knows in place of its arguments.
LogicalResult refineBody(Extents &extents, func::FuncOp function);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHAPES_REFINESHAPES_H
