// Turns a function on whole tensors into the one that each device runs on its
// shards. With x and w cut along the dimension that they share:
//
//   %y = dot_general %x, %w : tensor<8x64xf32>, tensor<64x8xf32>
// becomes, for four devices,
//   %p = dot_general %x, %w : tensor<8x16xf32>, tensor<16x8xf32>
//   %y = hloc.collective all_sum %p
//
// Propagation says how each value had best lie. Each op then picks its cheapest
// split, and an operand is moved when an op needs it, once for each sharding.
// Runs after simplification, so that only what is needed moves.

#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/hloc/HandlerOps.h"
#include "ir/target/Remarks.h"
#include "passes/buffers/Aliasing.h"
#include "passes/common/Passes.h"
#include "passes/partition/LocalOps.h"
#include "passes/partition/Propagation.h"
#include "passes/partition/Reshard.h"
#include "passes/probes/ProbeTable.h"

namespace hloc {
#define GEN_PASS_DEF_PARTITIONPASS
#include "passes/Passes.h.inc"

using namespace partition;

namespace {
/// One of the ways in which devices hold a value.
struct Form {
  Sharding sharding;
  Value shard;
};

class Partitioner {
public:
  Partitioner(func::FuncOp function, const Propagation &propagation,
              bool remarks)
      : function(function), propagation(propagation), remarks(remarks),
        builder(function.getContext()), probes(listProbes(function)) {}

  void run() {
    Block &old = function.front();
    Block *body = builder.createBlock(&function.getBody(), function.end());
    SmallVector<Sharding> inputs, outputs;
    for (BlockArgument input : old.getArguments())
      inputs.push_back(addArgument(*body, input));
    for (auto [number, value, donor] :
         llvm::enumerate(old.back().getOperands(), listSlotArguments(old))) {
      auto pinned =
          function.getResultAttrOfType<ShardingAttr>(number, kShardingAttr);
      outputs.push_back(donor    ? propagation.get(donor)
                        : pinned ? propagation.refineAll(pinned)
                                 : propagation.get(value));
    }
    emitBlock(old, outputs);
    function.setArgAttrsAttr(
        annotate(function.getArgAttrsAttr(), old.getArgumentTypes(), inputs));
    function.setResAttrsAttr(annotate(function.getResAttrsAttr(),
                                      old.back().getOperandTypes(), outputs));
    old.dropAllDefinedValueUses();
    old.erase();
    function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                             body->back().getOperandTypes()));
    if (isProbed(function))
      recordProbes(function, probes, /*isComplete=*/false);
    eraseUnused(*body);
  }

private:
  ArrayAttr annotate(ArrayAttr attrs, TypeRange wholes,
                     ArrayRef<Sharding> shardings) {
    SmallVector<Attribute> annotated;
    for (auto [number, type, sharding] : llvm::enumerate(wholes, shardings)) {
      NamedAttrList own(attrs ? cast<DictionaryAttr>(attrs[number]) : nullptr);
      own.set(kShardingAttr, write(builder.getContext(), sharding));
      own.set(kWholeShapeAttr,
              builder.getDenseI64ArrayAttr(cast<ShapedType>(type).getShape()));
      annotated.push_back(own.getDictionary(builder.getContext()));
    }
    return builder.getArrayAttr(annotated);
  }

  Type getShardType(Value value) const {
    return typeOf(value).clone(
        getShardShape(shapeOf(value), propagation.get(value)));
  }

  Sharding addArgument(Block &block, Value old) {
    Value shard = block.addArgument(getShardType(old), old.getLoc());
    return forms[old].emplace_back(propagation.get(old), shard).sharding;
  }

  /// Those that the place being built can see.
  SmallVector<Form, 2> listForms(Value value) {
    Region *here = builder.getInsertionBlock()->getParent();
    return llvm::filter_to_vector<2>(forms.lookup(value), [&](Form form) {
      return form.shard.getParentRegion()->isAncestor(here);
    });
  }

