// A dot_general as a call of cuBLASLt.

#ifndef HLOC_PASSES_LIBRARIES_CALLGEMM_H
#define HLOC_PASSES_LIBRARIES_CALLGEMM_H

#include "ir/stablehlo/Stablehlo.h"

namespace hloc {

/// Takes over the users of `op`, or those of the transpose or the addition of a
/// bias that follows it. What is left unused is not erased.
void callGemm(DotGeneralOp op, bool allowTf32);

} // namespace hloc

#endif // HLOC_PASSES_LIBRARIES_CALLGEMM_H
