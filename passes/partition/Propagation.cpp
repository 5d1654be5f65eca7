#include "passes/partition/Propagation.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/hloc/Annotations.h"
#include "passes/buffers/Aliasing.h"

#include <set>

namespace hloc::partition {

/// Bounds the work of making a value again for each sharding that wants it.
constexpr int64_t kMaxRemadeDepth = 8;

/// What a loop carries has one sharding, which is kept with the loop's result.
static Value getLeader(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = argument ? dyn_cast<WhileOp>(argument.getOwner()->getParentOp())
                       : nullptr;
  return loop ? loop.getResult(argument.getArgNumber()) : value;
}

Propagation::Propagation(func::FuncOp function, Preference preference)
    : function(function), preference(preference) {
  findMesh();
  findConstants();
  while (findManualAxes(function.front(), {})) {
  }
  addRules(function.front());
  for (BlockArgument input : function.getArguments())
    annotate(input, function.getArgAttrOfType<ShardingAttr>(
                        input.getArgNumber(), kShardingAttr));
  run();
}

void Propagation::findMesh() {
  auto add = [&](ArrayRef<Axis> axes) {
    for (Axis axis : axes)
      if (!llvm::is_contained(mesh, axis))
        mesh.push_back(axis);
  };
  auto addSharding = [&](Attribute attribute) {
    if (auto sharding = dyn_cast_if_present<ShardingAttr>(attribute))
      add(listAxes(read(sharding)));
  };
  for (unsigned i : llvm::seq(function.getNumArguments()))
    addSharding(function.getArgAttr(i, kShardingAttr));
  for (unsigned i : llvm::seq(function.getNumResults()))
    addSharding(function.getResultAttr(i, kShardingAttr));
  function.walk([&](Operation *op) {
    if (isa<ShardOp, ToLocalOp, ToWholeOp>(op))
      addSharding(op->getAttr("sharding"));
    if (isa<ToLocalOp, ToWholeOp>(op))
      add(readAxes(op->getAttrOfType<DenseI64ArrayAttr>("manual")));
    if (auto collective = dyn_cast<CollectiveOp>(op))
      add(readAxes(collective.getGroups().getAxes()));
  });
}

Sharding Propagation::refineAll(ShardingAttr attribute) const {
  Sharding sharding = read(attribute);
  for (Axes &axes : sharding)
    axes = refine(axes, mesh);
  return sharding;
}

void Propagation::findConstants() {
  function.walk([&](Operation *op) {
    if (!isa<ConstantOp, IotaOp>(op) && !op->hasTrait<View>() &&
        (!op->hasTrait<Pointwise>() || op->hasTrait<Expensive>()))
      return;
    int64_t depth = 0;
    for (Value operand : op->getOperands())
      depth =
          std::max(depth, 1 + constantDepths.lookup_or(operand.getDefiningOp(),
                                                       kMaxRemadeDepth));
    if (depth <= kMaxRemadeDepth)
      constantDepths[op] = depth;
  });
}

Propagation::State &Propagation::getState(Value value) {
  State &state = states[getLeader(value)];
  state.sharding.resize(rankOf(value));
  return state;
}

Sharding Propagation::get(Value value) const {
  auto state = states.find(getLeader(value));
  return state == states.end() ? Sharding(rankOf(value))
                               : state->second.sharding;
}

Axes Propagation::getManualAxes(Operation *op) const {
  return manualAxes.lookup(op);
}

static bool unite(Axes &axes, ArrayRef<Axis> others) {
  size_t before = axes.size();
  for (Axis axis : others)
    if (!llvm::is_contained(axes, axis))
      axes.push_back(axis);
  return axes.size() != before;
}

bool Propagation::addManualAxes(Value value, ArrayRef<Axis> axes) {
  return !axes.empty() && unite(getState(value).manual, axes);
}

/// It follows values and not the nesting of the file, which simplifying has
/// undone. Whether anything has changed.
bool Propagation::findManualAxes(Block &block, ArrayRef<Axis> control) {
  bool hasChanged = false;
  auto ofValue = [&](Value value) { return getState(value).manual; };
  for (Operation &op : block) {
    Axes axes(control), own;
    auto loop = dyn_cast<WhileOp>(op);
    if (loop)
      unite(axes, ofValue(loop.getCond().front().back().getOperand(0)));
    else
      for (Value operand : op.getOperands())
        unite(axes, ofValue(operand));
    auto collective = dyn_cast<CollectiveOp>(op);
    if (isa<ToLocalOp, ToWholeOp>(op))
      own = readAxes(op.getAttrOfType<DenseI64ArrayAttr>("manual"));
    else if (collective && collective.getGroups().getTable().empty())
      own = readAxes(collective.getGroups().getAxes());
    else if (collective || isa<DeviceNumberOp>(op))
      own = {{countDevices(function), 1}};
    unite(axes, refine(own, mesh));

    if (isa<WhileOp, CaseOp>(op))
      for (Region &region : op.getRegions()) {
        hasChanged |= findManualAxes(region.front(), axes);
        if (!loop || &region == &loop.getBody())
          for (auto [result, next] :
               llvm::zip(op.getResults(), region.front().back().getOperands()))
            hasChanged |= addManualAxes(result, ofValue(next));
      }
    else
      for (Value captured : getCaptures(&op))
        unite(axes, ofValue(captured));
    for (OpResult result : op.getResults()) {
      addManualAxes(result, isa<ToWholeOp>(op) ? without(axes, own) : axes);
      if (loop)
        hasChanged |= addManualAxes(
            result, ofValue(op.getOperand(result.getResultNumber())));
    }
    if (!axes.empty())
      hasChanged |= unite(manualAxes[&op], axes);
  }
  return hasChanged;
}

void Propagation::addRule(Rule rule) {
  // What is made again for each user must not tie those to one another.
  llvm::erase_if(rule.ports, [&](const Port &port) {
    auto spread = port.value.getDefiningOp<BroadcastInDimOp>();
    return isConstant(port.value) ||
           (spread && sizeOf(spread.getOperand()) == 1);
  });
  if (rule.factors.empty() || rule.ports.empty())
    return;
  for (const Port &port : rule.ports)
    getState(port.value).rules.push_back(rules.size());
  rules.push_back(std::move(rule));
}

void Propagation::addRules(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto shard = dyn_cast<ShardOp>(op))
      annotate(shard, shard.getSharding());
    if (!isa<WhileOp, CaseOp>(op)) {
      for (Rule &rule : getRules(&op, mesh))
        addRule(std::move(rule));
      continue;
    }
    if (isa<WhileOp>(op))
      for (auto [init, result] : llvm::zip(op.getOperands(), op.getResults()))
        addRule(getIdentityRule(init, result));
    for (Region &region : op.getRegions())
      addRules(region.front());
  }
  Operation *owner = block.getParentOp();
  auto loop = dyn_cast<WhileOp>(owner);
  if (loop && block.getParent() == &loop.getCond())
    return;
  SmallVector<Value> slots =
      owner == function ? listSlotArguments(block) : owner->getResults();
  for (auto [value, slot] : llvm::zip(block.back().getOperands(), slots))
    if (slot)
      addRule(getIdentityRule(value, slot));
}

