#ifndef HLOC_COMPILER_ARTIFACT_DESCRIPTOR_H
#define HLOC_COMPILER_ARTIFACT_DESCRIPTOR_H

#include "compiler/codegen/program/Program.h"

namespace hloc {

/// Adds the hloc_artifact of hloc/abi.h, and NAME_artifact(), which returns it.
/// The programs have had their code emitted.
void emitDescriptor(ArrayRef<Program> programs, StringRef name, bool isShared,
                    llvm::Module &module);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_DESCRIPTOR_H
