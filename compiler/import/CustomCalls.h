#ifndef HLOC_COMPILER_IMPORT_CUSTOMCALLS_H
#define HLOC_COMPILER_IMPORT_CUSTOMCALLS_H

#include "passes/Rewriting.h"

namespace hloc {

/// The plain ops that a custom call stands for. Empty if the target is unknown;
/// a failure, with an error, if the call is malformed.
FailureOr<Replacement> raiseCustomCall(HloBuilder &b, CustomCallOp op);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_CUSTOMCALLS_H
