#include "compiler/import/builder/ArrayBuilder.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc {

Value ArrayBuilder::multiplyMatrices(Value a, Value b, bool flipsA, bool flipsB,
                                     Type element) {
  Sizes batch, left = sizesOf(a), right = sizesOf(b);
  if (!areFixed(left) || !areFixed(right)) {
    Size &columns = left.end()[-1 - flipsA], &rows = right.end()[flipsB - 2];
    columns = rows = unify(columns, rows);
    a = withSizes(a, left);
    b = withSizes(b, right);
  }
  // A stack times one matrix is one product.
  if (rankOf(b) > 2) {
    batch = getCommonSizes(ArrayRef(left).drop_back(2),
                           ArrayRef(right).drop_back(2));
    a = expandTo(a, joinSizes(batch, ArrayRef(left).take_back(2)));
    b = expandTo(b, joinSizes(batch, ArrayRef(right).take_back(2)));
  }
  Shape dims = dimRange(0, int64_t(batch.size()));
  return dot(convert(a, element), convert(b, element),
             DotDimensionsAttr::get(builder.getContext(), dims, dims,
                                    rankOf(a) - 1 - flipsA,
                                    rankOf(b) - 2 + flipsB),
             element);
}

namespace {
/// A tensor with a label for each dimension. Those of an ellipsis count down to
/// -1.
struct Labelled {
  int64_t find(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  void sum(ArrayBuilder &b, int64_t dim) {
    value = b.reduceOver(Combiner::Add, value, dim);
    labels.erase(labels.begin() + dim);
  }

  Value value;
  Shape labels;
};
} // namespace

static Shape readLabels(StringRef text, int64_t numUnnamed) {
  auto [before, after] = text.split("...");
  return join(
      before.bytes(),
      dimRange(text.contains("...") ? -std::max<int64_t>(numUnnamed, 0) : 0, 0),
      after.bytes());
}

/// Keeps the diagonal of each repeated label, and sums over those not `kept`.
static void simplify(ArrayBuilder &b, Labelled &x,
                     function_ref<bool(int64_t)> isKept) {
  for (auto dim = int64_t(x.labels.size()); dim-- > 0;) {
    int64_t first = x.find(x.labels[dim]);
    ArrayRef<int64_t> shape = shapeOf(x.value);
    if (first != dim) {
      Sizes sizes = b.sizesOf(x.value);
      b.require(sizes[first].equals(sizes[dim]),
                "a repeated label has two sizes");
      x.value = b.wrap(x.value).unless(
          b.positions(shape, first).differs(b.positions(shape, dim)), 0);
    }
    if (first != dim || !isKept(x.labels[dim]))
      x.sum(b, dim);
  }
}

static Labelled contract(ArrayBuilder &b, Labelled left, Labelled right,
                         ArrayRef<int64_t> wanted) {
  // An unnamed dimension of size 1 broadcasts, as if it were not there.
  for (auto [x, y] : {std::pair(&left, &right), std::pair(&right, &left)})
    for (int64_t label : Shape(x->labels))
      if (label < 0 && y->has(label) &&
          b.sizesOf(x->value)[x->find(label)] == 1)
        x->sum(b, x->find(label));
  Shape batch, summed, onlyLeft, onlyRight;
  for (int64_t label : left.labels)
    (!right.has(label)                   ? onlyLeft
     : llvm::is_contained(wanted, label) ? batch
                                         : summed)
        .push_back(label);
  llvm::copy_if(right.labels, std::back_inserter(onlyRight),
                [&](int64_t label) { return !left.has(label); });
  auto locate = [](const Labelled &x, const Shape &labels) {
    return llvm::map_to_vector(labels,
                               [&](int64_t label) { return x.find(label); });
  };
  if (b.varies(left.value) || b.varies(right.value)) {
    Sizes first = b.sizesOf(left.value), second = b.sizesOf(right.value);
    for (int64_t label : join(batch, summed)) {
      Size &one = first[left.find(label)], &other = second[right.find(label)];
      one = other = b.unify(one, other);
    }
    left.value = b.withSizes(left.value, first);
    right.value = b.withSizes(right.value, second);
  }
  auto dims = DotDimensionsAttr::get(
      b.builder.getContext(), locate(left, batch), locate(right, batch),
      locate(left, summed), locate(right, summed));
  return {b.dot(left.value, right.value, dims, elementOf(left.value)),
          join(batch, onlyLeft, onlyRight)};
}

Value ArrayBuilder::einsum(StringRef equation, ArrayRef<Value> inputs) {
  auto refuse = [&](const char *format, auto... arguments) {
    fail(format, arguments...);
    return inputs[0];
  };
  auto [left, right] = equation.split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (!equation.contains("->") || terms.size() != inputs.size() ||
      terms.size() > 2)
    return refuse("'{0}' is no equation of {1} inputs", equation,
                  inputs.size());
  SmallVector<Labelled> operands;
  int64_t mostUnnamed = 0;
  for (auto [i, term] : llvm::enumerate(terms)) {
    int64_t unnamed = rankOf(inputs[i]) - int64_t(readLabels(term, 0).size());
    operands.push_back({inputs[i], readLabels(term, unnamed)});
    if (std::ssize(operands[i].labels) != rankOf(inputs[i]))
      return refuse("'{0}' does not label {1} axes", term, rankOf(inputs[i]));
    mostUnnamed = std::max(mostUnnamed, unnamed);
  }
  Shape wanted = readLabels(right, mostUnnamed);
  for (size_t i = 0; i < operands.size(); ++i)
    simplify(*this, operands[i], [&](int64_t label) {
      return llvm::is_contained(wanted, label) ||
             (operands.size() == 2 && operands[1 - i].has(label));
    });
  Labelled result = operands.size() == 2
                        ? contract(*this, operands[0], operands[1], wanted)
                        : operands[0];

  // A label that the result repeats makes a diagonal.
  Labelled target = {nullptr, wanted};
  Sizes sizes;
  Shape order;
  for (auto [dim, label] : llvm::enumerate(wanted)) {
    if (!result.has(label))
      return refuse("the result of '{0}' has a label that no input has",
                    equation);
    sizes.push_back(sizesOf(result.value)[result.find(label)]);
    if (target.find(label) == int64_t(dim))
      order.push_back(result.find(label));
  }
  Shape dims =
      llvm::map_to_vector(pick(result.labels, order),
                          [&](int64_t label) { return target.find(label); });
  Expr x = broadcastTo(transpose(result.value, order), sizes, dims);
  Shape shape(shapeOf(x));
  for (int64_t dim : otherDims(int64_t(shape.size()), dims))
    x = x.unless(positions(shape, dim)
                     .differs(positions(shape, target.find(wanted[dim]))),
                 0);
  return x;
}

} // namespace hloc
