// The custom calls that JAX exports for LAPACK and cuSOLVER.
//
// Their column-major layouts say how the library wants its memory. The tensors
// are the same whatever the layout, so those are ignored.

#include "compiler/import/CustomCalls.h"
#include "ir/ElementTypes.h"

#include "mlir/IR/Verifier.h"

namespace hloc {

static InFlightDiagnostic emitMalformed(CustomCallOp op) {
  return emitError(op.getLoc())
         << "custom call @" << op.getCallTargetName() << " ";
}

static Attribute getOption(CustomCallOp op, StringRef name) {
  auto options = op->getAttrOfType<DictionaryAttr>("mhlo.backend_config");
  if (!options)
    options = dyn_cast_if_present<DictionaryAttr>(op.getBackendConfigAttr());
  return options ? options.get(name) : Attribute();
}

/// LAPACK's options are letters, given by their character codes.
static FailureOr<char> getLetter(CustomCallOp op, StringRef name,
                                 StringRef allowed) {
  auto code = dyn_cast_if_present<IntegerAttr>(getOption(op, name));
  char letter = code ? char(code.getValue().getLimitedValue(127)) : '\0';
  if (!allowed.contains(letter))
    return emitMalformed(op) << "needs the option '" << name
                             << "', one of the letters " << allowed;
  return letter;
}

static FailureOr<Replacement> getVerifiedResults(Operation *op) {
  if (failed(verify(op)))
    return failure();
  return Replacement(op->getResults());
}

static FailureOr<Replacement> buildCholesky(HloBuilder &b, CustomCallOp op,
                                            bool isLower) {
  return getVerifiedResults(b.create<FactorCholeskyOp>(
      op.getResultTypes(), op.getOperand(0), isLower));
}

static FailureOr<Replacement> raiseLapackPotrf(HloBuilder &b, CustomCallOp op) {
  FailureOr<char> triangle = getLetter(op, "uplo", "LU");
  if (failed(triangle))
    return failure();
  return buildCholesky(b, op, *triangle == 'L');
}

static FailureOr<Replacement> raiseCusolverPotrf(HloBuilder &b,
                                                 CustomCallOp op) {
  auto isLower = dyn_cast_if_present<BoolAttr>(getOption(op, "lower"));
  if (!isLower)
    return emitMalformed(op) << "needs the boolean option 'lower'";
  return buildCholesky(b, op, isLower.getValue());
}

static FailureOr<Replacement> raiseLapackTrsm(HloBuilder &b, CustomCallOp op) {
  FailureOr<char> side, triangle, operation, diagonal;
  if (failed(side = getLetter(op, "side", "LR")) ||
      failed(triangle = getLetter(op, "uplo", "LU")) ||
      failed(operation = getLetter(op, "trans_x", "NTC")) ||
      failed(diagonal = getLetter(op, "diag", "UN")))
    return failure();
  Value rhs = op.getOperand(1);
  // Older versions of JAX pass the factor that the right side is scaled by.
  if (op.getNumOperands() == 3) {
    Value scale = op.getOperand(2);
    if (rankOf(scale) != 0 || elementOf(scale) != elementOf(rhs))
      return emitMalformed(op)
             << "needs a scalar of " << elementOf(rhs) << " for alpha";
    rhs = b.apply<MulOp>({b.broadcast(scale, shapeOf(rhs), {}), rhs});
  }
  return getVerifiedResults(b.create<TriangularSolveOp>(
      op.getResult(0).getType(), op.getOperand(0), rhs, *side == 'L',
      *triangle == 'L', *diagonal == 'U',
      *operation == 'N'   ? Transpose::NO_TRANSPOSE
      : *operation == 'T' ? Transpose::TRANSPOSE
                          : Transpose::ADJOINT));
}

namespace {
struct KnownCall {
  /// A '?' stands for the letter of the element type.
  StringLiteral target;
  unsigned minOperands, maxOperands, results;
  FailureOr<Replacement> (*raise)(HloBuilder &, CustomCallOp);
};
} // namespace

constexpr KnownCall kKnownCalls[] = {
    {"cusolver_potrf_ffi", 1, 1, 2, raiseCusolverPotrf},
    {"lapack_?potrf_ffi", 1, 1, 2, raiseLapackPotrf},
    {"lapack_?trsm_ffi", 2, 3, 1, raiseLapackTrsm},
};

static bool matches(StringRef pattern, StringRef target) {
  return llvm::equal(pattern, target, [](char wanted, char letter) {
    return wanted == '?' ? StringRef("sdcz").contains(letter)
                         : wanted == letter;
  });
}

FailureOr<Replacement> raiseCustomCall(HloBuilder &b, CustomCallOp op) {
  const KnownCall *known =
      llvm::find_if(kKnownCalls, [&](const KnownCall &row) {
        return matches(row.target, op.getCallTargetName());
      });
  if (known == std::end(kKnownCalls))
    return Replacement();
  auto isTensor = [](Type type) { return isTensorOf(type, "bsufc"); };
  if (op.getNumOperands() < known->minOperands ||
      op.getNumOperands() > known->maxOperands ||
      op.getNumResults() != known->results ||
      !llvm::all_of(op.getOperandTypes(), isTensor) ||
      !llvm::all_of(op.getResultTypes(), isTensor))
    return emitMalformed(op) << "takes " << known->minOperands
                             << " tensors and gives " << known->results;
  return known->raise(b, op);
}

} // namespace hloc
