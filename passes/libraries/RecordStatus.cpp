// Makes the status of each factorization a result of the function, which the
// runtime reads only when it is asked. A loop keeps each matrix's first
// failure. Runs after simplification, so that it keeps no dead solver alive.

#include "ir/hloc/Annotations.h"
#include "ir/hloc/Solvers.h"
#include "passes/common/Passes.h"
#include "passes/common/Rewriting.h"

namespace hloc {
#define GEN_PASS_DEF_RECORDSTATUSPASS
#include "passes/Passes.h.inc"

/// Of an op whose last result is a status, as in hloc_abi_solver; else empty.
static StringRef getStatusMeaning(Operation *op) {
  if (auto solver = dyn_cast<SolverOp>(op))
    return findSolver(solver.getRoutine())->failure;
  return isa<FactorCholeskyOp>(op)
             ? "is not positive definite, at its leading minor of order"
             : "";
}

/// Replaces a while or a case with one that has another result.
static Value appendResult(Operation *op, Type type, ValueRange extraOperands) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addOperands(extraOperands);
  state.addTypes(type);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = OpBuilder(op).create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back());
  op->erase();
  return wider->getResults().back();
}

static void appendReturned(Region &region, Value value) {
  Operation &terminator = region.front().back();
  terminator.insertOperands(terminator.getNumOperands(), value);
}

/// The status as it is seen after the control flow around it. Null from a
/// loop's condition, which hands nothing on.
static Value passOutward(Value status) {
  Region *region = status.getParentRegion();
  Operation *parent = region->getParentOp();
  OpBuilder builder(parent);
  HloBuilder b(builder, status.getLoc());
  auto loop = dyn_cast<WhileOp>(parent);
  if (loop && region == &loop.getCond())
    return {};
  Value zero = b.splatLike(status, 0);
  if (!loop) {
    for (Region &branch : parent->getRegions())
      appendReturned(branch, &branch == region ? status : zero);
    return appendResult(parent, status.getType(), {});
  }

  loop.getCond().addArgument(status.getType(), b.loc);
  Value earlier = region->addArgument(status.getType(), b.loc);
  builder.setInsertionPointAfterValue(status);
  Value isFirst = b.compare(ComparisonDirection::EQ, earlier, zero);
  Value first = b.select(isFirst, status, earlier);
  if (Attribute device = status.getDefiningOp()->getAttr(kDeviceAttr))
    for (Value added : {isFirst, first})
      added.getDefiningOp()->setAttr(kDeviceAttr, device);
  appendReturned(*region, first);
  return appendResult(loop, status.getType(), zero);
}

namespace {
struct RecordStatus : impl::RecordStatusPassBase<RecordStatus> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<Operation *> solvers;
    function.walk([&](Operation *op) {
      if (!getStatusMeaning(op).empty())
        solvers.push_back(op);
    });
    Builder builder(function);
    for (Operation *solver : solvers) {
      Value status = solver->getResults().back();
      while (status && status.getParentRegion() != &function.getBody())
        status = passOutward(status);
      if (!status)
        continue;
      appendReturned(function.getBody(), status);
      NamedAttrList facts;
      facts.set(kNameAttr, builder.getStringAttr(describeOp(solver)));
      facts.set(kStatusAttr, builder.getStringAttr(getStatusMeaning(solver)));
      if (failed(function.insertResult(function.getNumResults(),
                                       status.getType(),
                                       facts.getDictionary(&getContext()))))
        return signalPassFailure();
    }
  }
};
} // namespace
} // namespace hloc
