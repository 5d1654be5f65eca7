#include "compiler/explain/GraphNodes.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

int64_t getTag(Location loc) {
  auto tagged = dyn_cast<FusedLocWith<IntegerAttr>>(loc);
  return tagged ? tagged.getMetadata().getInt() : -1;
}

/// Tags the ops that lead to `value`, as far back as they have no tag.
static void tagProducers(Value value, int64_t tag) {
  Builder builder(value.getContext());
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (!op || isa<ConstantOp, WhileOp, CaseOp>(op) || getTag(op) >= 0)
      continue;
    op->setLoc(
        builder.getFusedLoc(op->getLoc(), builder.getI64IntegerAttr(tag)));
    llvm::append_range(pending, op->getOperands());
  }
}

std::vector<GraphNode> replaceProbesWithTags(func::FuncOp function) {
  std::vector<ProbedTensor> probes = listProbes(function);
  std::vector<GraphNode> nodes;
  // For each probe, its node, or else the nodes that it passes on.
  std::vector<Shape> standIns(probes.size());
  for (ProbeOp site : listProbeSites(function)) {
    const ProbedTensor &probe = probes[site.getNumber()];
    SetVector<int64_t> operands;
    for (int64_t operand : probe.operands)
      operands.insert_range(standIns[operand]);
    Shape &standIn = standIns[site.getNumber()];
    standIn.assign(operands.getArrayRef());
    if (probe.isWatchable) {
      GraphNode node = {probe, probe.name};
      node.operands = std::exchange(standIn, {int64_t(nodes.size())});
      tagProducers(site.getOperand(), int64_t(nodes.size()));
      if (Operation *op = site.getOperand().getDefiningOp()) {
        node.placedAs = describeOp(op);
        node.tag = getTag(op);
      }
      nodes.push_back(std::move(node));
    }
    site.erase();
  }
  function.walk([](TripOp trip) { trip.erase(); });
  forgetProbes(function);
  return nodes;
}

} // namespace hloc
