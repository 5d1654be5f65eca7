// bitcast_convert between types of different widths, as shifts. The narrow
// elements run from the low bits of the wide one up.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Expansion.h"
#include "ir/base/Dims.h"

namespace hloc {

/// Where each narrow element of `shape` starts in its word of type `word`.
static Expr getShifts(HloBuilder &b, ArrayRef<int64_t> shape, Type word) {
  return Expr(b, b.iota(shape, word, shape.size() - 1)) *
         (getBitWidth(word) / shape.back());
}

static Value splitWords(Expr words, Type narrow) {
  HloBuilder &b = words.getBuilder();
  unsigned bits = getBitWidth(narrow);
  Shape shape = join(shapeOf(words), Shape{words.getBits() / bits});
  Expr copies(b,
              b.broadcast(words.toBits(), shape, dimRange(0, rankOf(words))));
  return (copies.shiftInZeros(getShifts(b, shape, copies.getElement())) &
          llvm::maxUIntN(bits))
      .toUnsigned(bits)
      .bitcast(narrow);
}

static Value joinWords(Expr pieces, Type wide) {
  HloBuilder &b = pieces.getBuilder();
  Expr words = pieces.toBits().toUnsigned(getBitWidth(wide));
  Type word = words.getElement();
  Value joined = b.reduce(OrOp::getOperationName(),
                          words << getShifts(b, shapeOf(words), word),
                          b.splat({}, word, 0), rankOf(words) - 1);
  return Expr(b, joined).bitcast(wide);
}

Replacement expandBitcast(HloBuilder &b, BitcastConvertOp op) {
  Expr from(b, op.getOperand());
  Type to = getPartType(elementOf(op));
  int64_t fromBits = getBitWidth(getPartType(from.getElement()));
  // No integer has the six bits that f6 would need.
  if (fromBits == getBitWidth(to) || fromBits == 6 || getBitWidth(to) == 6)
    return {};
  auto regroup = fromBits > getBitWidth(to) ? splitWords : joinWords;
  if (!isComplex(from.getElement()))
    return {regroup(from, to)};

  // As real numbers, with the parts along a last dimension.
  int64_t rank = rankOf(from), last = rankOf(op);
  Parts z = Parts::of(b, from).map([&](Value part) {
    return b.reshape(part, join(shapeOf(from), Shape{1}));
  });
  Value parts = regroup({b, b.concatenate({Value(z.x), Value(z.y)}, rank)}, to);
  auto getPart = [&](int64_t i) {
    return b.reshape(b.slice(parts, last, i, i + 1), shapeOf(op));
  };
  Value real = getPart(0);
  return {b.complex(real, getPart(1))};
}

} // namespace hloc
