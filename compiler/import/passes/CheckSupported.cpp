// Reports everything that hloc cannot compile, in one go and once for each
// kind. Later stages rely on what it lets through. Runs last in import.

#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/refusals/Refusals.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/HandlerOps.h"
#include "ir/hloc/ProbeOps.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/hloc/SizeOps.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/ImportOps.h"

#include "llvm/Support/FormatVariadic.h"

namespace hloc {
#define GEN_PASS_DEF_CHECKSUPPORTEDPASS
#include "compiler/ImportPasses.h.inc"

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
             FactorCholeskyOp, TriangularSolveOp, SolverOp, FftOp, WhileOp,
             CaseOp, ReturnOp, CopyOp, CheckOp, HandlerCallOp, NeedOp, ProbeOp,
             TripOp, ShardOp, ToLocalOp, ToWholeOp, DeviceNumberOp,
             CollectiveOp, func::ReturnOp>(op);
}

/// Empty if there is none.
static std::string findProblem(Operation *op) {
  // Only ops that are refused themselves still use these.
  if (isa<AfterAllOp, CreateTokenOp, GetTupleElementOp, TupleOp>(op))
    return "";
  const Limit *limit = findLimit(op->getName().getStringRef());
  if (!op->isRegistered() || isa<CustomCallOp>(op) ||
      (limit && limit->forms.empty()))
    return describeRefusal(op);
  if (std::string problem = findTypeProblem(op); !problem.empty())
    return problem;
  for (StringRef own : {"trip_count", "grouped"})
    if (op->getInherentAttr(own).value_or(nullptr))
      return describeUnknown("the attribute '" + own + "'");
  if (!hasLowering(op))
    return describeRefusal(op);
  if (isInScalarRegion(op) && isa<HandlerCallOp>(op))
    return llvm::formatv("a custom call or a print is not supported in the "
                         "body of '{0}'; move it out",
                         op->getParentOp()->getName());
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
    ProblemList problems;
    for (Value input : function.getArguments())
      if (input.use_empty())
        problems.add(findTypeProblem(input.getType()), function.getLoc());
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      std::string problem = findProblem(op);
      problems.add(problem, op->getLoc());
      return problem.empty() ? WalkResult::advance() : WalkResult::skip();
    });
    if (failed(problems.report()))
      signalPassFailure();
  }
};
} // namespace
} // namespace hloc
