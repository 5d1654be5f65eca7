// How each pointwise op computes its lanes, on every target.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_POINTWISE_H
#define HLOC_COMPILER_CODEGEN_SCALAR_POINTWISE_H

#include "compiler/codegen/scalar/Element.h"

namespace hloc {

/// For an op with the Pointwise trait, or a bitcast between types of one width.
/// Of complex numbers, only the arithmetic that import does not expand.
Element emitPointwise(LlvmBuilder &b, Operation *op,
                      ArrayRef<Element> operands);

/// These take floats of 32 or 64 bits, or complex numbers, of any lanes.
/// Gives addend - lhs * rhs.
Element subtractProduct(LlvmBuilder &b, Element addend, Element lhs,
                        Element rhs);
Element divide(LlvmBuilder &b, Element lhs, Element rhs);
Element conjugate(LlvmBuilder &b, Element element);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_POINTWISE_H
