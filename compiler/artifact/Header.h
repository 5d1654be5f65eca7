#ifndef HLOC_COMPILER_ARTIFACT_HEADER_H
#define HLOC_COMPILER_ARTIFACT_HEADER_H

#include "compiler/codegen/program/Program.h"

namespace hloc {

/// The C header that goes with an artifact. `name` is a C identifier.
void writeHeader(ArrayRef<Program> programs, StringRef name,
                 llvm::raw_ostream &stream);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_HEADER_H
