// The other spellings of a product, as dot_general.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Expansion.h"
#include "ir/base/Dims.h"

namespace hloc {

Replacement expandDot(HloBuilder &b, DotOp op) {
  return {b.dot(op.getLhs(), op.getRhs(),
                DotDimensionsAttr::get(op.getContext(), {}, {},
                                       rankOf(op.getLhs()) - 1, int64_t{0}),
                elementOf(op))};
}

/// An algorithm may round the operands and widen the sum. One that splits them
/// into several narrow parts, or asks for TF32, only stands in for f32.
Replacement expandDotAlgorithm(HloBuilder &b, DotGeneralOp op) {
  auto algorithm = dyn_cast_if_present<DictionaryAttr>(op.getAlgorithmAttr());
  if (!algorithm)
    return {};
  auto getFloat = [&](const Twine &field) -> Type {
    auto type = algorithm.getAs<TypeAttr>(field.str());
    return type && isFloat(type.getValue()) && getAbiType(type.getValue())
               ? type.getValue()
               : nullptr;
  };
  auto isOne = [&](const Twine &field) {
    auto count = algorithm.getAs<IntegerAttr>(field.str());
    return !count || count.getValue().isOne();
  };
  auto round = [&](Value operand, StringRef side) {
    Type precision = getFloat(side + "_precision_type");
    if (!precision || !isFloat(elementOf(operand)) ||
        !isOne(side + "_component_count") || !isOne("num_primitive_operations"))
      return operand;
    return b.convert(b.convert(operand, precision), elementOf(operand));
  };
  Type element = elementOf(op), sum = getFloat("accumulation_type");
  if (sum && sum.isF64() && isFloat(element))
    element = sum;
  Value lhs = round(op.getLhs(), "lhs"), rhs = round(op.getRhs(), "rhs");
  return {b.convert(b.dot(lhs, rhs, op.getDotDimensionNumbers(), element),
                    elementOf(op))};
}

namespace {
/// A tensor with a letter for each dimension.
struct Term {
  Value value;
  std::string letters;

