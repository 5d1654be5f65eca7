// One tensor element, held as its bits so that moving it changes nothing.

#ifndef HLOC_IR_EVALUATOR_SCALAR_H
#define HLOC_IR_EVALUATOR_SCALAR_H

#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Stablehlo.h"

#include <complex>

namespace hloc::reference {

using Complex = std::complex<double>;

struct Scalar {
  /// Wraps.
  static Scalar ofInteger(Type type, uint64_t value);
  /// Rounds to nearest even. A real type drops the imaginary part.
  static Scalar ofNumber(Type type, Complex value);

  /// Extended as its signedness says.
  int64_t toInteger() const;
  /// As toInteger(), but large unsigned values stay large.
  int64_t toIndex() const;
  /// Exact. These take floats and complex numbers.
  double toDouble() const;
  Complex toComplex() const;

  Type type;
  /// Unused high bits are zero.
  uint64_t bits = 0, imagBits = 0;
};

Scalar convert(Scalar value, Type type);
Scalar add(Scalar lhs, Scalar rhs);
Scalar multiply(Scalar lhs, Scalar rhs);

/// One element of an op with the Pointwise trait.
FailureOr<Scalar> evaluatePointwise(Operation *op, ArrayRef<Scalar> operands);

} // namespace hloc::reference

#endif // HLOC_IR_EVALUATOR_SCALAR_H
