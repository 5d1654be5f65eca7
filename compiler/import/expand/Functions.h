// Elementwise functions as formulas of the pointwise ops that have code. Floats
// are f32 or f64 unless a comment says otherwise. docs/numerics.md has the
// bounds on their errors.

#ifndef HLOC_COMPILER_IMPORT_EXPAND_FUNCTIONS_H
#define HLOC_COMPILER_IMPORT_EXPAND_FUNCTIONS_H

#include "compiler/import/builder/Expr.h"

namespace hloc::formula {

/// factor * exp(x) for |factor| <= 1, finite whenever the result is.
Expr timesExp(Expr factor, Expr x);

Expr acos(Expr x);
Expr acosh(Expr x);
Expr asin(Expr x);
Expr asinh(Expr x);
Expr atan(Expr x);
Expr atanh(Expr x);
Expr cosh(Expr x);
Expr sinh(Expr x);
/// Of any float whose width an integer has.
Expr nextAfter(Expr x, Expr toward);
/// The high half of a product of integers.
Expr multiplyHigh(Expr x, Expr y);

Expr besselI1e(Expr x);
Expr erf(Expr x);
Expr erfc(Expr x);
Expr erfInv(Expr x);
/// These four take f64.
Expr digamma(Expr x);
Expr lgamma(Expr x);
Expr polygamma(Expr n, Expr x);
Expr zeta(Expr s, Expr q);

/// Branch cuts, zeros and infinities are as in C's Annex G.
Expr abs(Parts z);
Parts acos(Parts z);
Parts acosh(Parts z);
Parts asin(Parts z);
Parts atan2(Parts y, Parts x);
Parts atanh(Parts z);
Parts cbrt(Parts z);
Parts cosh(Parts z);
Parts exp(Parts z);
Parts expm1(Parts z);
Parts log(Parts z);
Parts log1p(Parts z);
Parts logistic(Parts z);
Parts power(Parts z, Parts w);
Parts rsqrt(Parts z);
Parts sign(Parts z);
Parts sinh(Parts z);
Parts sqrt(Parts z);
Parts square(Parts z);
Parts tanh(Parts z);

} // namespace hloc::formula

#endif // HLOC_COMPILER_IMPORT_EXPAND_FUNCTIONS_H