  std::pair<Form, double> findNearest(Value value, const Sharding &sharding) {
    std::pair<Form, double> best = {{}, HUGE_VAL};
    for (const Form &form : listForms(value)) {
      if (form.sharding == sharding)
        return {form, 0};
      if (double bytes =
              Reshard(typeOf(value), form.sharding, sharding).getBytes();
          bytes < best.second)
        best = {form, bytes};
    }
    return best;
  }

  double getCost(Value value, const Sharding &sharding) {
    if (propagation.isConstant(value))
      return 0;
    auto spread = value.getDefiningOp<BroadcastInDimOp>();
    if (!spread)
      return findNearest(value, sharding).second;
    Sharding source = pick(sharding, spread.getBroadcastDimensions());
    for (auto [axes, size] : llvm::zip(source, shapeOf(spread.getOperand())))
      if (size == 1)
        axes.clear();
    return getCost(spread.getOperand(), source);
  }

  Value get(Value value, const Sharding &sharding) {
    auto [form, bytes] = findNearest(value, sharding);
    if (form.shard && form.sharding == sharding)
      return form.shard;
    if (Operation *op = value.getDefiningOp(); propagation.isRemade(op)) {
      emit(op, sharding);
      form = findNearest(value, sharding).first;
    }
    OpBuilder::InsertionGuard guard(builder);
    // Devices that take another branch would miss a collective in this one.
    for (Region *region = builder.getInsertionBlock()->getParent();
         bytes != 0 && region != form.shard.getParentRegion();
         region = region->getParentRegion())
      if (diverging.contains(region))
        builder.setInsertionPoint(region->getParentOp());
    HloBuilder b(builder, user->getLoc());
    Value shard =
        Reshard(typeOf(value), form.sharding, sharding).build(b, form.shard);
    return forms[value].emplace_back(sharding, shard).shard;
  }

  Value getWhole(Value value) { return get(value, Sharding(rankOf(value))); }

  /// `wanted` is for the result of an op that is made for one user.
  void emit(Operation *op, std::optional<Sharding> wanted = std::nullopt) {
    auto getSharding = [&](Value value) {
      if (value.getDefiningOp() == op)
        return wanted.value_or(propagation.get(value));
      return propagation.isRemade(value.getDefiningOp())
                 ? propagation.get(value)
                 : forms[value].front().sharding;
    };
    auto cost = [&](Value value, const Sharding &sharding) {
      return getCost(value, sharding);
    };
    SmallVector<Rule, 1> rules = getRules(op, propagation.getMesh());
    Choice choice = Choice::make(
        op, rules,
        {getSharding, cost, wanted ? Axes() : propagation.getManualAxes(op)});
    if (remarks && !wanted)
      remarkOnGathers(op, choice, getSharding);
    Replacement operands;
    for (auto [port, sharding] :
         llvm::zip(choice.rule->getOperands(), choice.shardings))
      operands.push_back(get(port.value, sharding));
    IRMapping captures;
    for (Value captured : getCaptures(op))
      captures.map(captured, getWhole(captured));
    HloBuilder b(builder, op->getLoc());
    LocalResults results = buildLocalOp(
        b, op, choice, operands, captures,
        op->getNumResults() ? getSharding(op->getResult(0)) : Sharding());
    if (auto call = dyn_cast<HandlerCallOp>(op);
        call && propagation.getManualAxes(op).empty())
      callOnce(b, cast<HandlerCallOp>(builder.getInsertionBlock()->back()),
               results.values);
    for (auto [result, sharding, shard] :
         llvm::zip(op->getResults(), results.shardings, results.values))
      forms[result].emplace_back(sharding, shard);
  }

  static void remarkOnGathers(Operation *op, const Choice &choice,
                              function_ref<Sharding(Value)> getSharding) {
    for (auto [number, port] : llvm::enumerate(choice.rule->getOperands()))
      for (auto [dim, axes] : llvm::enumerate(getSharding(port.value)))
        if (ArrayRef<unsigned> factors = port.dims[dim];
            !axes.empty() && choice.shardings[number][dim].empty() &&
            shapeOf(port.value)[dim] > 1 &&
            (factors.empty() ||
             choice.rule->factors[factors[0]].role >= Factor::Shifted))
          decline(op, "partitioning",
                  "it cannot be split along dimension " + Twine(dim) +
                      " of operand " + Twine(number) + ", which is gathered");
  }

