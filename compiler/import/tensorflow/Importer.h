// From a GraphDef or a SavedModel to a module.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H

#include "compiler/import/frontend/Frontend.h"

namespace hloc::tf {

extern const Format kFormat;

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H
