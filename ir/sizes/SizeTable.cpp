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

BlockArgument getSizesArgument(func::FuncOp function) {
  if (function->hasAttr(kSizeTableAttr))
    for (BlockArgument argument : llvm::reverse(function.getArguments()))
      if (function.getArgAttr(argument.getArgNumber(), kSizesAttr))
        return argument;
  return {};
}

} // namespace hloc
