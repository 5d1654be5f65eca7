// Floats of fewer than 32 bits, which kernels hold as f32.
//
// The conversions are integer arithmetic, except for those of GpuHalves.h.
// LLVM's own flush bf16 subnormals on some CPUs, and on others call helpers
// that libgcc lacks.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_NARROWFLOATS_H
#define HLOC_COMPILER_CODEGEN_SCALAR_NARROWFLOATS_H

#include "compiler/codegen/scalar/Lanes.h"

namespace hloc {

/// From the bits of `format`, in integers of any width, to f32. Exact.
Lanes decodeFloat(Lanes bits, const llvm::fltSemantics &format);

/// From f32 or f64 to the bits of `format`, in integers as wide as the source.
/// Rounds to nearest even. What is too large becomes infinity, else NaN, else
/// the largest value, by what the format has.
Lanes encodeFloat(Lanes value, const llvm::fltSemantics &format);

/// stablehlo.reduce_precision of an f32 or f64.
Lanes reducePrecision(Lanes value, int64_t exponentBits, int64_t mantissaBits);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_NARROWFLOATS_H
