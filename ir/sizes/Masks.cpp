#include "ir/sizes/Masks.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

std::optional<Mask> Mask::match(IndexContext &context, const Site &site) {
  auto select = site.value.getDefiningOp<SelectOp>();
  if (!select || rankOf(select.getPred()) == 0)
    return std::nullopt;
  Site test = lookThroughViews(context, {select.getPred(), site.index});
  auto compare = test.value.getDefiningOp<CompareOp>();
  if (!compare || compare.getComparisonDirection() != ComparisonDirection::LT)
    return std::nullopt;
  Site counted = lookThroughViews(context, {compare.getLhs(), test.index});
  Site size = lookThroughViews(context, {compare.getRhs(), test.index});
  if (auto narrowed = size.value.getDefiningOp<ConvertOp>())
    size = lookThroughViews(context, {narrowed.getOperand(), size.index});
  auto iota = counted.value.getDefiningOp<IotaOp>();
  if (!iota || !elementOf(iota).isSignlessInteger() ||
      getBitWidth(elementOf(iota)) < 32 ||
      size.value != getSizesArgument(select->getParentOfType<func::FuncOp>()) ||
      !size.index[0].isConstant())
    return std::nullopt;
  return Mask{counted.index[iota.getIotaDimension()],
              size.index[0].getOffset()};
}

} // namespace hloc
