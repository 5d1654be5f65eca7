// Gives each node of the graph a device, and records why. In order of rank:
// the variable that it touches, the node that it is to run beside, --place, the
// graph's request, and the target's default. A node with no GPU form goes to
// the CPU whatever these say.
//
// If all the work lands on one device, only the function is marked, and its ops
// inherit. Otherwise each op is, and hloc-insert-transfers joins them. Nodes
// that compute nothing are removed once they are recorded.

#include "ir/hloc/Annotations.h"
#include "ir/hloc/ProbeOps.h"
#include "ir/hloc/Solvers.h"
#include "passes/buffers/Aliasing.h"
#include "passes/common/Passes.h"
#include "passes/placement/DeviceNames.h"
#include "passes/placement/Report.h"
#include "support/Glob.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <map>

namespace hloc {
#define GEN_PASS_DEF_ASSIGNDEVICESPASS
#include "passes/Passes.h.inc"

namespace {
struct Node {
  std::string name;
  DeviceRequest request;
  std::string device, reason;
  bool isPinned = false;
  /// Why it is not where it was asked to be; empty if it is.
  std::string obstacle;
  bool followsVariable = false;

  void moveTo(const std::string &other, const std::string &why) {
    if (isPinned && other != device)
      obstacle = why;
    device = other;
    reason = why;
  }
};

class Placer {
public:
  Placer(StringRef defaultDevice, ArrayRef<std::string> rules)
      : defaultDevice(defaultDevice), rules(rules) {}

  Node &addNode(const std::string &name, Location loc) {
    DeviceRequest request = DeviceRequest::find(loc);
    auto [entry, isNew] = numbers.try_emplace(
        {name, request.device, request.colocateWith, request.variable},
        nodes.size());
    if (isNew)
      chooseAlone(nodes.emplace_back(name, request));
    return nodes[entry->second];
  }

  void addVariable(StringRef name, Node &node) { variables[name] = &node; }

  void decideAll() {
    colocate();
    for (Node &node : nodes) {
      Node *variable = variables.lookup(node.request.variable);
      if (!variable || variable == &node)
        continue;
      node.moveTo(variable->device,
                  "it touches variable '" + node.request.variable.str() + "'");
      node.followsVariable = true;
    }
  }

  std::deque<Node> nodes;

private:
  void chooseAlone(Node &node) {
    node.device = defaultDevice;
    node.reason = "the target's default";
    StringRef asked = node.request.device;
    std::string asker = "the graph's request";
    for (StringRef rule : rules)
      if (matchesGlob(rule.rsplit('=').first, node.name)) {
        asked = rule.rsplit('=').second;
        asker = ("--place " + rule).str();
      }
    std::optional<std::string> device = parseDeviceName(asked);
    if (!device)
      node.obstacle = ("hloc has no device '" + asked + "'").str();
    else if (StringRef(*device).starts_with("gpu") && defaultDevice == "cpu")
      node.obstacle = "the target has no GPU";
    if (!node.obstacle.empty()) {
      node.reason = node.obstacle;
    } else if (!device->empty()) {
      node.device = *device;
      node.reason = asker;
      node.isPinned = true;
    }
  }

  /// A group goes where a variable in it lives, else where its anchor asked to,
  /// else where any member did.
  void colocate() {
    llvm::StringMap<Node *> byName;
    for (Node &node : nodes)
      byName.try_emplace(node.name, &node);
    llvm::EquivalenceClasses<Node *> groups;
    for (Node &node : nodes)
      if (Node *anchor = byName.lookup(node.request.colocateWith))
        groups.unionSets(anchor, &node);

    auto getRank = [&](Node *node) {
      return std::tuple(variables.lookup(node->request.variable) == node,
                        node->isPinned, node->request.colocateWith.empty());
    };
    for (const auto *group : groups) {
      if (!group->isLeader())
        continue;
      auto members = groups.members(*group);
      Node *decider = *llvm::max_element(
          members, [&](Node *a, Node *b) { return getRank(a) < getRank(b); });
      for (Node *member : members)
        if (member != decider)
          member->moveTo(decider->device,
                         "it is colocated with '" + decider->name + "'");
    }
  }

