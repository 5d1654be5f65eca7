#include "ir/sizes/SizeTable.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

SizeTable::SizeTable(func::FuncOp function) : SizeTable() {
  if (auto given = function->getAttrOfType<DenseI64ArrayAttr>(kSizeTableAttr))
    for (int64_t i = 0; i + 2 < given.size(); i += 3)
      add(SizeOp(given[i]), given[i + 1], given[i + 2]);
}

void SizeTable::attachTo(func::FuncOp function) const {
  function->setAttr(kSizeTableAttr,
                    DenseI64ArrayAttr::get(function.getContext(), numbers));
}

SizeRow SizeTable::add(SizeOp op, int64_t a, int64_t b) {
  auto [row, isNew] = rows.try_emplace({int64_t(op), a, b}, size());
  if (isNew)
    numbers.append({int64_t(op), a, b});
  return row->second;
}

SizeRow SizeTable::add(const Size &size,
                       function_ref<SizeRow(const SizeAtom &)> ofDimension) {
  using Kind = SizeAtom::Kind;
  DenseMap<const SizeAtom *, SizeRow> added;
  auto addAtom = [&](const SizeAtom &atom, auto addSize) {
    if (atom.kind == Kind::Dimension)
      return ofDimension(atom);
    if (SizeRow row = added.lookup(&atom))
      return row;
    SizeRow a = addSize(atom.a), b = addSize(atom.b);
    return added[&atom] = add(atom.kind == Kind::FloorDiv ? SizeOp::FloorDivide
                              : atom.kind == Kind::Min    ? SizeOp::Min
                                                          : SizeOp::Max,
                              a, b);
  };
  std::function<SizeRow(const Size &)> addSize = [&](const Size &each) {
    SizeRow sum = 0;
    for (const Size::Term &term : each.getTerms()) {
      SizeRow product = 0;
      for (const SizeAtom *atom : term.atoms) {
        SizeRow factor = addAtom(*atom, std::ref(addSize));
        product = product ? add(SizeOp::Multiply, product, factor) : factor;
      }
      if (!product || term.coefficient != 1) {
        SizeRow factor = add(SizeOp::Constant, term.coefficient);
        product = product ? add(SizeOp::Multiply, product, factor) : factor;
      }
      sum = sum ? add(SizeOp::Add, sum, product) : product;
    }
    return sum;
  };
  return addSize(size);
}

std::pair<SizeRow, int64_t> SizeTable::takeFactor(SizeRow row) const {
  auto get = [&](SizeRow of) { return ArrayRef(numbers).slice(3 * of, 3); };
  if (SizeOp(get(row)[0]) != SizeOp::Multiply ||
      SizeOp(get(get(row)[2])[0]) != SizeOp::Constant)
    return {row, 1};
  return {get(row)[1], get(get(row)[2])[1]};
}

BlockArgument getSizesArgument(func::FuncOp function) {
  if (function->hasAttr(kSizeTableAttr))
    for (BlockArgument argument : llvm::reverse(function.getArguments()))
      if (function.getArgAttr(argument.getArgNumber(), kSizesAttr))
        return argument;
  return {};
}

} // namespace hloc
