// Lays views out with Graphviz's `dot`, which is told sizes and never a name.

#ifndef HLOC_COMPILER_EXPLAIN_GRAPHVIZ_H
#define HLOC_COMPILER_EXPLAIN_GRAPHVIZ_H

#include "compiler/explain/Views.h"

#include "llvm/Support/Error.h"

namespace hloc {

/// Gives positions to boxes that have their sizes, and routes the wires.
llvm::Error layOut(MutableArrayRef<ScopeView> views);

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_GRAPHVIZ_H
