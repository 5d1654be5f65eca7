// The sizes of LoopNest that a run decides.

#include "compiler/codegen/kernels/LoopNest.h"

namespace hloc {

/// More than any tensor has, and far from overflowing.
constexpr int64_t kMaxSize = int64_t{1} << 48;

Size LoopNest::getSize(SizeRow row) {
  auto [known, isNew] = rows.try_emplace(row);
  if (isNew)
    known->second = sizes.createDimension("", {0, kMaxSize}, row);
  return known->second;
}

Lanes emitSize(LlvmBuilder &b, llvm::Value *table, const Size &size) {
  auto emitAtom = [&](const SizeAtom &atom) -> Lanes {
    if (atom.kind == SizeAtom::Kind::Dimension)
      return Lanes(b, b.CreateAlignedLoad(b.getInt64Ty(),
                                          b.CreateConstGEP1_64(b.getInt64Ty(),
                                                               table,
                                                               atom.position),
                                          llvm::Align(8)))
          .call(llvm::Intrinsic::smax, 0);
    Lanes x = emitSize(b, table, atom.a), y = emitSize(b, table, atom.b);
    // Kernels divide only counts, by what is not 0.
    return atom.kind == SizeAtom::Kind::FloorDiv ? x.wrap(b.CreateUDiv(x, y))
           : atom.kind == SizeAtom::Kind::Min
               ? x.call(llvm::Intrinsic::smin, y)
               : x.call(llvm::Intrinsic::smax, y);
  };
  Lanes sum(b, b.getInt64(0));
  for (const Size::Term &term : size.getTerms()) {
    Lanes product = sum.like(term.coefficient);
    for (const SizeAtom *atom : term.atoms)
      product = emitAtom(*atom) * product;
    sum = product + sum;
  }
  return sum;
}

IndexExpr LoopNest::emit(const Size &size) {
  if (size.isFixed())
    return getConstant(size.getBound());
  Visit visit(*this, getRoot());
  return bind(emitSize(b, sizeTable, size), size.getRange());
}

IndexExpr LoopNest::divide(IndexExpr dividend, const Size &divisor) {
  if (divisor.isFixed())
    return dividend.floorDiv(divisor.getBound());
  IndexExpr by = emit(divisor.max(1));
  Visit visit(*this, getScopeOf({dividend, by}));
  int64_t largest = dividend.getRange().max;
  unsigned bits =
      llvm::isInt<32>(std::max(largest, divisor.getBound())) ? 32 : 64;
  return bind(b.CreateZExt(b.CreateUDiv(emit(dividend).resize(bits, false),
                                        emit(by).resize(bits, false)),
                           b.getInt64Ty()),
              {0, largest});
}

IndexExpr LoopNest::getShare(IndexExpr part, const Size &count,
                             const Size &parts) {
  if (count.isFixed())
    return divide(part * count.getBound(), parts);
  IndexExpr total = emit(count);
  Visit visit(*this, getScopeOf({part, total}));
  IndexExpr share = divide(bind(emit(part) * emit(total),
                                {0, part.getRange().max * count.getBound()}),
                           parts);
  return bind(emit(share), {0, count.getBound()});
}

Lanes LoopNest::isBelow(IndexExpr expr, const Size &end) {
  if (end.isFixed())
    return isWithin(expr, 0, end.getBound());
  IndexExpr room = emit(end) - expr;
  return isWithin(room, 1, std::max<int64_t>(room.getRange().max, 0) + 1);
}

IndexExpr LoopNest::getLesser(IndexExpr a, IndexExpr c) {
  Interval x = a.getRange(), y = c.getRange();
  if (x.max <= y.min || y.max <= x.min)
    return x.max <= y.min ? a : c;
  Visit visit(*this, getScopeOf({a, c}));
  return bind(emit(a).call(llvm::Intrinsic::smin, emit(c)),
              {std::min(x.min, y.min), std::min(x.max, y.max)});
}

IndexExpr LoopNest::keepBelow(IndexExpr expr, int64_t size) {
  return getLesser(expr, getConstant(size - 1));
}

Elements LoopNest::forEachVector(int64_t size, const Size &end, int64_t width,
                                 Elements carried, LoopBody body) {
  if (end.isFixed())
    return forEachVector(size, width, std::move(carried), body);
  int64_t whole = size / width, rest = size % width;
  carried =
      loop(getConstant(0), emit(end.ceilDiv(width).min(whole)), 1, carried,
           [&](IndexExpr step, Elements values) {
             return body(step * width + createLanes(width), std::move(values));
           });
  if (rest == 0)
    return carried;
  // A loop of one trip or none, since nothing is hoisted out of a branch.
  return loop(getConstant(0), emit(end.isAtLeast(whole * width + 1)), 1,
              carried, [&](IndexExpr, Elements values) {
                return body(createLanes(rest) + whole * width,
                            std::move(values));
              });
}

} // namespace hloc