  StringRef defaultDevice;
  ArrayRef<std::string> rules;
  std::map<std::tuple<std::string, StringRef, StringRef, StringRef>, size_t>
      numbers;
  llvm::StringMap<Node *> variables;
};
} // namespace

/// One diagnostic for all the nodes that were moved.
static LogicalResult reportMoves(func::FuncOp function,
                                 const std::deque<Node> &nodes, bool isStrict) {
  constexpr size_t kShown = 3;
  std::map<std::string, SmallVector<std::string>> groups;
  size_t count = 0;
  bool isRefused = false;
  for (const Node &node : nodes) {
    if (node.obstacle.empty())
      continue;
    groups["to " + node.device + ", because " + node.obstacle].push_back(
        "'" + node.name + "'");
    isRefused |= isStrict && !node.followsVariable;
    ++count;
  }
  if (count == 0)
    return success();
  Location nowhere = UnknownLoc::get(function.getContext());
  InFlightDiagnostic summary =
      isRefused ? emitError(nowhere) : emitWarning(nowhere);
  summary << count << (count == 1 ? " node" : " nodes")
          << " cannot run on the device asked for";
  for (auto &[why, names] : groups) {
    summary.attachNote() << llvm::join(ArrayRef(names).take_front(kShown), ", ")
                         << (names.size() > kShown ? " and others" : "")
                         << (isRefused ? " would move " : " moved ") << why;
  }
  summary.attachNote() << "--log-placement lists every node, and --place "
                          "GLOB=DEVICE overrides the graph";
  return failure(isRefused);
}

static void keepOffGpuIfNeeded(Operation *op, Node &node) {
  auto solver = dyn_cast<SolverOp>(op);
  const SolverKind *kind = solver ? findSolver(solver.getRoutine()) : nullptr;
  if (kind && !kind->hasGpuForm && node.device != "cpu")
    node.moveTo("cpu", (kind->title + " has no GPU form").str());
}

static void removeCopies(func::FuncOp function) {
  function.walk([](CopyOp copy) {
    copy.replaceAllUsesWith(copy.getOperand());
    copy.erase();
  });
}

namespace {
struct AssignDevices : impl::AssignDevicesPassBase<AssignDevices> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (parseDeviceName(device) != device.getValue()) {
      function.emitError("'") << device << "' is no device; use cpu or gpu:N";
      return signalPassFailure();
    }
    Placer placer(device, *rules);
    SmallVector<std::pair<unsigned, Node *>> variables;
    for (BlockArgument argument : function.getArguments())
      if (auto name = function.getArgAttrOfType<StringAttr>(
              argument.getArgNumber(), kVariableAttr)) {
        DeviceRequest itself = {.variable = name};
        Node &node =
            placer.addNode(name.str(), itself.attachTo(argument.getLoc()));
        placer.addVariable(name, node);
        variables.emplace_back(argument.getArgNumber(), &node);
      }
    SmallVector<std::pair<Operation *, Node *>> work;
    forEachHostBlock(function.front(), [&](Block &block) {
      for (Operation &op : block.without_terminator()) {
        if (isa<ConstantOp, ProbeOp, TripOp>(op))
          continue;
        Node &node = placer.addNode(describeOp(&op), op.getLoc());
        if (!isa<CopyOp>(op))
          work.emplace_back(&op, &node);
      }
    });
    placer.decideAll();
    for (auto [op, node] : work)
      keepOffGpuIfNeeded(op, *node);
    if (failed(reportMoves(function, placer.nodes, strict)))
      return signalPassFailure();
    recordDecisions(function, llvm::map_to_vector(placer.nodes, [](Node &node) {
                      return PlacedNode{node.name, node.request.device.str(),
                                        node.device, node.reason};
                    }));

    SetVector<StringRef> used;
    for (Node *node : llvm::concat<Node *>(llvm::make_second_range(work),
                                           llvm::make_second_range(variables)))
      used.insert(node->device);
    Builder builder(function);
    function->setAttr(
        kDeviceAttr,
        builder.getStringAttr(used.empty() ? device.getValue() : used[0]));
    if (used.size() > 1) {
      for (auto [op, node] : work)
        op->setAttr(kDeviceAttr, builder.getStringAttr(node->device));
      for (auto [number, node] : variables)
        function.setArgAttr(number, kDeviceAttr,
                            builder.getStringAttr(node->device));
    }
    removeCopies(function);
  }
};
} // namespace
} // namespace hloc
