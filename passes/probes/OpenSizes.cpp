#include "passes/probes/OpenSizes.h"
#include "ir/evaluator/Evaluator.h"
#include "ir/hloc/Annotations.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/ImportOps.h"

namespace hloc {

/// Of what refining folds.
constexpr int64_t kMaxElements = 128;

bool hasOpenSizes(Operation *op) {
  auto visit = [](Operation *each) {
    return each->hasAttr(kRangesAttr) || isa<SetDimensionSizeOp>(each)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

Value skipInvariants(Value value) {
  while (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
    unsigned slot = argument.getArgNumber();
    if (!loop || loop.getBody().front().back().getOperand(slot) !=
                     loop.getBody().getArgument(slot))
      break;
    value = loop.getOperand(slot);
  }
  return value;
}

namespace {
class BranchTaker {
public:
  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto choice = dyn_cast<CaseOp>(op); choice && take(choice))
        continue;
      if (isa<WhileOp, CaseOp, IfOp>(op))
        for (Region &region : op.getRegions())
          visit(region.front());
      else
        compute(&op);
    }
  }

private:
  void compute(Operation *op) {
    auto type = op->getNumResults() == 1
                    ? dyn_cast<RankedTensorType>(op->getResultTypes()[0])
                    : nullptr;
    if (!type || type.getRank() != 0 || !type.getElementType().isInteger())
      return;
    Value result = op->getResult(0);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return known.lookup(skipInvariants(operand));
    });
    if (isa<ConstantOp>(op))
      known[result] =
          dyn_cast_if_present<DenseElementsAttr>(getConstant(result));
    else if (op->hasTrait<Pointwise>() &&
             !llvm::is_contained(operands, nullptr))
      if (auto values = evaluate(op, operands); succeeded(values))
        known[result] = values->front();
  }

  bool take(CaseOp op) {
    DenseElementsAttr index = known.lookup(skipInvariants(op->getOperand(0)));
    if (!index)
      return false;
    Block &body = op->getRegion(index.getSplatValue<APInt>().getLimitedValue(
                                    op->getNumRegions() - 1))
                      .front();
    visit(body);
    op->getBlock()->getOperations().splice(op->getIterator(),
                                           body.getOperations(), body.begin(),
                                           std::prev(body.end()));
    op->replaceAllUsesWith(body.back().getOperands());
    op.erase();
    return true;
  }

  /// Of scalar integers.
  DenseMap<Value, DenseElementsAttr> known;
};
} // namespace

void takeKnownBranches(func::FuncOp function) {
  BranchTaker().visit(function.front());
}

static bool isShort(Type type) {
  auto tensor = dyn_cast<ShapedType>(type);
  return !tensor ||
         (tensor.hasStaticShape() && tensor.getNumElements() <= kMaxElements);
}

DenseSet<Operation *> findSizeArithmetic(func::FuncOp function) {
  DenseSet<Operation *> found;
  if (!hasOpenSizes(function))
    return found;
  auto isKnown = [&](Value value) {
    value = skipInvariants(value);
    return found.contains(value.getDefiningOp()) ||
           (getConstant(value) && isShort(value.getType()));
  };
  function.walk([&](Operation *op) {
    if (isa<GetDimensionSizeOp>(op) ||
        op->getName().getDialectNamespace() == "shape" ||
        op->getName().getStringRef() == "tensor.dim" ||
        (op->getNumRegions() == 0 && op->getNumOperands() != 0 &&
         llvm::all_of(op->getOperands(), isKnown) &&
         llvm::all_of(op->getResultTypes(), isShort)))
      found.insert(op);
  });
  return found;
}

} // namespace hloc
