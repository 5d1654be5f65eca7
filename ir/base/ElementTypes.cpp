#include "ir/base/ElementTypes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

static std::optional<hloc_element_type> getIntegerAbiType(IntegerType type) {
  unsigned width = type.getWidth();
  if (type.isSigned() || !llvm::isPowerOf2_32(width) || width > 64 ||
      (width == 1 && type.isUnsigned()))
    return std::nullopt;
  // The enumerators of each signedness are in order of width.
  int widthOne = type.isUnsigned() ? HLOC_UI2 - 1 : HLOC_I1;
  return hloc_element_type(widthOne + llvm::Log2_32(width));
}

std::optional<hloc_element_type> getAbiType(Type element) {
  using Result = std::optional<hloc_element_type>;
  return llvm::TypeSwitch<Type, Result>(element)
      .Case(getIntegerAbiType)
      .Case([](Float32Type) { return HLOC_F32; })
      .Case([](Float64Type) { return HLOC_F64; })
      .Case([](Float16Type) { return HLOC_F16; })
      .Case([](BFloat16Type) { return HLOC_BF16; })
      .Case([](Float4E2M1FNType) { return HLOC_F4E2M1FN; })
      .Case([](Float6E2M3FNType) { return HLOC_F6E2M3FN; })
      .Case([](Float6E3M2FNType) { return HLOC_F6E3M2FN; })
      .Case([](Float8E3M4Type) { return HLOC_F8E3M4; })
      .Case([](Float8E4M3Type) { return HLOC_F8E4M3; })
      .Case([](Float8E4M3FNType) { return HLOC_F8E4M3FN; })
      .Case([](Float8E4M3FNUZType) { return HLOC_F8E4M3FNUZ; })
      .Case([](Float8E4M3B11FNUZType) { return HLOC_F8E4M3B11FNUZ; })
      .Case([](Float8E5M2Type) { return HLOC_F8E5M2; })
      .Case([](Float8E5M2FNUZType) { return HLOC_F8E5M2FNUZ; })
      .Case([](Float8E8M0FNUType) { return HLOC_F8E8M0FNU; })
      .Case([](ComplexType type) -> Result {
        if (type.getElementType().isF32())
          return HLOC_C64;
        return type.getElementType().isF64() ? Result(HLOC_C128) : Result();
      })
      .Default(std::nullopt);
}

StringRef getSpelling(hloc_element_type type) {
  switch (type) {
#define HLOC_SPELLING(name, value, spelling, bytes)                            \
  case name:                                                                   \
    return spelling;
    HLOC_ELEMENT_TYPES(HLOC_SPELLING)
#undef HLOC_SPELLING
  }
  llvm_unreachable("not an element type");
}

bool isTensorOf(Type type, StringRef kinds) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !getAbiType(tensor.getElementType()))
    return false;
  Type element = tensor.getElementType();
  return kinds.contains(isBool(element)       ? 'b'
                        : isUnsigned(element) ? 'u'
                        : isFloat(element)    ? 'f'
                        : isComplex(element)  ? 'c'
                                              : 's');
}

Type getPartType(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

int64_t getBitWidth(Type element) {
  return getPartType(element).getIntOrFloatBitWidth() *
         (isComplex(element) ? 2 : 1);
}

int64_t getElementBytes(Type element) { return (getBitWidth(element) + 7) / 8; }

int64_t getTensorBytes(Value tensor) {
  return sizeOf(tensor) * getElementBytes(elementOf(tensor));
}

} // namespace hloc
