#include "ir/sizes/Limits.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

std::optional<Limit> Limit::along(int64_t ownStride, int64_t size) const {
  // Any part of a digit is below what the whole is below.
  int64_t low = std::max(stride, ownStride);
  int64_t high = std::min(stride * count, ownStride * size);
  if (high <= low || low % stride != 0 || low % ownStride != 0 ||
      high % low != 0 || stride * count % high != 0 ||
      ownStride * size % high != 0)
    return std::nullopt;
  return Limit{low / ownStride, high / low, unit * (low / stride), row};
}

Limits getLimits(Operation *op, StringRef attribute) {
  Limits limits;
  if (auto numbers = op->getAttrOfType<DenseI64ArrayAttr>(attribute))
    for (int64_t i = 0; i < numbers.size(); i += 4)
      limits.push_back(
          {numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]});
  return limits;
}

void setLimits(Operation *op, StringRef attribute, ArrayRef<Limit> limits) {
  Shape numbers;
  for (auto [stride, count, unit, row] : limits)
    numbers.append({stride, count, unit, row});
  if (numbers.empty())
    op->removeAttr(attribute);
  else
    op->setAttr(attribute, DenseI64ArrayAttr::get(op->getContext(), numbers));
}

bool hasLimits(Operation *kernel) {
  return llvm::any_of(kernel->getRegion(0).front(), [](Operation &op) {
    return op.hasAttr(kLimitsAttr) || op.hasAttr(kSummedLimitsAttr);
  });
}

Limits unite(ArrayRef<Limit> first, ArrayRef<Limit> second) {
  Limits common;
  for (const Limit &a : first)
    for (const Limit &b : second) {
      // The digit that both have.
      std::optional<Limit> x = a.along(b.stride, b.count),
                           y = b.along(a.stride, a.count);
      if (a.row != b.row || !x || !y)
        continue;
      Limit both = {x->stride * b.stride, x->count, std::min(x->unit, y->unit),
                    a.row};
      if (!llvm::is_contained(common, both))
        common.push_back(both);
    }
  return common;
}

} // namespace hloc
