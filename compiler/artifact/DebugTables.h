#ifndef HLOC_COMPILER_ARTIFACT_DEBUGTABLES_H
#define HLOC_COMPILER_ARTIFACT_DEBUGTABLES_H

#include "compiler/artifact/RecordWriter.h"

namespace hloc {

/// The hloc_abi_debug_target of one target's programs, given the
/// hloc_abi_program of each.
llvm::Constant *describeDebugging(RecordWriter &writer, ArrayRef<Program> group,
                                  ArrayRef<llvm::Constant *> described);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_DEBUGTABLES_H
