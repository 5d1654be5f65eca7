#include "tools/cli/arrays/Numbers.h"

#include "absl/strings/str_format.h"

#include <charconv>
#include <cmath>

namespace hloc::cli {

namespace {

/// Which bit patterns are not numbers.
enum class Specials { Ieee, AllOnesIsNan, MinusZeroIsNan, None };

struct NarrowFloat {
  hloc_element_type type;
  int exponentBits, fractionBits, bias;
  Specials specials;
};

constexpr NarrowFloat kNarrowFloats[] = {
    {HLOC_F16, 5, 10, 15, Specials::Ieee},
    {HLOC_BF16, 8, 7, 127, Specials::Ieee},
    {HLOC_F4E2M1FN, 2, 1, 1, Specials::None},
    {HLOC_F6E2M3FN, 2, 3, 1, Specials::None},
    {HLOC_F6E3M2FN, 3, 2, 3, Specials::None},
    {HLOC_F8E3M4, 3, 4, 3, Specials::Ieee},
    {HLOC_F8E4M3, 4, 3, 7, Specials::Ieee},
    {HLOC_F8E4M3FN, 4, 3, 7, Specials::AllOnesIsNan},
    {HLOC_F8E4M3FNUZ, 4, 3, 8, Specials::MinusZeroIsNan},
    {HLOC_F8E4M3B11FNUZ, 4, 3, 11, Specials::MinusZeroIsNan},
    {HLOC_F8E5M2, 5, 2, 15, Specials::Ieee},
    {HLOC_F8E5M2FNUZ, 5, 2, 16, Specials::MinusZeroIsNan},
    {HLOC_F8E8M0FNU, 8, 0, 127, Specials::AllOnesIsNan}};

const NarrowFloat *findNarrowFloat(int32_t type) {
  for (const NarrowFloat &known : kNarrowFloats)
    if (known.type == type)
      return &known;
  return nullptr;
}

double decode(const NarrowFloat &layout, uint64_t bits) {
  int width = layout.exponentBits + layout.fractionBits;
  int allOnes = (1 << width) - 1, magnitude = static_cast<int>(bits) & allOnes;
  int unit = 1 << layout.fractionBits;
  int exponent = magnitude / unit, fraction = magnitude % unit;
  bool isNegative = bits >> width & 1;
  // A type of powers of two has no zero.
  bool isSubnormal = exponent == 0 && layout.fractionBits != 0;
  double size =
      std::ldexp(fraction + (isSubnormal ? 0 : unit),
                 exponent + isSubnormal - layout.bias - layout.fractionBits);
  if (layout.specials == Specials::Ieee && exponent == allOnes / unit)
    size = fraction ? NAN : INFINITY;
  if ((layout.specials == Specials::AllOnesIsNan && magnitude == allOnes) ||
      (layout.specials == Specials::MinusZeroIsNan && isNegative && !magnitude))
    return NAN;
  return isNegative ? -size : size;
}

uint64_t getBits(const Array &array, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, array.bytes.view.data() + index * array.elementSize,
              std::min(array.elementSize, sizeof(bits)));
  return bits;
}

bool isSigned(int32_t type) { return type >= HLOC_I2 && type <= HLOC_I64; }

int64_t getSigned(const Array &array, size_t index) {
  size_t width = array.type == HLOC_I2   ? 2
                 : array.type == HLOC_I4 ? 4
                                         : 8 * array.elementSize;
  return static_cast<int64_t>(getBits(array, index) << (64 - width)) >>
         (64 - width);
}

std::string spellReal(double value, int32_t type, bool isExact) {
  if (std::isnan(value))
    return "nan";
  if (!isExact)
    return absl::StrFormat("%g", value);
  char digits[32];
  bool isWide = type == HLOC_F64 || type == HLOC_C128;
  return {digits, isWide ? std::to_chars(digits, std::end(digits), value).ptr
                         : std::to_chars(digits, std::end(digits),
                                         static_cast<float>(value))
                               .ptr};
}

} // namespace

bool isInexact(int32_t type) { return type >= HLOC_F16; }

double getEpsilon(int32_t type) {
  if (const NarrowFloat *layout = findNarrowFloat(type))
    return std::ldexp(1, -layout->fractionBits);
  return type == HLOC_F64 || type == HLOC_C128 ? 0x1p-52 : 0x1p-23;
}

std::complex<double> getNumber(const Array &array, size_t index) {
  std::string_view bytes = array.bytes.view;
  size_t offset = index * array.elementSize;
  switch (array.type) {
  case HLOC_F32:
    return loadNumber<float>(bytes, offset);
  case HLOC_F64:
    return loadNumber<double>(bytes, offset);
  case HLOC_C64:
    return {loadNumber<float>(bytes, offset),
            loadNumber<float>(bytes, offset + 4)};
  case HLOC_C128:
    return {loadNumber<double>(bytes, offset),
            loadNumber<double>(bytes, offset + 8)};
  default:
    if (const NarrowFloat *layout = findNarrowFloat(array.type))
      return decode(*layout, getBits(array, index));
    return isSigned(array.type) ? static_cast<double>(getSigned(array, index))
                                : static_cast<double>(getBits(array, index));
  }
}

std::string spellElement(const Array &array, size_t index, bool isExact) {
  if (array.type == Array::kVoid)
    return absl::StrFormat("0x%02x", getBits(array, index));
  if (array.type == HLOC_I1)
    return getBits(array, index) ? "true" : "false";
  if (!isInexact(array.type))
    return isSigned(array.type) ? concat(getSigned(array, index))
                                : concat(getBits(array, index));
  std::complex<double> number = getNumber(array, index);
  std::string real = spellReal(number.real(), array.type, isExact);
  if (array.type != HLOC_C64 && array.type != HLOC_C128)
    return real;
  std::string imag = spellReal(number.imag(), array.type, isExact);
  return concat(real, imag.starts_with('-') ? "" : "+", imag, "i");
}

} // namespace hloc::cli