void Propagation::annotate(Value value, ShardingAttr sharding) {
  if (!sharding)
    return;
  State &state = getState(value);
  state.sharding = refineAll(sharding);
  for (auto [dim, axes] : llvm::enumerate(state.sharding)) {
    axes = without(axes, state.manual);
    state.isClosed.push_back(
        !llvm::is_contained(sharding.getOpen(), int64_t(dim)));
  }
}

void Propagation::run() {
  std::set<std::pair<Rule::Priority, unsigned>> pending;
  for (auto [number, rule] : llvm::enumerate(rules))
    pending.emplace(rule.priority, number);
  while (!pending.empty())
    step(rules[pending.extract(pending.begin()).value().second],
         [&](State &state) {
           for (unsigned number : state.rules)
             pending.emplace(rules[number].priority, number);
         });
}

void Propagation::step(const Rule &rule, function_ref<void(State &)> onChange) {
  auto order = llvm::to_vector(llvm::make_pointer_range(rule.ports));
  if (preference != Preference::Earlier)
    llvm::stable_sort(order, [&](const Port *a, const Port *b) {
      return preference == Preference::Larger
                 ? sizeOf(a->value) > sizeOf(b->value)
                 : sizeOf(a->value) < sizeOf(b->value);
    });
  // A factor takes the axes of the first tensor that has any, or more of them.
  Split best(rule.factors.size());
  SetVector<unsigned> ranking;
  for (auto [number, factor] : llvm::enumerate(rule.factors))
    if (factor.role == Factor::Manual) {
      best[number] = factor.axes;
      ranking.insert(number);
    }
  for (const Port *port : order)
    for (auto [number, axes] :
         llvm::enumerate(rule.project(*port, get(port->value)))) {
      if (axes.empty() || rule.factors[number].role == Factor::Manual)
        continue;
      ranking.insert(number);
      if (startsWith(axes, best[number]))
        best[number] = axes;
      else
        hasConflict |= !startsWith(best[number], axes);
    }

  for (const Port &port : rule.ports) {
    State &state = getState(port.value);
    Sharding wanted = rule.apply(port, best);
    for (unsigned number : ranking)
      for (auto [dim, axes] : llvm::enumerate(state.sharding)) {
        if (!llvm::is_contained(port.dims[dim], number) ||
            (!state.isClosed.empty() && state.isClosed[dim]) ||
            !startsWith(wanted[dim], axes))
          continue;
        size_t before = axes.size();
        for (Axis axis : llvm::drop_begin(wanted[dim], before)) {
          bool isTaken = overlaps(axis, listAxes(state.sharding));
          hasConflict |= isTaken;
          if (isTaken || overlaps(axis, state.manual) ||
              shapeOf(port.value)[dim] <= 1)
            break;
          axes.push_back(axis);
        }
        if (axes.size() != before)
          onChange(state);
      }
  }
}

} // namespace hloc::partition
