// Math functions of f32 and f64, on any number of lanes.
//
// The common ones are generated inline, alike for both targets. The others call
// the C math library lane by lane: libm on a CPU, libdevice on a GPU. Emitting
// one may add basic blocks.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_MATHFUNCTIONS_H
#define HLOC_COMPILER_CODEGEN_SCALAR_MATHFUNCTIONS_H

#include "compiler/codegen/scalar/Lanes.h"

namespace hloc {

Lanes emitExp(Lanes x);
Lanes emitExp2(Lanes x);
Lanes emitExpm1(Lanes x);
Lanes emitLog(Lanes x);
Lanes emitLog2(Lanes x);
Lanes emitLog1p(Lanes x);
Lanes emitLogistic(Lanes x);
Lanes emitTanh(Lanes x);
Lanes emitSin(Lanes x);
Lanes emitCos(Lanes x);
Lanes emitTan(Lanes x);
Lanes emitPow(Lanes base, Lanes exponent);

/// `name` is that of the function of doubles in C, such as "atan2".
Lanes callMathLibrary(llvm::StringRef name, llvm::ArrayRef<Lanes> arguments);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_MATHFUNCTIONS_H
