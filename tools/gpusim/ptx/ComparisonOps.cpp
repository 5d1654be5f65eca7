// setp, set and slct. A comparison is the set of relations that satisfy it.

#include "tools/gpusim/ptx/FloatModifiers.h"
#include "tools/gpusim/ptx/Lanes.h"

#include <functional>

namespace hloc::gpusim {
namespace {

enum Relation : uint8_t {
  Less = 1,
  Equal = 2,
  Greater = 4,
  Unordered = 8,
  Any = 15
};

constexpr std::pair<std::string_view, uint32_t> kComparisons[] = {
    {"eq", Equal},
    {"ne", Less | Greater},
    {"lt", Less},
    {"le", Less | Equal},
    {"gt", Greater},
    {"ge", Greater | Equal},
    {"lo", Less},
    {"ls", Less | Equal},
    {"hi", Greater},
    {"hs", Greater | Equal},
    {"equ", Equal | Unordered},
    {"neu", Any ^ Equal},
    {"ltu", Less | Unordered},
    {"leu", Any ^ Greater},
    {"gtu", Greater | Unordered},
    {"geu", Any ^ Less},
    {"num", Any ^ Unordered},
    {"nan", Unordered},
};

Handler getCompareHandler(Type type) {
  auto pick = []<typename T>(T) {
    return lift<bool, T, T>([](T left, T right, Mode relations) {
      auto a = widen(left);
      auto b = widen(right);
      return relations.value & (a < b    ? Less
                                : a == b ? Equal
                                : a > b  ? Greater
                                         : Unordered);
    });
  };
  return type.isFloat() ? forFloat(type, pick) : forInteger(type, pick);
}

/// What setp and set share: `a OP b`, then optionally `BOOL c`.
class Comparison {
public:
  Comparison(Decoder &decoder, Type type)
      : decoder(decoder), type(type), flushes(decoder.take("ftz")) {
    for (auto [name, satisfying] : kComparisons)
      if (!relations && decoder.take(name))
        relations = satisfying;
    if (!relations)
      decoder.refuse("it lacks a comparison");
    if (decoder.take("and"))
      combine = lift<bool, bool, bool>(std::bit_and());
    else if (decoder.take("or"))
      combine = lift<bool, bool, bool>(std::bit_or());
    else if (decoder.take("xor"))
      combine = lift<bool, bool, bool>(std::bit_xor());
  }

  /// The first result, or the second: the upper element's, or else that of the
  /// opposite comparison.
  Row emit(Row result, bool isSecond) {
    Row left = getElement(1, isSecond);
    Row right = getElement(2, isSecond);
    Row plain = combine ? decoder.createRow() : result;
    decoder.emit(getCompareHandler(type), {plain, left, right},
                 isSecond && !type.packed ? relations ^ Any : relations);
    if (combine)
      decoder.emit(combine, {result, plain, decoder.getSource(3, kPredicate)});
    return result;
  }

private:
  Row getElement(size_t index, bool isSecond) {
    Row row = decoder.getSource(index, type);
    if (isSecond && type.packed)
      row = getUpperHalf(decoder, row);
    return flushes ? flushSubnormals(decoder, type, row) : row;
  }

  Decoder &decoder;
  Type type;
  bool flushes;
  uint32_t relations = 0;
  Handler combine = nullptr;
};

Handler getSelectHandler() {
  return lift<uint64_t, uint64_t, uint64_t, bool>(
      [](uint64_t a, uint64_t b, bool first) { return first ? a : b; });
}

void decodeSetPredicate(Decoder &decoder) {
  Comparison comparison(decoder, decoder.takeType());
  Row second = decoder.getSecondResult(0);
  // Either result may be the predicate that both are combined with.
  Row held =
      second == SinkRow ? SinkRow : comparison.emit(decoder.createRow(), true);
  comparison.emit(decoder.getResult(0), false);
  if (second != SinkRow)
    decoder.emit(lift<bool, bool>([](bool value) { return value; }),
                 {second, held});
}

void decodeSet(Decoder &decoder) {
  Type resultType = decoder.takeType();
  Type type = decoder.takeType();
  uint64_t truth = ~uint64_t{0};
  if (resultType.isF32())
    truth = toBits(1.0F);
  else if (resultType.isFloat())
    truth = resultType.kind == Type::Float ? Half::round(1).bits
                                           : BFloat::round(1).bits;
  Comparison comparison(decoder, type);
  auto emitElement = [&](Row result, bool isUpper) {
    decoder.emit(getSelectHandler(),
                 {result, decoder.getConstant(truth), decoder.getConstant(0),
                  comparison.emit(decoder.createRow(), isUpper)});
    return result;
  };
  if (!type.packed) {
    emitElement(decoder.getResult(0), false);
    return;
  }
  Row lower = emitElement(decoder.createRow(), false);
  Row upper = emitElement(decoder.createRow(), true);
  emitPair(decoder, decoder.getResult(0), lower, upper);
}

void decodeSelectBySign(Decoder &decoder) {
  Type type = decoder.takeType();
  Type signType = decoder.takeType();
  Row sign = decoder.getSource(3, signType);
  if (decoder.take("ftz"))
    sign = flushSubnormals(decoder, signType, sign);
  Row isFirst =
      decoder.compute(getCompareHandler(signType),
                      {sign, decoder.getConstant(0)}, Greater | Equal);
  decoder.emit(getSelectHandler(),
               {decoder.getResult(0), decoder.getSource(1, type),
                decoder.getSource(2, type), isFirst});
}

constexpr Opcode kOpcodes[] = {
    {"set", decodeSet},
    {"setp", decodeSetPredicate},
    {"slct", decodeSelectBySign},
};

} // namespace

std::span<const Opcode> getComparisonOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
