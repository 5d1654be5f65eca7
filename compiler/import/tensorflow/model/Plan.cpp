#include "compiler/import/tensorflow/model/Plan.h"

#include <queue>

namespace hloc::tf {

StringRef getPlainOp(const Node &node) {
  StringRef op = node.op;
  return op.consume_front("Ref") &&
                 llvm::is_contained<StringRef>(
                     {"Enter", "Exit", "Merge", "NextIteration", "Switch"}, op)
             ? op
             : StringRef(node.op);
}

static SmallVector<const Edge *> getUnfedEdges(const Node &node,
                                               const std::set<OutputKey> &fed) {
  SmallVector<const Edge *> edges;
  for (const Edge &edge : llvm::concat<const Edge>(node.inputs, node.controls))
    if (!fed.contains({edge.node, edge.index}))
      edges.push_back(&edge);
  return edges;
}

llvm::Expected<BitVector> findNeeded(const Body &body, ArrayRef<Edge> roots,
                                     const std::set<OutputKey> &fed) {
  BitVector needed(body.nodes.size());
  SmallVector<std::pair<const Edge *, const Node *>> pending;
  for (const Edge &root : roots)
    if (!fed.contains({root.node, root.index}))
      pending.emplace_back(&root, nullptr);
  while (!pending.empty()) {
    auto [edge, user] = pending.pop_back_val();
    if (edge->node < 0)
      return llvm::createStringError(
          "there is no node '" + edge->text + "'" +
          (user ? ", which '" + user->name + "' needs" : ""));
    if (needed[edge->node])
      continue;
    needed.set(edge->node);
    const Node &node = body.nodes[edge->node];
    for (const Edge *input : getUnfedEdges(node, fed))
      pending.emplace_back(input, &node);
  }
  return needed;
}

using Predecessors = std::vector<SmallVector<int, 2>>;

/// Leaves out what is on or behind a cycle.
static std::vector<int> sortSteps(const Predecessors &before,
                                  const BitVector &needed) {
  Predecessors after(before.size());
  std::vector<size_t> waiting(before.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int step : needed.set_bits()) {
    for (int earlier : before[step])
      after[earlier].push_back(step);
    waiting[step] = before[step].size();
    if (waiting[step] == 0)
      ready.push(step);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (int later : after[order.back()])
      if (--waiting[later] == 0)
        ready.push(later);
  }
  return order;
}

namespace {
class Planner {
public:
  Planner(const Body &body, BitVector needed)
      : body(body), count(int(body.nodes.size())), needed(std::move(needed)),
        before(count), frameOf(count), outputFrame(count) {}

  llvm::Expected<Plan> run(const std::set<OutputKey> &fed) {
    for (int number : needed.set_bits())
      for (const Edge *edge : getUnfedEdges(body.nodes[number], fed))
        if (!isBackEdge(number, *edge))
          before[number].push_back(edge->node);
    plan.frames.emplace_back();
    std::vector<int> order = sortSteps(before, needed);
    if (order.size() != needed.count())
      return refuseCycle(order);
    for (int number : order)
      if (llvm::Error error = assignFrame(number))
        return error;
    if (llvm::Error error = collapseFrames())
      return error;
    order = sortSteps(before, needed);
    if (order.size() != needed.count())
      return refuseCycle(order);

    plan.feedsCondition.resize(before.size());
    for (const Frame &frame : llvm::drop_begin(plan.frames))
      plan.feedsCondition.set(frame.condition);
    for (int step : llvm::reverse(order))
      for (int earlier : before[step])
        if (plan.feedsCondition[step] && frameOf[earlier] == frameOf[step])
          plan.feedsCondition.set(earlier);
    for (int step : order)
      plan.frames[frameOf[step]].steps.push_back(step);
    return std::move(plan);
  }

private:
  StringRef getOp(int number) const { return getPlainOp(body.nodes[number]); }

  bool isBackEdge(int user, const Edge &edge) const {
    return edge.node >= 0 && getOp(user) == "Merge" &&
           getOp(edge.node) == "NextIteration";
  }

  llvm::Error refuse(int number, const Twine &why) const {
    return llvm::createStringError("node '" + body.nodes[number].name + "' " +
                                   why);
  }

  llvm::Error refuseCycle(ArrayRef<int> sorted) {
    for (int step : sorted)
      needed.reset(step);
    return refuse(needed.find_first(), "depends on a cycle that is no loop");
  }

  llvm::Error assignFrame(int number) {
    constexpr int kMaxDepth = 16;
    const Node &node = body.nodes[number];
    int frame = before[number].empty() ? 0 : outputFrame[before[number][0]];
    for (int input : before[number])
      if (outputFrame[input] != frame)
        return refuse(number, "takes inputs from different loops");
    frameOf[number] = outputFrame[number] = frame;
    auto isBack = [&](const Edge &edge) { return isBackEdge(number, edge); };

    if (getOp(number) == "Enter") {
      int depth = 0;
      for (int outer = frame; outer > 0; outer = plan.frames[outer].parent)
        if (++depth == kMaxDepth)
          return refuse(number, "is in more than " + Twine(kMaxDepth - 1) +
                                    " nested loops");
      auto [named, isNew] = frames.try_emplace(
          {frame, node.get("frame_name").strings}, plan.frames.size());
      if (isNew)
        plan.frames.push_back({.parent = frame});
      outputFrame[number] = named->second;
      plan.frames[named->second].enters.push_back(number);
    } else if (getOp(number) == "Exit") {
      if (frame == 0)
        return refuse(number, "leaves no loop");
      frameOf[number] = outputFrame[number] = plan.frames[frame].parent;
      exits.emplace_back(number, frame);
    } else if (getOp(number) == "LoopCond") {
      if (frame == 0 || plan.frames[frame].condition >= 0)
        return refuse(number, "is not the one condition of a loop");
      plan.frames[frame].condition = number;
    } else if (llvm::any_of(node.inputs, isBack)) {
      if (frame == 0 || node.inputs.size() != 2 ||
          llvm::all_of(node.inputs, isBack))
        return refuse(number, "must merge an Enter and a NextIteration");
      plan.frames[frame].merges.push_back(number);
    }
    return llvm::Error::success();
  }

  /// Makes each loop one step, between its Enter and its Exit nodes.
  llvm::Error collapseFrames() {
    before.emplace_back();
    frameOf.push_back(0);
    needed.push_back(false);
    for (const Frame &frame : llvm::drop_begin(plan.frames)) {
      if (frame.condition < 0)
        return refuse(frame.enters[0], "enters a loop with no LoopCond");
      before.emplace_back(frame.enters.begin(), frame.enters.end());
      frameOf.push_back(frame.parent);
      needed.push_back(true);
    }
    for (auto [exit, frame] : exits)
      before[exit] = {count + frame};
    return llvm::Error::success();
  }

  const Body &body;
  int count;
  BitVector needed;
  Predecessors before;
  std::vector<int> frameOf, outputFrame;
  std::map<std::pair<int, std::vector<std::string>>, int> frames;
  SmallVector<std::pair<int, int>> exits;
  Plan plan;
};
} // namespace

llvm::Expected<Plan> makePlan(const Body &body, ArrayRef<Edge> roots,
                              const std::set<OutputKey> &fed) {
  llvm::Expected<BitVector> needed = findNeeded(body, roots, fed);
  if (!needed)
    return needed.takeError();
  return Planner(body, std::move(*needed)).run(fed);
}

} // namespace hloc::tf
