// What an artifact says of a sharded model.

#ifndef HLOC_COMPILER_ARTIFACT_SHARDED_H
#define HLOC_COMPILER_ARTIFACT_SHARDED_H

#include "compiler/artifact/WeightPool.h"

#include "llvm/Support/JSON.h"

namespace hloc {

/// By which ranks tell that they hold the same artifact.
int64_t takeFingerprint(ArrayRef<Program> programs, const WeightPool &pool);

/// Its row of "collectives". `name` is valid UTF-8.
llvm::json::Object describeCollective(LibraryCallOp call,
                                      const std::string &name);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_SHARDED_H
