#ifndef HLOC_COMPILER_ARTIFACT_LINK_H
#define HLOC_COMPILER_ARTIFACT_LINK_H

#include "compiler/Files.h"

namespace hloc {

/// Links object files into the .so, .a or .o at `path`, which appears whole or
/// not at all. Needs no linker and no library on this machine.
llvm::Error link(llvm::ArrayRef<std::string> objects,
                 const ScratchFolder &folder, llvm::StringRef path);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_LINK_H
