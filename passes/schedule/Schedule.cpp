// Orders the ops of each block. The saved graph's order is kept, except that:
//
// - an op that needs nothing computed, such as a fill, waits for its first
//   user, so that its result takes memory for less time;
// - an op that will write over a value waits for the value's other readers,
//   which saves a copy;
// - a check on a GPU, which the host must wait for, goes after the kernels that
//   can do no harm if it fails;
// - a GPU's collective starts early and is waited for late.
//
// Checks and probes keep their order among themselves.
//
// Runs after fusion.

#include "ir/hloc/Annotations.h"
#include "passes/buffers/Aliasing.h"
#include "passes/common/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

#include <set>

namespace hloc {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "passes/Passes.h.inc"

namespace {
class Scheduler {
public:
  explicit Scheduler(Block &block) : block(block) {
    for (Operation &op : block.without_terminator()) {
      numbers[&op] = nodes.size();
      nodes.push_back({&op, 2 * nodes.size() + 1});
    }
    for (Node &node : nodes)
      addDataEdges(node);
    addEffectEdges();
    for (Node &node : nodes)
      for (OpResult result : node.op->getResults())
        if (OpOperand *overwritten = getOverwrittenOperand(result))
          addPreferences(getUnreshaped(overwritten->get()), node.op);
    for (auto [slot, yielded] :
         llvm::zip(listSlotArguments(block), block.back().getOperands()))
      if (slot)
        addPreferences(slot, getOrigin(yielded).getDefiningOp());
    for (Node &node : nodes)
      if (node.missing == 0)
        delayUntilUsed(node);
    delayGpuChecks();
    overlapCollectives();
  }

  void run() {
    for (size_t number = 0; number < nodes.size(); ++number)
      if (nodes[number].missing == 0)
        ready.insert(getKey(number));
    while (!ready.empty()) {
      Node &node = nodes[std::get<2>(*ready.begin())];
      ready.erase(ready.begin());
      node.op->moveBefore(block.getTerminator());
      for (size_t next : node.preferredAfter) {
        bool wasReady = ready.erase(getKey(next));
        --nodes[next].preferredMissing;
        if (wasReady)
          ready.insert(getKey(next));
      }
      for (size_t next : node.users)
        if (--nodes[next].missing == 0)
          ready.insert(getKey(next));
    }
  }

private:
  struct Node {
    Operation *op;
    size_t priority;
    /// The ops that must, or should, come after this one.
    SmallVector<size_t, 2> users, preferredAfter;
    /// How many of the ops that must, or should, come first have not yet.
    size_t missing = 0, preferredMissing = 0;
  };
  using Key = std::tuple<bool, size_t, size_t>;

  Key getKey(size_t number) const {
    return {nodes[number].preferredMissing != 0, nodes[number].priority,
            number};
  }

  void addDataEdges(Node &node) {
    SetVector<Value> needed(node.op->operand_begin(), node.op->operand_end());
    if (!isa<Launch>(node.op))
      getUsedValuesDefinedAbove(node.op->getRegions(), needed);
    for (Value value : needed) {
      auto producer = numbers.find(value.getDefiningOp());
      if (producer == numbers.end())
        continue;
      nodes[producer->second].users.push_back(numbers[node.op]);
      ++node.missing;
    }
  }

  void addEffectEdges() {
    Node *previous = nullptr;
    for (Node &node : nodes) {
      if (isMemoryEffectFree(node.op))
        continue;
      if (previous) {
        previous->users.push_back(numbers[node.op]);
        ++node.missing;
      }
      previous = &node;
    }
  }

  void addPreferences(Value value, Operation *writer) {
    if (!numbers.contains(writer))
      return;
    for (OpOperand *read : getReads(value)) {
      Operation *reader = block.findAncestorOpInBlock(*read->getOwner());
      if (reader == writer || !numbers.contains(reader))
        continue;
      nodes[numbers[reader]].preferredAfter.push_back(numbers[writer]);
      ++nodes[numbers[writer]].preferredMissing;
    }
  }

  void delayUntilUsed(Node &node) {
    if (!node.users.empty() && node.preferredAfter.empty())
      node.priority = 2 * *llvm::min_element(node.users);
  }

  /// No further than control flow, which may not end on bad values. If anything
  /// is updated in place, a failed check must leave it as it was.
  void delayGpuChecks() {
    auto function = dyn_cast<func::FuncOp>(block.getParentOp());
    if (!function ||
        llvm::any_of(llvm::seq(function.getNumArguments()), [&](unsigned i) {
          return function.getArgAttr(i, kDonatedAttr);
        }))
      return;
    size_t limit = 2 * nodes.size();
    for (Node &node : llvm::reverse(nodes)) {
      auto check = dyn_cast<CheckOp>(node.op);
      if (check && getDevice(check.getCondition()).starts_with("gpu"))
        node.priority = limit;
      else if (isa<WhileOp, CaseOp>(node.op) || !isMemoryEffectFree(node.op))
        limit = node.priority - 1;
    }
  }

  /// It starts once its operand is there, and if that always was, once the one
  /// before has been waited for, which bounds their memory. Its wait lets a few
  /// kernels that do not need it go first.
  void overlapCollectives() {
    constexpr size_t kMaxOvertakingOps = 16;
    std::optional<size_t> previous;
    for (Node &node : nodes) {
      auto wait = dyn_cast<LibraryCallOp>(node.op);
      if (!wait || wait.getRoutine() != Routine::CollectiveWait)
        continue;
      size_t user =
          node.users.empty() ? nodes.size() : *llvm::min_element(node.users);
      Node &start = nodes[numbers[wait.getOperand(0).getDefiningOp()]];
      if (start.missing == 0 && previous) {
        nodes[*previous].preferredAfter.push_back(numbers[start.op]);
        ++start.preferredMissing;
      }
      start.priority = 0;
      node.priority = 2 * (user + kMaxOvertakingOps);
      previous = numbers[wait];
    }
  }

  Block &block;
  std::vector<Node> nodes;
  DenseMap<Operation *, size_t> numbers;
  std::set<Key> ready;
};

struct Schedule : impl::SchedulePassBase<Schedule> {
  void runOnOperation() override {
    forEachHostBlock(getOperation().front(),
                     [](Block &block) { Scheduler(block).run(); });
  }
};
} // namespace
} // namespace hloc
