// The values of constants in HLO text.

#include "compiler/import/hlo/Scanner.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::hlo {

static std::optional<APInt> parseInteger(StringRef text, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (isBool(type) && (text == "true" || text == "false"))
    return APInt(1, text == "true");
  uint64_t natural = 0;
  if (isUnsigned(type) && !text.getAsInteger(10, natural) &&
      llvm::isUIntN(width, natural))
    return APInt(width, natural);
  int64_t whole = 0;
  if (!isUnsigned(type) && !text.getAsInteger(10, whole) &&
      llvm::isIntN(width, whole))
    return APInt(width, whole, /*isSigned=*/true);
  return std::nullopt;
}

/// A NaN may give its mantissa: `-nan(0x1)`.
static std::optional<APInt> parseFloat(StringRef text, FloatType type) {
  const llvm::fltSemantics &format = type.getFloatSemantics();
  auto [number, payload] = text.split('(');
  double wide = 0;
  if (!llvm::to_float(number, wide) ||
      (std::isnan(wide) && !APFloat::semanticsHasNaN(format)) ||
      (std::isinf(wide) && !APFloat::semanticsHasInf(format)) ||
      (std::signbit(wide) && !APFloat::semanticsHasSignedRepr(format)))
    return std::nullopt;
  APFloat value(wide);
  bool isInexact = false;
  value.convert(format, APFloat::rmNearestTiesToEven, &isInexact);
  APInt bits = value.bitcastToAPInt();
  if (payload.empty())
    return bits;
  uint64_t mantissa = 0;
  unsigned width = APFloat::semanticsPrecision(format) - 1;
  if (!value.isNaN() || payload.drop_back().getAsInteger(0, mantissa) ||
      mantissa == 0 || width == 0 || !llvm::isUIntN(width, mantissa))
    return std::nullopt;
  bits.insertBits(mantissa, 0, width);
  return bits;
}

static void readNumber(Scanner &scanner, Type type, std::vector<char> &bytes) {
  Scanner start = scanner;
  StringRef text = scanner.readValue();
  std::optional<APInt> bits = isFloat(type)
                                  ? parseFloat(text, cast<FloatType>(type))
                                  : parseInteger(text, type);
  if (!bits)
    return start.fail("expected a number that fits the constant's type");
  for (unsigned shift = 0; shift < bits->getBitWidth(); shift += 8)
    bytes.push_back(char(bits->getZExtValue() >> shift));
}

static void readElements(Scanner &scanner, ArrayRef<int64_t> shape, Type type,
                         std::vector<char> &bytes) {
  if (!shape.empty()) {
    int64_t count = 0;
    Scanner start = scanner;
    scanner.expect("{");
    scanner.readItems("}", [&] {
      readElements(scanner, shape.drop_front(), type, bytes);
      ++count;
    });
    if (count != shape[0])
      start.fail("expected " + Twine(shape[0]) + " items, not " + Twine(count));
  } else if (isComplex(type)) {
    scanner.expect("(");
    readNumber(scanner, getPartType(type), bytes);
    scanner.expect(",");
    readNumber(scanner, getPartType(type), bytes);
    scanner.expect(")");
  } else {
    readNumber(scanner, type, bytes);
  }
}

ElementsAttr readLiteral(Scanner &scanner, RankedTensorType type) {
  if (scanner.peek().starts_with("{...}") || scanner.peek().starts_with("..."))
    scanner.fail("the file leaves out the value of this constant; save "
                 "StableHLO instead, or dump with "
                 "XLA_FLAGS=--xla_dump_large_constants=true");
  if (!type.hasStaticShape())
    scanner.fail("a constant needs a static shape");
  std::vector<char> bytes;
  readElements(scanner, type.getShape(), type.getElementType(), bytes);
  return scanner.isGood() ? createConstant(type, std::move(bytes)) : nullptr;
}

} // namespace hloc::hlo
