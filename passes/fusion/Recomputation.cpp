#include "passes/fusion/Recomputation.h"
#include "ir/analysis/Indexing.h"
#include "ir/analysis/NarrowWeights.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"

namespace hloc {

bool isFree(Operation *op) {
  return op->hasTrait<View>() || isa<IotaOp, DynamicSliceOp>(op) ||
         (isa<ConstantOp>(op) && isElemental(op));
}

static bool isCheap(Operation *op) {
  return op->hasTrait<Pointwise>() && !op->hasTrait<Expensive>();
}

DenseSet<Value> findTrivialValues(Operation *root) {
  DenseMap<Value, int64_t> costs;
  auto getCost = [&](Value value) {
    bool isScalarArgument = isa<BlockArgument>(value) && sizeOf(value) == 1;
    return costs.lookup_or(value, isScalarArgument ? 0 : kMaxTrivialOps + 1);
  };
  DenseSet<Value> trivial;
  root->walk([&](Operation *op) {
    if (!isCheap(op) && !isFree(op))
      return;
    Value result = op->getResult(0);
    int64_t cost = isCheap(op);
    bool isWideBroadcast =
        isa<BroadcastInDimOp>(op) &&
        sizeOf(result) >= kMinTrivialRepeats * sizeOf(op->getOperand(0));
    if (!isWideBroadcast)
      for (Value operand : op->getOperands())
        cost += getCost(operand);
    if (cost > kMaxTrivialOps)
      return;
    costs[result] = cost;
    trivial.insert(result);
  });
  return trivial;
}

bool isWorthRecomputing(Operation *op, size_t places, double reuse,
                        const DenseSet<Value> &trivialValues) {
  if (isDecodedWeight(op->getResult(0)))
    return true;
  // A GPU has the arithmetic to spare, and reads fewer bytes so.
  if (isa<ConvertOp>(op) && !getDeviceModel(op).hasOwnCache &&
      getTensorBytes(op->getOperand(0)) < getTensorBytes(op->getResult(0)))
    return true;
  if (trivialValues.contains(op->getResult(0)))
    return places <= kMaxTrivialOps;
  if (isa<PadOp>(op))
    return reuse <= kMaxPadReuse || isRepeated(op->getResult(0));
  // With one real input, reading it twice is no worse than reading the result.
  auto isLoaded = [&](Value value) { return !trivialValues.contains(value); };
  return isCheap(op) && places <= 2 && reuse <= 2 &&
         llvm::count_if(op->getOperands(), isLoaded) <= 1;
}

} // namespace hloc
