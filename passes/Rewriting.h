// A driver for passes that replace each op of a kind exactly once.

#ifndef HLOC_PASSES_REWRITING_H
#define HLOC_PASSES_REWRITING_H

#include "ir/HloBuilder.h"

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
    Replacement values = replace(hlo, op);
    if (values.empty())
      continue;
    op->replaceAllUsesWith(values);
    op->erase();
  }
}

} // namespace hloc

#endif // HLOC_PASSES_REWRITING_H
