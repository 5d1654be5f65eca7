// Factorizations are written as the custom calls that JAX has for them, which a
// later pass raises for any target.

#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

static ResultRange callSolver(Call &n, StringRef target, ValueRange inputs,
                              TypeRange results,
                              ArrayRef<NamedAttribute> options = {}) {
  Type part = getPartType(n[0].getElement());
  if (!part.isF32() && !part.isF64())
    n.fail("the matrix must be of float32, float64 or their complex types");
  Sizes batch = n.sizesOf(n[0]);
  n.requireFixed(ArrayRef(batch).take_back(2));
  batch.pop_back_n(2);
  auto call = n.create<CustomCallOp>(
      results, inputs,
      ArrayRef<NamedAttribute>{
          {"call_target_name", n.builder.getStringAttr(target)},
          {"mhlo.backend_config", n.builder.getDictionaryAttr(options)}});
  for (Value result : call.getResults())
    n.extents.set(result,
                  joinSizes(batch, shapeOf(result).drop_front(batch.size())));
  return call.getResults();
}

/// With the batch dimensions of input 0, and by default its element type.
static Type getBatched(Call &n, ArrayRef<int64_t> sizes,
                       Type element = nullptr) {
  return RankedTensorType::get(join(shapeOf(n[0]).drop_back(2), sizes),
                               element ? element : n[0].getElement());
}

static Value getAdjoint(Call &n, Value x) {
  return n.conjugate(n.transposeMatrices(x));
}

static Expr getOffDiagonal(Call &n, ArrayRef<int64_t> shape) {
  auto rank = int64_t(shape.size());
  return n.positions(shape, rank - 1) - n.positions(shape, rank - 2);
}

namespace {
struct Lu {
  Lu(Call &n, Value a) {
    int64_t size = shapeOf(a).back();
    if (shapeOf(a).end()[-2] != size)
      n.fail("the matrix must be square");
    Type rows = getBatched(n, size, n.builder.getI32Type());
    ResultRange results =
        callSolver(n, "LuDecomposition", a, {a.getType(), rows, rows});
    factors = results[0];
    swaps = results[1];
    order = results[2];
    diagonal = n.reduceOver(
        Combiner::Add,
        n.wrap(factors).unless(getOffDiagonal(n, shapeOf(a)).differs(0), 0),
        rankOf(a) - 1);
  }

  void checkInvertible(Call &n) const {
    Expr pivots = n.wrap(diagonal);
    n.check(pivots.differs(0) & ~pivots.isNan(),
            "is given a matrix that is not invertible");
  }

  Value factors, swaps, order, diagonal;
};
} // namespace

static Outputs importLu(Call &n) {
  Lu lu(n, n[0]);
  lu.checkInvertible(n);
  return {lu.factors,
          n.convert(lu.order, n.getType("output_idx_type", kInt32))};
}

static Outputs solve(Call &n, Value b) {
  int64_t batchRank = rankOf(b) - 2;
  Sizes given = n.sizesOf(b), sizes = n.sizesOf(n[0]);
  HLOC_REQUIRE(given.size() == sizes.size() &&
                   (!areFixed(joinSizes(given, sizes)) ||
                    shapeOf(b).drop_back() == shapeOf(n[0]).drop_back()),
               "the right side {0} does not fit the matrix {1}",
               describeSizes(given), describeSizes(sizes));
  sizes.back() = given.back();
  b = n.conform(b, sizes);
  if (n.hasFailed())
    return {};
  Lu lu(n, n.getBool("adjoint") ? getAdjoint(n, n[0]) : n[0]);
  lu.checkInvertible(n);
  Value x = n.take(b, lu.order, batchRank, batchRank);
  for (bool isLower : {true, false})
    x = n.create<TriangularSolveOp>(
        x.getType(), lu.factors, x, /*left_side=*/true, isLower,
        /*unit_diagonal=*/isLower, Transpose::NO_TRANSPOSE);
  return x;
}

static Outputs importInverse(Call &n) {
  return solve(
      n,
      n.withSizes(
          getOffDiagonal(n, shapeOf(n[0])).equals(0).convert(n[0].getElement()),
          n.sizesOf(n[0])));
}

static Outputs importDeterminant(Call &n, bool givesLog) {
  Lu lu(n, n[0]);
  int64_t last = rankOf(lu.diagonal) - 1;
  Expr terms = n.wrap(lu.diagonal);
  terms = terms.unless(
      n.wrap(lu.swaps).differs(n.positions(shapeOf(terms), last)), -terms);
  if (!givesLog)
    return n.reduceOver(Combiner::Mul, terms, last);
  Expr sizes = n.wrap(n.create<AbsOp>(
      typeOf(terms).clone(getPartType(terms.getElement())), Value(terms)));
  return {n.reduceOver(Combiner::Mul, terms.apply<SignOp>(), last),
          n.reduceOver(Combiner::Add, sizes.log(), last)
              .convert(terms.getElement())};
}

static Outputs importCholesky(Call &n) {
  // TensorFlow 2.7 began to give NaN in place of an error.
  constexpr int kFirstWithNan = 898;
  Expr factor = n.wrap(n.create<CholeskyOp>(typeOf(n[0]), n[0], true));
  if (n.emitter.shared.model.producer < kFirstWithNan)
    n.check(~factor.isNan(), "is given a matrix that is not positive definite");
  return factor;
}

