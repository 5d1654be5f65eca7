// f16 and bf16 through a GPU's own conversions, with the bits of
// NarrowFloats.h.
//
// `cvt` agrees with those on every number, subnormals included, but has only
// one NaN. So has a GPU's arithmetic, whose results therefore need nothing
// more. Any other value may be a NaN on its way through, and gets its payload
// back.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_GPUHALVES_H
#define HLOC_COMPILER_CODEGEN_SCALAR_GPUHALVES_H

#include "compiler/codegen/scalar/Lanes.h"

namespace hloc {

/// As decodeFloat and encodeFloat. Empty for other targets, formats or sources.
std::optional<Lanes> tryDecodeOnGpu(Lanes bits,
                                    const llvm::fltSemantics &format);
std::optional<Lanes> tryEncodeOnGpu(Lanes value,
                                    const llvm::fltSemantics &format);

/// Lets arithmetic and comparisons, to which all NaNs are alike, take what
/// `cvt` gave. LLVM then finds the packed f16 instructions.
void skipUnusedNanPayloads(llvm::Function &kernel);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_GPUHALVES_H