  /// Outside of manual code, a print or another effect is the first device's. A
  /// check fails on all.
  void callOnce(HloBuilder &b, HandlerCallOp call, Replacement &results) {
    if (!call.getHasEffect() || call.getSink() == uint64_t(HLOC_SINK_FAILURE))
      return;
    Axes all = {{countDevices(function), 1}};
    for (Value &result : results)
      result = permute(b, result, Route{all, {}}.write(call.getContext()));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(call);
    Value place = getPlace(b, all);
    Value isFirst =
        b.compare(ComparisonDirection::EQ, place, b.splatLike(place, 0));
    call.getGuardMutable().assign(
        call.getGuard() ? b.apply<AndOp>({isFirst, call.getGuard()}) : isFirst);
  }

  /// Each device shows its own shard, with zeros as its padding.
  void emitProbe(ProbeOp probe) {
    Value value = probe.getOperand();
    Operation *source = value.getDefiningOp();
    const Sharding &sharding =
        probeShardings
            .try_emplace(probe.getNumber(), propagation.isRemade(source)
                                                ? propagation.get(value)
                                                : forms[value].front().sharding)
            .first->second;
    HloBuilder b(builder, probe.getLoc());
    Value shard = get(value, sharding);
    shard = fillPadding(b, shard, shapeOf(value), sharding,
                        dimRange(0, rankOf(value)),
                        b.splat({}, elementOf(value), 0));
    Value guard = probe.getGuard() ? getWhole(probe.getGuard()) : nullptr;
    b.create<ProbeOp>(shard, guard, probe.getNumber());
    probes[probe.getNumber()].type = typeOf(shard);
    probes[probe.getNumber()].isExchanged = isExchanged(shard);
  }

  /// Whether a collective lies between `shard` and the probes before it.
  static bool isExchanged(Value shard) {
    SetVector<Value> sources;
    sources.insert(shard);
    for (size_t i = 0; i < sources.size(); ++i) {
      Operation *op = sources[i].getDefiningOp();
      if (!op || (i != 0 &&
                  llvm::any_of(sources[i].getUsers(), llvm::IsaPred<ProbeOp>)))
        continue;
      if (isa<CollectiveOp>(op))
        return true;
      sources.insert_range(op->getOperands());
    }
    return false;
  }

  void emitControlFlow(Operation *op) {
    auto carried = llvm::map_to_vector(op->getResults(), [&](Value result) {
      return propagation.get(result);
    });
    auto loop = dyn_cast<WhileOp>(op);
    Replacement operands;
    for (auto [number, operand] : llvm::enumerate(op->getOperands()))
      operands.push_back(loop ? get(operand, carried[number])
                              : getWhole(operand));
    Operation *local = builder.cloneWithoutRegions(*op);
    local->setOperands(operands);
    for (auto [from, to] : llvm::zip(op->getRegions(), local->getRegions())) {
      OpBuilder::InsertionGuard guard(builder);
      Block *block = builder.createBlock(&to);
      if (!propagation.getManualAxes(op).empty())
        diverging.insert(&to);
      for (Value argument : from.getArguments())
        addArgument(*block, argument);
      emitBlock(from.front(), loop && &from == &loop.getCond()
                                  ? SmallVector<Sharding>(1)
                                  : carried);
    }
    for (auto [old, result] :
         llvm::zip(op->getResults(), local->getResults())) {
      result.setType(getShardType(old));
      forms[old].emplace_back(propagation.get(old), result);
    }
  }

