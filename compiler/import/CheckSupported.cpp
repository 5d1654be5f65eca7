// Reports everything that hloc cannot compile, in one go and once for each
// kind. Later stages rely on what it lets through. Runs last in import.

#include "compiler/import/ImportPasses.h"
#include "ir/Constants.h"
#include "ir/ElementTypes.h"
#include "ir/Indexing.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace hloc {
#define GEN_PASS_DEF_CHECKSUPPORTEDPASS
#include "compiler/ImportPasses.h.inc"

/// Keeps every offset and size far from overflowing.
constexpr double kMaxTensorBytes = 0x1p46;
constexpr int64_t kMaxRank = 64;

static std::string checkType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!isTensorOf(type, "bsufc"))
    return llvm::formatv("values of type {0} are not supported", type);
  if (!tensor.hasStaticShape())
    return llvm::formatv("the sizes of {0} are not known at compile time",
                         type);
  double bytes = double(getElementBytes(tensor.getElementType()));
  for (int64_t size : tensor.getShape())
    bytes *= double(std::max<int64_t>(size, 1));
  if (bytes > kMaxTensorBytes || tensor.getRank() > kMaxRank)
    return llvm::formatv("{0} is too large: a tensor may have 64 TiB and {1} "
                         "dimensions",
                         type, kMaxRank);
  return "";
}

static bool isInScalarRegion(Operation *op) {
  return !isa<func::FuncOp, WhileOp, CaseOp>(op->getParentOp());
}

static bool isScalarOp(Operation *op) {
  auto isOneElement = [](Value value) { return sizeOf(value) == 1; };
  return isa<ReturnOp>(op) ||
         ((op->hasTrait<Pointwise>() || op->hasTrait<View>() ||
           isa<ConstantOp, BitcastConvertOp>(op)) &&
          llvm::all_of(op->getOperands(), isOneElement) &&
          isOneElement(op->getResult(0)));
}

/// Whether some later stage computes `op`.
static bool hasLowering(Operation *op) {
  auto isComplexValue = [](Value value) { return isComplex(elementOf(value)); };
  if (op->hasTrait<Pointwise>() &&
      llvm::any_of(op->getOperands(), isComplexValue))
    return isa<AddOp, SubOp, MulOp, DivOp, NegOp, RealOp, ImagOp, CompareOp,
               SelectOp, ConvertOp>(op);
  return isElemental(op) ||
         isa<ConstantOp, DynamicUpdateSliceOp, ScatterOp, DotGeneralOp,
             ConvolutionOp, ReduceWindowOp, SelectAndScatterOp, SortOp,
             FactorCholeskyOp, TriangularSolveOp, WhileOp, CaseOp, ReturnOp,
             func::ReturnOp>(op);
}

/// Empty if there is none.
static std::string findProblem(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return llvm::formatv("custom call @{0} is not supported",
                         call.getCallTargetName());
  if (!op->isRegistered())
    return llvm::formatv("op '{0}' is not supported", op->getName());
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (std::string problem = checkType(type); !problem.empty())
      return problem;
  if (!hasLowering(op))
    return llvm::formatv("op '{0}' is not supported", op->getName());
  if (isInScalarRegion(op) && !isScalarOp(op))
    return llvm::formatv(
        "op '{0}' is not supported in the body of '{1}', which "
        "may hold only elementwise ops on scalars",
        op->getName(), op->getParentOp()->getName());
  if (isa<FactorCholeskyOp>(op) && isNarrowFloat(elementOf(op->getOperand(0))))
    return llvm::formatv("Cholesky factorization of {0} is not supported; "
                         "convert to f32 first",
                         elementOf(op->getOperand(0)));
  std::vector<char> storage;
  if (auto constant = dyn_cast<ConstantOp>(op))
    if (!isa<DenseIntOrFPElementsAttr>(constant.getValue()) &&
        !getBytes(constant.getValue(), storage))
      return "the file leaves out the value of a constant; print it again "
             "without eliding large constants";
  return "";
}

namespace {
struct CheckSupported : impl::CheckSupportedPassBase<CheckSupported> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    llvm::MapVector<StringAttr, std::pair<Location, int64_t>> problems;
    auto record = [&](const std::string &problem, Location loc) {
      if (!problem.empty())
        ++problems.try_emplace(StringAttr::get(&getContext(), problem), loc, 0)
              .first->second.second;
      return problem.empty() ? WalkResult::advance() : WalkResult::skip();
    };
    for (Value input : function.getArguments())
      if (input.use_empty())
        record(checkType(input.getType()), function.getLoc());
    function.getBody().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { return record(findProblem(op), op->getLoc()); });

    for (auto [problem, where] : problems) {
      InFlightDiagnostic error = emitError(where.first, problem.getValue());
      if (where.second > 1)
        error << " (here and in " << where.second - 1 << " more places)";
      signalPassFailure();
    }
  }
};
} // namespace
} // namespace hloc