  bool has(char letter) const {
    return letters.find(letter) != std::string::npos;
  }
  Shape find(StringRef wanted) const {
    return llvm::map_to_vector<6>(
        wanted, [&](char letter) -> int64_t { return letters.find(letter); });
  }
};
} // namespace

/// Takes the diagonal of repeated letters, and sums over those not `needed`.
static Term simplifyTerm(HloBuilder &b, Term term, StringRef needed) {
  Shape first = term.find(term.letters), summed;
  Expr value(b, term.value);
  std::string kept;
  auto getIndex = [&](int64_t dim) {
    return Expr(b, b.iota(shapeOf(value), b.builder.getI64Type(), dim));
  };
  for (int64_t dim = 0; dim < rankOf(value); ++dim) {
    if (first[dim] != dim)
      value = value.unless(getIndex(dim).differs(getIndex(first[dim])), 0);
    if (first[dim] == dim && needed.contains(term.letters[dim]))
      kept.push_back(term.letters[dim]);
    else
      summed.push_back(dim);
  }
  if (summed.empty())
    return term;
  return {b.reduce(AddOp::getOperationName(), value,
                   b.splat({}, value.getElement(), 0), summed),
          kept};
}

static Term multiplyTerms(HloBuilder &b, const Term &lhs, const Term &rhs,
                          StringRef result, Type element) {
  std::string batch, contracted, free;
  for (char letter : lhs.letters)
    (!rhs.has(letter)          ? free
     : result.contains(letter) ? batch
                               : contracted)
        .push_back(letter);
  for (char letter : rhs.letters)
    if (!lhs.has(letter))
      free.push_back(letter);
  auto dims = DotDimensionsAttr::get(b.builder.getContext(), lhs.find(batch),
                                     rhs.find(batch), lhs.find(contracted),
                                     rhs.find(contracted));
  return {b.dot(lhs.value, rhs.value, dims, element), batch + free};
}

Replacement expandEinsum(HloBuilder &b, Operation *op) {
  Subscripts subscripts = *getSubscripts(op);
  ArrayRef<std::string> letters = subscripts.operands;
  Type element = elementOf(op->getResult(0));
  auto prepare = [&](int side, const std::string &other) {
    return simplifyTerm(
        b, {b.convert(op->getOperand(side), element), letters[side]},
        subscripts.result + other);
  };
  Term term = prepare(0, letters.size() == 2 ? letters[1] : "");
  if (letters.size() == 2)
    term = multiplyTerms(b, term, prepare(1, letters[0]), subscripts.result,
                         element);
  return {b.transpose(term.value, term.find(subscripts.result))};
}

/// Booleans of shape [groups, lhs...]: whether each element is in each group.
static Expr getMembership(HloBuilder &b, chlo::RaggedDotOp op) {
  Type i64 = b.builder.getI64Type();
  Value sizes = b.convert(op.getGroupSizes(), i64);
  int64_t last = rankOf(sizes) - 1, groups = shapeOf(sizes).back();
  // A group starts at the sum of the sizes before it.
  Shape pairs = join(shapeOf(sizes), Shape{groups});
  Expr group(b, b.iota(pairs, i64, last)),
      earlier(b, b.iota(pairs, i64, last + 1));
  Expr all(b,
           b.broadcast(sizes, pairs, join(dimRange(0, last), Shape{last + 1})));
  Value starts =
      b.reduce(AddOp::getOperationName(), all.unless(earlier >= group, 0),
               b.splat({}, i64, 0), last + 1);

  Shape shape = join(Shape{groups}, shapeOf(op.getLhs())), dims;
  if (last > 0)
    for (int64_t dim : chlo::getGroupedDims(op))
      dims.push_back(dim + 1);
  dims.push_back(0);
  int64_t ragged =
      op.getRaggedDotDimensionNumbers().getLhsRaggedDimensions()[0];
  Expr offset = Expr(b, b.iota(shape, i64, ragged + 1)) -
                Expr(b, b.broadcast(starts, shape, dims));
  return (offset >= 0) & (offset < Expr(b, b.broadcast(sizes, shape, dims)));
}

/// Every group multiplies a copy of the left side with the others' parts zero,
/// so it costs as many dense products as there are groups.
Replacement expandRaggedDot(HloBuilder &b, chlo::RaggedDotOp op) {
  chlo::RaggedDotDimensionsAttr dims = op.getRaggedDotDimensionNumbers();
  Shape lhsBatch(dims.getLhsBatchingDimensions()),
      rhsBatch(dims.getRhsBatchingDimensions()),
      lhsContracting(dims.getLhsContractingDimensions()),
      rhsContracting(dims.getRhsContractingDimensions());
  auto multiply = [&](Value lhs) {
    return b.dot(lhs, op.getRhs(),
                 DotDimensionsAttr::get(op.getContext(), lhsBatch, rhsBatch,
                                        lhsContracting, rhsContracting),
                 elementOf(op));
  };
  if (llvm::is_contained(lhsBatch, dims.getLhsRaggedDimensions()[0]))
    return {multiply(op.getLhs())};

  Expr isMember = getMembership(b, op);
  Expr copies(b, b.broadcast(op.getLhs(), shapeOf(isMember),
                             dimRange(1, rankOf(isMember))));
  copies = copies.unless(~isMember, 0);
  for (int64_t &dim : llvm::concat<int64_t>(lhsBatch, lhsContracting))
    ++dim;
  if (!dims.getRhsGroupDimensions().empty()) {
    lhsContracting.push_back(0);
    rhsContracting.push_back(dims.getRhsGroupDimensions()[0]);
    return {multiply(copies)};
  }
  int64_t groupDim = lhsBatch.size();
  return {b.transpose(multiply(copies),
                      join(Shape{groupDim}, otherDims(rankOf(op), groupDim)))};
}

} // namespace hloc
