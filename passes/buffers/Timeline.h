// When each value of a scheduled function is needed.

#ifndef HLOC_PASSES_BUFFERS_TIMELINE_H
#define HLOC_PASSES_BUFFERS_TIMELINE_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// Times count ops in program order. Both ends are included.
struct Lifetime {
  int64_t first = INT64_MAX, last = -1;

  void include(Lifetime other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
  bool overlaps(Lifetime other) const {
    return first <= other.last && other.first <= last;
  }
};

class Timeline {
public:
  explicit Timeline(Block &body) { number(body); }

  Lifetime getTime(Operation *op) const { return times.at(op); }
  /// A use inside a loop lasts until the loop ends.
  Lifetime getLifetime(Value value) const {
    Lifetime lifetime;
    if (Operation *op = value.getDefiningOp())
      lifetime = getTime(op);
    for (Operation *user : value.getUsers())
      lifetime.include(
          getTime(value.getParentBlock()->findAncestorOpInBlock(*user)));
    return lifetime;
  }

  /// Those outside of fusions, in program order.
  std::vector<Operation *> ops;
  std::vector<Value> values;

private:
  void number(Block &block) {
    llvm::append_range(values, block.getArguments());
    for (Operation &op : block) {
      auto first = int64_t(ops.size());
      ops.push_back(&op);
      llvm::append_range(values, op.getResults());
      if (isa<WhileOp, CaseOp>(op))
        for (Region &region : op.getRegions())
          number(region.front());
      times[&op] = {first, int64_t(ops.size()) - 1};
    }
  }

  DenseMap<Operation *, Lifetime> times;
};

} // namespace hloc

#endif // HLOC_PASSES_BUFFERS_TIMELINE_H
