#ifndef HLOC_COMPILER_ARTIFACT_ARTIFACT_H
#define HLOC_COMPILER_ARTIFACT_ARTIFACT_H

#include "compiler/codegen/Program.h"

namespace hloc {

/// Compiles one function, scheduled for each target, into the .so, .a or .o at
/// `path`, and writes its header.
LogicalResult writeArtifact(MutableArrayRef<Program> programs, StringRef path);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_ARTIFACT_H
