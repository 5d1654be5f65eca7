#include "compiler/import/tensorflow/ops/Families.h"
#include "ir/stablehlo/ImportOps.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::tf {

static Outputs importMatMul(Call &n) {
  Value a = n[0], b = n[1];
  if (n.getBool("adj_x"))
    a = n.conjugate(a);
  if (n.getBool("adj_y"))
    b = n.conjugate(b);
  Shape batch;
  // A stack times one matrix is one product.
  bool flipsA = n.getBool("transpose_a") || n.getBool("adj_x");
  bool flipsB = n.getBool("transpose_b") || n.getBool("adj_y");
  if (rankOf(b) > 2) {
    batch = n.getCommonShape(shapeOf(a).drop_back(2), shapeOf(b).drop_back(2));
    a = n.expand(a, join(batch, shapeOf(a).take_back(2)));
    b = n.expand(b, join(batch, shapeOf(b).take_back(2)));
  }
  Type element = n.is("V3")       ? n.getType("Tout")
                 : n.is("Sparse") ? n.builder.getF32Type()
                                  : elementOf(a);
  Shape dims = dimRange(0, int64_t(batch.size()));
  return n.dot(n.convert(a, element), n.convert(b, element),
               DotDimensionsAttr::get(n.builder.getContext(), dims, dims,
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
  void sum(Call &n, int64_t dim) {
    value = reduceOver(n, Combiner::Add, value, dim);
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
static void simplify(Call &n, Labelled &x, function_ref<bool(int64_t)> isKept) {
  for (auto dim = int64_t(x.labels.size()); dim-- > 0;) {
    int64_t first = x.find(x.labels[dim]);
    ArrayRef<int64_t> shape = shapeOf(x.value);
    if (first != dim) {
      if (shape[first] != shape[dim])
        n.fail("a repeated label has two sizes");
      x.value = n.wrap(x.value).unless(
          n.positions(shape, first).differs(n.positions(shape, dim)), 0);
    }
    if (first != dim || !isKept(x.labels[dim]))
      x.sum(n, dim);
  }
}

static Labelled contract(Call &n, Labelled a, Labelled b,
                         ArrayRef<int64_t> wanted) {
  // An unnamed dimension of size 1 broadcasts, as if it were not there.
  for (auto [x, y] : {std::pair(&a, &b), std::pair(&b, &a)})
    for (int64_t label : Shape(x->labels))
      if (label < 0 && y->has(label) && shapeOf(x->value)[x->find(label)] == 1)
        x->sum(n, x->find(label));
  Shape batch, summed, onlyA, onlyB;
  for (int64_t label : a.labels)
    (!b.has(label)                       ? onlyA
     : llvm::is_contained(wanted, label) ? batch
                                         : summed)
        .push_back(label);
  llvm::copy_if(b.labels, std::back_inserter(onlyB),
                [&](int64_t label) { return !a.has(label); });
  auto locate = [](const Labelled &x, const Shape &labels) {
    return llvm::map_to_vector(labels,
                               [&](int64_t label) { return x.find(label); });
  };
  auto dims = DotDimensionsAttr::get(n.builder.getContext(), locate(a, batch),
                                     locate(b, batch), locate(a, summed),
                                     locate(b, summed));
  return {n.dot(a.value, b.value, dims, elementOf(a.value)),
          join(batch, onlyA, onlyB)};
}

static Outputs importEinsum(Call &n) {
  StringRef equation = n.getString("equation");
  auto [left, right] = equation.split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  HLOC_REQUIRE(equation.contains("->") && terms.size() == n.inputs.size() &&
                   terms.size() <= 2,
               "'{0}' is no equation of {1} inputs", equation, n.inputs.size());
  SmallVector<Labelled> operands;
  int64_t mostUnnamed = 0;
  for (auto [i, term] : llvm::enumerate(terms)) {
    int64_t unnamed = rankOf(n[i]) - int64_t(readLabels(term, 0).size());
    operands.push_back({n[i], readLabels(term, unnamed)});
    HLOC_REQUIRE(int64_t(operands[i].labels.size()) == rankOf(n[i]),
                 "'{0}' does not label {1} axes", term, rankOf(n[i]));
    mostUnnamed = std::max(mostUnnamed, unnamed);
  }
  Shape wanted = readLabels(right, mostUnnamed);
  for (size_t i = 0; i < operands.size(); ++i)
    simplify(n, operands[i], [&](int64_t label) {
      return llvm::is_contained(wanted, label) ||
             (operands.size() == 2 && operands[1 - i].has(label));
    });
  Labelled result = operands.size() == 2
                        ? contract(n, operands[0], operands[1], wanted)
                        : operands[0];

  // A label that the result repeats makes a diagonal.
  Labelled target = {nullptr, wanted};
  Shape shape, order;
  for (auto [dim, label] : llvm::enumerate(wanted)) {
    HLOC_REQUIRE(result.has(label),
                 "the result of '{0}' has a label that no input has", equation);
    shape.push_back(shapeOf(result.value)[result.find(label)]);
    if (target.find(label) == int64_t(dim))
      order.push_back(result.find(label));
  }
  Shape dims =
      llvm::map_to_vector(pick(result.labels, order),
                          [&](int64_t label) { return target.find(label); });
  Expr x = n.wrap(n.broadcast(n.transpose(result.value, order), shape, dims));
  for (int64_t dim : otherDims(int64_t(shape.size()), dims))
    x = x.unless(n.positions(shape, dim)
                     .differs(n.positions(shape, target.find(wanted[dim]))),
                 0);
  return x;
}

static Outputs importCross(Call &n) {
  HLOC_REQUIRE(shapeOf(n[0]).back() == 3 && shapeOf(n[0]) == shapeOf(n[1]),
               "the inputs must be vectors of 3, in one shape");
  auto turn = [&](Value x, int64_t by) {
    return n.wrap(
        n.concatenate({n.slice(x, -1, by, 3), n.slice(x, -1, 0, by)}, -1));
  };
  return turn(n[0], 1) * turn(n[1], 2) - turn(n[0], 2) * turn(n[1], 1);
}

static Outputs importFft(Call &n) {
  int64_t count = n.is("3D") ? 3 : n.is("2D") ? 2 : 1, rank = rankOf(n[0]);
  HLOC_REQUIRE(count <= rank, "the input has fewer than {0} axes", count);
  FftType type = *symbolizeFftType(StringRef(n.node.op).rtrim("23D"));
  Value x = n[0];
  Type element = elementOf(x);
  Shape lengths(shapeOf(x).take_back(count)), shape(shapeOf(x));
  if (n.is("RFFT")) {
    lengths = n.integers(1);
    HLOC_REQUIRE(int64_t(lengths.size()) == count &&
                     getBitWidth(element) >= 32 && !element.isInteger(),
                 "expected {0} lengths, and an input of 32 or 64 bits", count);
    Shape full = join(shapeOf(x).drop_back(count), lengths), half = full;
    half.back() = half.back() / 2 + 1;
    bool isForward = type == FftType::RFFT;
    // The input is cut or padded to fit.
    for (auto [dim, size] : llvm::enumerate(isForward ? full : half))
      x = n.padEnd(x, n.zeros({}, element), int64_t(dim),
                   size - shapeOf(x)[dim]);
    shape = isForward ? half : full;
    element = isForward ? ComplexType::get(getPartType(element))
                        : getPartType(element);
  }
  return Value(
      n.create<FftOp>(RankedTensorType::get(shape, element), x, type, lengths));
}

constexpr OpRow kRows[] = {
    {"MatMul SparseMatMul", "22", importMatMul},
    {"BatchMatMul BatchMatMulV2 BatchMatMulV3", "mm", importMatMul},
    {"Einsum", "tt*", importEinsum},
    {"Cross", "rr", importCross},
    {"FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", "r", importFft},
    {"RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", "rh", importFft}};

ArrayRef<OpRow> getProductOps() { return kRows; }

} // namespace hloc::tf
