// What becomes of the problems that results turned out to need.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_REPORT_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_REPORT_H

#include "compiler/import/tensorflow/walk/Emitter.h"

namespace hloc::tf {

/// Chooses loops that might import if written out, so that their counters are
/// known and their shapes may change. False if there are no more to try.
bool blameLoops(ArrayRef<const Problem *> errors, llvm::StringSet<> &unrolled);

/// Lists all the missing ops in one error. Succeeds if there is no problem.
LogicalResult report(ArrayRef<const Problem *> errors, Location file);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_REPORT_H