static Outputs importQr(Call &n) {
  int64_t rows = shapeOf(n[0]).end()[-2], columns = shapeOf(n[0]).back();
  int64_t least = std::min(rows, columns),
          inner = n.getBool("full_matrices") ? rows : least;
  ResultRange packed = callSolver(n, "cusolver_geqrf_ffi", Value(n[0]),
                                  {typeOf(n[0]), getBatched(n, least)});
  Value reflectors =
      n.padEnd(packed[0], n.zeros({}, n[0].getElement()), -1, inner - columns);
  Expr r = n.wrap(n.slice(packed[0], -2, 0, inner));
  return {callSolver(n, "cusolver_orgqr_ffi", {reflectors, packed[1]},
                     reflectors.getType())[0],
          r.unless(getOffDiagonal(n, shapeOf(r)) < 0, 0)};
}

static void checkConverged(Call &n, Expr read, Value info) {
  if (shapeOf(read).back() > 1)
    n.check(~read.isNan(), "is given NaN");
  n.check(n.wrap(info).equals(0), "did not converge");
}

static Outputs importEigh(Call &n) {
  Type element = n[0].getElement();
  ResultRange results = callSolver(
      n, "cusolver_syevd_ffi", Value(n[0]),
      {typeOf(n[0]), getBatched(n, shapeOf(n[0]).back(), getPartType(element)),
       getBatched(n, {}, n.builder.getI32Type())},
      {{"lower", n.builder.getBoolAttr(true)}});
  checkConverged(n, n[0].unless(getOffDiagonal(n, shapeOf(n[0])) > 0, 0),
                 results[2]);
  return {n.convert(results[1], element), n.getBool("compute_v", true)
                                              ? Value(results[0])
                                              : n.zeros(0, element)};
}

static Outputs importEig(Call &n) {
  Type part = getPartType(n[0].getElement());
  HLOC_REQUIRE(part.isF32() || part.isF64(), "the matrix must be of floats");
  Value a = n.convert(n[0], ComplexType::get(part));
  bool hasVectors = n.getBool("compute_v", true);
  ResultRange results =
      callSolver(n, "cuhybrid_eig_comp", a,
                 {getBatched(n, shapeOf(a).back(), elementOf(a)), a.getType(),
                  a.getType(), getBatched(n, {}, n.builder.getI32Type())},
                 {{"left", n.builder.getBoolAttr(false)},
                  {"right", n.builder.getBoolAttr(hasVectors)}});
  checkConverged(n, n[0], results[3]);
  return {results[0],
          hasVectors ? Value(results[2]) : n.zeros(0, elementOf(a))};
}

/// The rows of input 0 are the diagonals, from the upper one down.
static Outputs importTridiagonalSolve(Call &n) {
  HLOC_REQUIRE(shapeOf(n[0]).end()[-2] == 3, "there must be three diagonals");
  Shape shape = join(shapeOf(n[0]).drop_back(2), shapeOf(n[0]).take_back());
  SmallVector<Value> inputs;
  for (int64_t row : {2, 1, 0})
    inputs.push_back(n.reshape(n.slice(n[0], -2, row, row + 1), shape));
  inputs.push_back(n[1]);
  return callSolver(n, "cusparse_gtsv2_ffi", inputs, typeOf(n[1]))[0];
}

static Outputs importSvd(Call &n) {
  int64_t rows = shapeOf(n[0]).end()[-2], columns = shapeOf(n[0]).back();
  int64_t least = std::min(rows, columns);
  bool isFull = n.getBool("full_matrices"),
       hasVectors = n.getBool("compute_uv", true);
  Type element = n[0].getElement();
  ResultRange results =
      callSolver(n, "cusolver_gesvd_ffi", Value(n[0]),
                 {typeOf(n[0]), getBatched(n, least, getPartType(element)),
                  getBatched(n, {rows, isFull ? rows : least}),
                  getBatched(n, {isFull ? columns : least, columns}),
                  getBatched(n, {}, n.builder.getI32Type())},
                 {{"compute_uv", n.builder.getBoolAttr(hasVectors)},
                  {"full_matrices", n.builder.getBoolAttr(isFull)},
                  {"transposed", n.builder.getBoolAttr(false)}});
  Value values = n.convert(results[1], element), none = n.zeros(0, element);
  if (!hasVectors)
    return {values, none, none};
  return {values, results[2], getAdjoint(n, results[3])};
}

constexpr OpRow kRows[] = {
    {"Cholesky", "~m", importCholesky},
    {"Lu", "~m", importLu, "lu p"},
    {"MatrixSolve", "~mm", HLOC_GIVES(solve(n, n[1]))},
    {"MatrixInverse", "~m", importInverse},
    {"MatrixDeterminant", "~m", with<importDeterminant, /*givesLog=*/false>},
    {"LogMatrixDeterminant", "~m", with<importDeterminant, /*givesLog=*/true>,
     "sign log_abs_determinant"},
    {"Qr", "~m", importQr, "q r"},
    {"SelfAdjointEigV2", "~m", importEigh, "e v"},
    {"Eig", "~m", importEig, "e v"},
    {"TridiagonalSolve", "mm", importTridiagonalSolve},
    {"Svd", "~m", importSvd, "s u v"}};

ArrayRef<OpRow> getSolverOps() { return kRows; }

} // namespace hloc::tf
