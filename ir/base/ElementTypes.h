// Questions about element types.

#ifndef HLOC_IR_BASE_ELEMENTTYPES_H
#define HLOC_IR_BASE_ELEMENTTYPES_H

#include "hloc/element_type.h"
#include "ir/base/Support.h"

namespace hloc {

/// The runtime's name for `element`, if it is a type that hloc supports.
std::optional<hloc_element_type> getAbiType(Type element);
/// As MLIR writes it.
StringRef getSpelling(hloc_element_type type);

inline bool isBool(Type element) { return element.isInteger(1); }
/// Booleans are ordered and converted as unsigned numbers.
inline bool isUnsigned(Type element) {
  return element.isUnsignedInteger() || isBool(element);
}
inline bool isFloat(Type element) { return isa<FloatType>(element); }
inline bool isComplex(Type element) { return isa<ComplexType>(element); }
inline bool isNarrowFloat(Type element) {
  return isFloat(element) && element.getIntOrFloatBitWidth() < 32;
}

/// The type of a complex number's parts; any other type itself.
Type getPartType(Type element);

/// The bits that a value has, which may be fewer than it takes in memory.
int64_t getBitWidth(Type element);
int64_t getElementBytes(Type element);
int64_t getTensorBytes(Value tensor);

} // namespace hloc

#endif // HLOC_IR_BASE_ELEMENTTYPES_H
