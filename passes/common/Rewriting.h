// What several passes need to replace ops.

#ifndef HLOC_PASSES_COMMON_REWRITING_H
#define HLOC_PASSES_COMMON_REWRITING_H

#include "ir/builder/HloBuilder.h"
#include "ir/hloc/Annotations.h"

#include "mlir/IR/IRMapping.h"

namespace hloc {

using Replacement = SmallVector<Value, 2>;

/// Calls `replace(builder, op)` on every Op under `root`, with the builder just
/// before it. An empty Replacement keeps the op.
template <typename Op, typename Replace>
void replaceEach(Operation *root, Replace replace) {
  SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  for (Op op : ops) {
    OpBuilder builder(op);
    HloBuilder hlo(builder, op->getLoc());
    Operation *previous = op->getPrevNode();
    Replacement values = replace(hlo, op);
    shareDevice(op, previous);
    if (values.empty())
      continue;
    op->replaceAllUsesWith(values);
    op->erase();
  }
}

/// Erases the ops that nothing needs, inside control flow too.
inline void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op))
      op.erase();
    else if (isa<WhileOp, CaseOp>(op))
      for (Region &region : op.getRegions())
        eraseUnused(region.front());
  }
}

/// Copies the body of a loop `trips` times, and gives what is carried then.
inline Replacement writeOutTrips(OpBuilder &builder, Block &body,
                                 Replacement carried, int64_t trips) {
  for (int64_t trip = 0; trip < trips; ++trip) {
    IRMapping mapping;
    mapping.map(body.getArguments(), carried);
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping);
    for (auto [value, next] : llvm::zip(carried, body.back().getOperands()))
      value = mapping.lookupOrDefault(next);
  }
  return carried;
}

} // namespace hloc

#endif // HLOC_PASSES_COMMON_REWRITING_H