  void emitBlock(Block &block, ArrayRef<Sharding> results) {
    for (Operation &op : block.without_terminator()) {
      user = &op;
      if (isa<WhileOp, CaseOp>(op)) {
        emitControlFlow(&op);
      } else if (auto probe = dyn_cast<ProbeOp>(op)) {
        emitProbe(probe);
      } else if (auto shard = dyn_cast<ShardOp>(op)) {
        Sharding sharding = propagation.get(shard);
        Value value = get(shard.getOperand(), sharding);
        forms[shard].emplace_back(sharding, value);
      } else if (!propagation.isRemade(&op)) {
        emit(&op);
      }
    }
    Replacement values;
    for (auto [value, sharding] :
         llvm::zip(block.back().getOperands(), results)) {
      user = value.getDefiningOp() ? value.getDefiningOp() : &block.back();
      values.push_back(get(value, sharding));
    }
    builder.clone(block.back())->setOperands(values);
  }

  func::FuncOp function;
  const Propagation &propagation;
  bool remarks;
  OpBuilder builder;
  /// The first of a value is as its op left it.
  DenseMap<Value, SmallVector<Form, 1>> forms;
  /// The op that moves are put down to.
  Operation *user = nullptr;
  /// Those that only some devices may enter.
  DenseSet<Region *> diverging;
  std::vector<ProbedTensor> probes;
  std::map<uint64_t, Sharding> probeShardings;
};
} // namespace

/// A sum of two sums over the same devices needs one collective.
static void mergeSums(func::FuncOp function) {
  replaceEach<AddOp>(function, [](HloBuilder &b, AddOp op) {
    auto left = op.getLhs().getDefiningOp<CollectiveOp>();
    auto right = op.getRhs().getDefiningOp<CollectiveOp>();
    auto isOwnSum = [&](CollectiveOp side) {
      return side && side->hasOneUse() && side->getBlock() == op->getBlock() &&
             (side.getKind() == CollectiveKind::AllSum ||
              side.getKind() == CollectiveKind::SumScatter);
    };
    if (!isOwnSum(left) || !isOwnSum(right) ||
        left.getKind() != right.getKind() ||
        left.getGroups() != right.getGroups())
      return Replacement();
    return Replacement{b.create<CollectiveOp>(
        op.getType(), b.apply<AddOp>({left.getOperand(), right.getOperand()}),
        left.getKind(), left.getGroups())};
  });
  eraseUnused(function.front());
}

static LogicalResult passDeviceNumberIn(func::FuncOp function) {
  Builder builder(function);
  Type type = RankedTensorType::get({}, builder.getI64Type());
  SmallVector<DeviceNumberOp> ops;
  function.walk([&](DeviceNumberOp op) { ops.push_back(op); });
  if (!ops.empty() && failed(function.insertArgument(
                          function.getNumArguments(), type,
                          builder.getDictionaryAttr(
                              {{kDeviceNumberAttr, builder.getUnitAttr()}}),
                          function.getLoc())))
    return failure();
  for (DeviceNumberOp op : ops) {
    op.replaceAllUsesWith(function.getArguments().back());
    op.erase();
  }
  return success();
}

/// No one preference suits all programs, so each is tried on a copy.
static Propagation::Preference choosePreference(func::FuncOp function) {
  using enum Propagation::Preference;
  std::pair<double, Propagation::Preference> best = {HUGE_VAL, Larger};
  for (Propagation::Preference preference : {Larger, Earlier, Smaller}) {
    OwningOpRef<func::FuncOp> copy = function.clone();
    Propagation propagation(*copy, preference);
    if (!propagation.hadConflict())
      return best.first == HUGE_VAL ? preference : best.second;
    Partitioner(*copy, propagation, /*remarks=*/false).run();
    mergeSums(*copy);
    best = std::min(best, {countReceivedBytes(*copy), preference});
  }
  return best.second;
}

namespace {
struct Partition : impl::PartitionPassBase<Partition> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (countDevices(function) == 1)
      return;
    Propagation propagation(function, choosePreference(function));
    Partitioner(function, propagation, /*remarks=*/true).run();
    mergeSums(function);
    if (failed(passDeviceNumberIn(function)))
      signalPassFailure();
  }
};
} // namespace
} // namespace hloc
