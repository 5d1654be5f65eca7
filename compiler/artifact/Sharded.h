// What an artifact says of a sharded model.

#ifndef HLOC_COMPILER_ARTIFACT_SHARDED_H
#define HLOC_COMPILER_ARTIFACT_SHARDED_H

#include "compiler/artifact/WeightPool.h"

#include "llvm/Support/JSON.h"

namespace hloc {

/// By which ranks tell that they hold the same artifact.
int64_t takeFingerprint(ArrayRef<Program> programs, const WeightPool &pool);

/// For `hloc inspect`: each collective, with the bytes that it moves.
SmallVector<llvm::json::Object> describeCollectives(const Program &program);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_SHARDED_H
