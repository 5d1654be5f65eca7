// Which parts of a model become entry points.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_ENTRIES_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_ENTRIES_H

#include "compiler/import/tensorflow/model/Model.h"
#include "compiler/options/Options.h"

namespace hloc::tf {

/// Every edge in them leads to a node, and every input has a supported type.
FailureOr<std::vector<Signature>>
chooseEntries(const Model &model, const ReadOptions &options, Location loc);

/// Fails with near matches if there is no such node.
FailureOr<Edge> findNamed(const Model &model, StringRef flag, StringRef name,
                          Location loc);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_ENTRIES_H
