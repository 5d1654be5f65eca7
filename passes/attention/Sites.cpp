#include "passes/attention/Sites.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Constants.h"

namespace hloc {

std::optional<double> getNumber(Value value) {
  SplatElementsAttr splat = getSplat(value);
  if (!splat || !isa<FloatType>(elementOf(value)))
    return std::nullopt;
  return splat.getSplatValue<FloatAttr>().getValueAsDouble();
}

static Shape getShape(ArrayRef<IndexExpr> variables) {
  return llvm::map_to_vector(
      variables, [](IndexExpr each) { return each.getRange().max + 1; });
}

int64_t getExtent(ArrayRef<IndexExpr> variables) {
  return product(getShape(variables));
}

Site peel(IndexContext &context, Site site) {
  auto isUsual = [](Value value) {
    return isa<Float16Type, BFloat16Type, Float32Type>(elementOf(value));
  };
  while (true) {
    site = lookThroughViews(context, site);
    auto convert = site.value.getDefiningOp<ConvertOp>();
    if (!convert || !isUsual(convert) || !isUsual(convert.getOperand()))
      return site;
    site.value = convert.getOperand();
  }
}

Site getOperand(const Site &site, unsigned number) {
  Value operand = site.value.getDefiningOp()->getOperand(number);
  return {operand, Index(ArrayRef(site.index).take_front(rankOf(operand)))};
}

static Index flatten(ArrayRef<Index> variables) {
  Index all;
  for (const Index &part : variables)
    all.append(part);
  llvm::erase_if(all, std::mem_fn(&IndexExpr::isConstant));
  return all;
}

/// The variables from the slowest to the fastest in `offset`.
static Shape sortByStride(IndexExpr offset, const Index &variables) {
  Shape order = dimRange(0, variables.size());
  llvm::stable_sort(order, [&](int64_t a, int64_t b) {
    return offset.getStride(variables[a].getAtom()) >
           offset.getStride(variables[b].getAtom());
  });
  return order;
}

bool isSpannedBy(IndexContext &context, const Site &site,
                 ArrayRef<Index> variables) {
  IndexExpr offset = site.getOffset(context);
  Index all = flatten(variables);
  all = pick(all, sortByStride(offset, all));
  return getExtent(all) == sizeOf(site.value) &&
         linearize(context, all, getShape(all)) == offset;
}

Value arrange(IndexContext &context, HloBuilder &b, const Site &site,
              ArrayRef<Index> variables) {
  Index all = flatten(variables);
  Shape order = sortByStride(site.getOffset(context), all);
  return b.reshape(
      b.transpose(b.reshape(site.value, pick(getShape(all), order)),
                  invertPermutation(order)),
      llvm::map_to_vector(variables,
                          [](const Index &part) { return getExtent(part); }));
}

Value dropRepeats(HloBuilder &b, Value value) {
  IndexContext context;
  Index variables = createIndex(context, shapeOf(value));
  IndexExpr offset = peel(context, {value, variables}).getOffset(context);
  for (int64_t dim = 0; dim + 1 < rankOf(value); ++dim)
    if (!llvm::is_contained(offset.getVariables(), variables[dim].getAtom()))
      value = b.slice(value, dim, 0, 1);
  return value;
}

} // namespace hloc
