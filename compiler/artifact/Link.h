#ifndef HLOC_COMPILER_ARTIFACT_LINK_H
#define HLOC_COMPILER_ARTIFACT_LINK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace hloc {

/// The bytes that the .so, .a or .o file `path` begins with, whichever its name
/// asks for. The weights must follow them.
llvm::Expected<std::string> link(llvm::ArrayRef<llvm::StringRef> objects,
                                 llvm::StringRef path, uint64_t weightsSize,
                                 uint16_t machine);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_LINK_H
