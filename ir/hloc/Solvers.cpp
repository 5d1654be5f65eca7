#include "ir/hloc/Solvers.h"
#include "hloc/abi.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Checks.h"

namespace hloc {

constexpr StringLiteral kSingular = "is singular, at its pivot number";
constexpr StringLiteral kDiverged =
    "is not finite or did not converge, with status";

constexpr SolverKind kSolvers[] = {
    {Routine::Getrf, "LU factorization", kSingular, false, true},
    {Routine::Geqrf, "QR factorization", "", false, true},
    {Routine::Orgqr, "a product of Householder reflectors", "", false, true},
    {Routine::Syevd, "Hermitian eigendecomposition", kDiverged, true, true},
    {Routine::Gesvd, "singular value decomposition", kDiverged, false, true},
    {Routine::Geev, "general eigendecomposition", kDiverged, true, false},
    {Routine::Gees, "Schur decomposition", kDiverged, true, false},
    {Routine::Gehrd, "Hessenberg reduction", "", true, false},
    {Routine::Sytrd, "tridiagonal reduction", "", true, false},
    {Routine::Gtsv, "a tridiagonal solve", kSingular, false, false},
    {Routine::Geqp3, "pivoted QR factorization", "", false, false},
};

const SolverKind *findSolver(Routine routine) {
  const SolverKind *kind = llvm::find_if(
      kSolvers, [&](const SolverKind &row) { return row.routine == routine; });
  return kind == std::end(kSolvers) ? nullptr : kind;
}

namespace {
/// The tensors that go with a batch of m x n matrices.
class Signature {
public:
  explicit Signature(Value a)
      : batch(shapeOf(a).drop_back(2)), m(shapeOf(a)[batch.size()]),
        n(shapeOf(a).back()), k(std::min(m, n)), element(elementOf(a)),
        real(getPartType(element)), complex(ComplexType::get(real)),
        integer(IntegerType::get(a.getContext(), 32)) {}

  Type each(Type type, ArrayRef<int64_t> sizes) const {
    return RankedTensorType::get(join(batch, sizes), type);
  }

  /// The operands after the first.
  SmallVector<Type> listRead(Routine routine, int64_t option) const {
    switch (routine) {
    case Routine::Orgqr:
      return {each(element, option)};
    case Routine::Gtsv:
      return {each(element, 3 * m)};
    case Routine::Geqp3:
      return {each(integer, n)};
    default:
      return {};
    }
  }

  SmallVector<Type> listFilled(Routine routine,
                               ArrayRef<int64_t> options) const {
    bool isFull = options[0] == HLOC_SVD_FULL;
    switch (routine) {
    case Routine::Getrf:
      return {each(integer, k)};
    case Routine::Geqrf:
    case Routine::Gehrd:
      return {each(element, k)};
    case Routine::Syevd:
      return {each(real, n)};
    case Routine::Gesvd:
      return {each(real, k), vectors(options[0], element, {m, isFull ? m : k}),
              vectors(options[0], element, {isFull ? n : k, n})};
    case Routine::Geev:
      return {each(complex, n), vectors(options[0], complex, {n, n}),
              vectors(options[1], complex, {n, n})};
    case Routine::Gees:
      return {vectors(options[0], element, {n, n}), each(complex, n)};
    case Routine::Sytrd:
      return {each(real, n), each(real, n), each(element, n)};
    case Routine::Geqp3:
      return {each(integer, n), each(element, k)};
    default:
      return {};
    }
  }

  bool allows(Routine routine, ArrayRef<int64_t> options) const {
    switch (routine) {
    case Routine::Orgqr:
      return 0 <= options[0] && options[0] <= n && n <= m;
    case Routine::Gehrd:
      return n == 0 ||
             (1 <= options[0] && options[0] <= options[1] && options[1] <= n);
    default:
      return true;
    }
  }

  ArrayRef<int64_t> batch;
  int64_t m, n, k;
  Type element, real, complex, integer;

private:
  Type vectors(bool areWanted, Type type, ArrayRef<int64_t> sizes) const {
    return areWanted ? each(type, sizes) : each(type, {1, 1});
  }
};
} // namespace

FailureOr<SmallVector<Type>> inferSolverResults(Location loc, Routine routine,
                                                ValueRange inputs,
                                                ArrayRef<int64_t> options) {
  const SolverKind *kind = findSolver(routine);
  if (!kind || inputs.empty() || options.size() != 2)
    return emitError(loc, "a solver needs its routine, operands and 2 options");
  auto refuse = [&] { return emitError(loc) << kind->title; };
  Value a = inputs[0];
  if (Type part = getPartType(elementOf(a)); !part.isF32() && !part.isF64())
    return refuse() << " of " << elementOf(a)
                    << " is not supported; convert to f32 first";
  if (rankOf(a) < 2 || !typeOf(a).hasStaticShape())
    return refuse() << " needs matrices of known size, not " << a.getType();
  Signature signature(a);
  if (kind->isSquare && signature.m != signature.n)
    return refuse() << " needs square matrices, not " << a.getType();
  if (!llvm::all_of(Shape{product(signature.batch), signature.m, signature.n},
                    llvm::isInt<32>))
    return refuse() << " of " << a.getType()
                    << " is too large: the libraries count in 32 bits";
  if (!signature.allows(routine, options))
    return refuse() << " of " << a.getType() << " cannot have the options "
                    << toString(options);
  SmallVector<Type> read = signature.listRead(routine, options[0]);
  if (!llvm::equal(read, inputs.drop_front().getTypes()))
    return refuse() << " of " << a.getType() << " needs the further operands ("
                    << read << "), not (" << inputs.drop_front().getTypes()
                    << ")";

  SmallVector<Type> results = {a.getType()};
  results.append(signature.listFilled(routine, options));
  results.push_back(signature.each(signature.integer, {}));
  return results;
}

LogicalResult SolverOp::verify() {
  FailureOr<SmallVector<Type>> results =
      inferSolverResults(getLoc(), getRoutine(), getInputs(), getOptions());
  if (failed(results))
    return failure();
  return checkTypes(*this, "its results", getResultTypes(), *results);
}

} // namespace hloc
