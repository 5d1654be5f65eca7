// Tensor elements in registers.
//
// An integer or a boolean is an LLVM integer of its own width, and a narrow
// float is the f32 of the same value. A complex number is two parts.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_ELEMENT_H
#define HLOC_COMPILER_CODEGEN_SCALAR_ELEMENT_H

#include "compiler/codegen/scalar/Lanes.h"
#include "ir/base/ElementTypes.h"

namespace hloc {

/// One element in each lane, or a scalar that stands for all lanes.
struct Element {
  Element(llvm::Value *value = nullptr, llvm::Value *imag = nullptr)
      : value(value), imag(imag) {}
  Element(Lanes value) : value(value) {}

  /// Applies `transform` to each part.
  template <typename Transform>
  Element map(Transform transform) const {
    llvm::Value *real = transform(value);
    return Element(real, imag ? transform(imag) : nullptr);
  }

  llvm::Value *value;
  llvm::Value *imag = nullptr;
  /// If `value` is a product that an FMA may absorb, its factors.
  llvm::Value *factors[2] = {};
};

using Elements = SmallVector<Element, 2>;

/// Of one part, in a register and in memory.
llvm::Type *getRegisterType(LlvmBuilder &b, Type element);
llvm::Type *getMemoryType(LlvmBuilder &b, Type element);
llvm::Value *fromMemory(LlvmBuilder &b, llvm::Value *stored, Type element);
llvm::Value *toMemory(LlvmBuilder &b, llvm::Value *part, Type element);

Element getSplatElement(LlvmBuilder &b, DenseElementsAttr splat);
Element getZero(LlvmBuilder &b, Type element);
Element splatTo(LlvmBuilder &b, Element element, unsigned width);
/// Scalars among the three are spread over the lanes of the others.
Element select(LlvmBuilder &b, llvm::Value *condition, Element onTrue,
               Element onFalse);

/// An f32 or f64 as the nearest value of a float type.
Lanes roundTo(Lanes value, Type element);
/// stablehlo.convert and stablehlo.bitcast_convert.
Element convert(LlvmBuilder &b, Element element, Type from, Type to);
Element bitcast(LlvmBuilder &b, Element element, Type from, Type to);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_ELEMENT_H
