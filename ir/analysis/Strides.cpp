#include "ir/analysis/Strides.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

namespace hloc {

constexpr int64_t kLineAlignment = 16;

static Operation *getView(Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->hasTrait<View>() ? op : nullptr;
}

Site lookThroughViews(IndexContext &context, Site site) {
  while (Operation *view = getView(site.value))
    site = {view->getOperand(0), mapView(context, view, site.index)};
  return site;
}

bool followUser(IndexContext &context, Site &site) {
  Operation *user = *site.value.user_begin();
  if (auto transpose = dyn_cast<TransposeOp>(user))
    site.index = pick(site.index, transpose.getPermutation());
  else if (isa<ReshapeOp>(user))
    site.index = reshapeIndex(context, site.index, shapeOf(site.value),
                              shapeOf(user->getResult(0)));
  else
    return false;
  site.value = user->getResult(0);
  return true;
}

std::optional<Strides> Strides::find(IndexExpr offset,
                                     ArrayRef<IndexExpr> variables) {
  Strides strides = {offset.getOffset(), {}};
  for (IndexExpr variable : variables) {
    std::optional<int64_t> step =
        variable.isConstant() ? 0 : offset.getStride(variable.getAtom());
    if (!step || *step < 0)
      return std::nullopt;
    strides.steps.push_back(*step);
  }
  return strides;
}

bool Strides::hasAlignedLines(Value value) const {
  auto isAligned = [&](int64_t count) {
    return count * getElementBytes(elementOf(value)) % kLineAlignment == 0;
  };
  return steps.back() == 1 && isAligned(offset) &&
         llvm::all_of(ArrayRef(steps).drop_back(), isAligned);
}

std::optional<StridedView> findStridedView(Value value) {
  IndexContext context;
  Index variables = createIndex(context, shapeOf(value));
  Site source = lookThroughViews(context, {value, variables});
  if (auto strides = Strides::find(source.getOffset(context), variables))
    return StridedView{source.value, *strides};
  return std::nullopt;
}

bool isRearrangedForFree(Value value) {
  for (; value.hasOneUse() && getView(value);
       value = getView(value)->getOperand(0)) {
  }
  Operation *op = value.getDefiningOp();
  return op && value.hasOneUse() && isElemental(op);
}

} // namespace hloc
