#include "compiler/import/tensorflow/walk/ControlFlow.h"
#include "ir/base/ElementTypes.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hloc::tf {

Value getTruth(Emitter &emitter, const Item &item, Location loc) {
  HloBuilder b(emitter.builder, loc);
  Type boolean = b.builder.getI1Type();
  if (item.kind != Item::Tensor) {
    emitter.require(
        item.problem
            ? item.problem
            : emitter.complain(loc, "a condition is " + item.describe())
                  .problem);
    return emitter.function->front().addArgument(
        RankedTensorType::get({}, boolean), loc);
  }
  if (rankOf(item.value) != 0)
    return b.splat({}, boolean, sizeOf(item.value) != 0);
  return isBool(elementOf(item.value))
             ? item.value
             : b.compare(ComparisonDirection::NE, item.value,
                         b.splatLike(item.value, 0));
}

/// Adds the slots that differ from `before`, if they are older than `age`.
static void findWritten(const State &before, const State &after, size_t age,
                        SetVector<Slot *> &slots) {
  for (const auto &[slot, item] : after)
    if ((slot->isVariable() || slot->age < age) &&
        (!before.contains(slot) || !before.lookup(slot).isSameAs(item)))
      slots.insert(slot);
}

namespace {
/// Imports the body as if nothing changed in it, and then again with what did
/// change carried, until that is all. What never does stays known.
class LoopEmitter {
public:
  LoopEmitter(Emitter &emitter, const Loop &loop, const Items &values)
      : emitter(emitter), b(emitter.builder, loop.loc), loop(loop),
        before(emitter.state), age(emitter.shared.slots.size()),
        count(values.size()), starts(values), types(count) {}

  Items run() {
    Value isAlive;
    if (!emitter.guard.empty())
      isAlive = emitter.evaluateGuard(emitter.guard, loop.loc);
    llvm::SaveAndRestore unguarded(emitter.guard, Guard());
    Operation *last = emitter.getLast();
    size_t numErrors = emitter.errors.size();
    WhileOp op = create();
    while (!emitBody(op)) {
      emitter.eraseAfter(last);
      emitter.errors.truncate(numErrors);
      op = create();
    }
    {
      OpBuilder::InsertionGuard restore(b.builder);
      Value goesOn =
          getTruth(emitter, loop.test(enter(op, op.getCond())), loop.loc);
      b.create<ReturnOp>(isAlive ? b.apply<AndOp>({isAlive, goesOn}) : goesOn);
    }
    return bind(op.getResults());
  }

private:
  SmallVector<Value> getCarried(const Items &items) {
    SmallVector<Value> values;
    for (auto [item, type] : llvm::zip(items, types))
      if (type)
        values.push_back(emitter.materialize(item, type, loop.loc));
    return values;
  }

  WhileOp create() {
    SmallVector<Value> inits = getCarried(starts);
    return b.create<WhileOp>(ValueRange(inits).getTypes(), inits);
  }

  /// Sets the slots, and gives the loop's own items.
  Items bind(ValueRange carried) {
    Items items = starts;
    size_t next = 0;
    for (auto [item, type] : llvm::zip(items, types))
      if (type)
        item.value = carried[next++];
    emitter.state = before;
    for (auto [slot, item] : llvm::zip(slots, llvm::drop_begin(items, count)))
      emitter.state[slot] = item;
    items.truncate(count);
    return items;
  }

  Items enter(WhileOp op, Region &region) {
    SmallVector<Location> locs(op.getNumResults(), loop.loc);
    return bind(b.builder.createBlock(&region, {}, op.getResultTypes(), locs)
                    ->getArguments());
  }

  /// False if it found more to carry.
  bool emitBody(WhileOp op) {
    OpBuilder::InsertionGuard restore(b.builder);
    Items nexts = loop.step(enter(op, op.getBody()));
    findWritten(before, emitter.state, age, slots);
    for (Slot *slot : slots) {
      nexts.push_back(emitter.read(slot, loop.loc));
      if (starts.size() < nexts.size())
        starts.push_back(emitter.read(before, slot, loop.loc));
    }
    types.resize(starts.size());

    bool isStable = true;
    for (auto [start, next, type] : llvm::zip(starts, nexts, types)) {
      if (!type && start.isSameAs(next))
        continue;
      Item both = emitter.unify(start, next, loop.loc);
      if (type && both.value && both.value.getType() != type)
        both = emitter.complain(loop.loc, "the tensors in a list change shape");
      if (both.problem) {
        isStable &= start.problem != nullptr;
        start = both;
        type = nullptr;
      } else if (!type && both.value) {
        isStable = false;
        type = both.value.getType();
      }
    }
    if (isStable)
      b.create<ReturnOp>(getCarried(nexts));
    return isStable;
  }

  Emitter &emitter;
  HloBuilder b;
  const Loop &loop;
  State before;
  size_t age, count;
  SetVector<Slot *> slots;
  /// The loop's own items, then those of the slots.
  Items starts;
  /// Null for an item that is not carried.
  SmallVector<Type> types;
};
} // namespace

/// Gives whether that was the whole loop.
static bool writeOutTrips(Emitter &emitter, const Loop &loop, Items &values) {
  constexpr int64_t kMaxTrips = 1024, kMaxNodes = 200'000;
  for (int64_t trip = 0; trip <= kMaxTrips && emitter.numImported < kMaxNodes;
       ++trip) {
    State before = emitter.state;
    Item condition = loop.test(values);
    emitter.state = std::move(before);
    std::optional<Shape> known =
        emitter.findIntegers(getTruth(emitter, condition, loop.loc));
    if (!known || !known->front())
      return known.has_value();
    values = loop.step(values);
  }
  return false;
}

Items emitLoop(Emitter &emitter, const Loop &loop, Items values) {
  emitter.loops.push_back(loop.name);
  emitter.loopNames[loop.loc] = loop.name;
  if (!emitter.shared.unrolled.contains(loop.name) ||
      !writeOutTrips(emitter, loop, values))
    values = LoopEmitter(emitter, loop, values).run();
  emitter.loops.pop_back();
  return values;
}

Items emitBranches(Emitter &emitter, Location loc, Value index, size_t count,
                   function_ref<Items(size_t)> emitBranch) {
  if (std::optional<Shape> known = emitter.findIntegers(index))
    return emitBranch(std::min<uint64_t>(known->front(), count - 1));
  if (count == 1)
    return emitBranch(0);

  // Holds the branches until their results are known.
  HloBuilder b(emitter.builder, loc);
  auto draft = b.create<CaseOp>(TypeRange(), index, count);
  State before = emitter.state;
  size_t age = emitter.shared.slots.size();
  SetVector<Slot *> slots;
  std::vector<Items> results;
  std::vector<State> states;
  for (Region &region : draft.getBranches()) {
    OpBuilder::InsertionGuard restore(b.builder);
    b.builder.createBlock(&region);
    results.push_back(emitBranch(region.getRegionNumber()));
    states.push_back(std::exchange(emitter.state, before));
    findWritten(before, states.back(), age, slots);
  }
  size_t numResults = results[0].size();
  for (auto [items, state] : llvm::zip(results, states)) {
    if (items.size() != numResults)
      items.assign(numResults,
                   emitter.complain(
                       loc, "the branches differ in their number of results"));
    for (Slot *slot : slots)
      items.push_back(emitter.read(state, slot, loc));
  }

  Items merged = results[0];
  SmallVector<size_t> positions;
  SmallVector<Type> types;
  for (auto [i, item] : llvm::enumerate(merged)) {
    bool varies = false;
    for (const Items &other : llvm::drop_begin(results)) {
      varies |= !other[i].isSameAs(results[0][i]);
      item = emitter.unify(item, other[i], loc);
    }
    item.value = stripCopies(item.value);
    if (varies && item.value) {
      positions.push_back(i);
      types.push_back(item.value.getType());
    }
  }
  auto op = b.create<CaseOp>(types, index, count);
  for (auto [region, drafted, items] :
       llvm::zip(op.getBranches(), draft.getBranches(), results)) {
    region.takeBody(drafted);
    OpBuilder::InsertionGuard restore(b.builder);
    b.builder.setInsertionPointToEnd(&region.front());
    SmallVector<Value> values;
    for (auto [i, type] : llvm::zip(positions, types))
      values.push_back(emitter.materialize(items[i], type, loc));
    b.create<ReturnOp>(values);
  }
  draft.erase();
  for (auto [i, result] : llvm::zip(positions, op.getResults()))
    merged[i].value = result;
  for (auto [slot, item] :
       llvm::zip(slots, llvm::drop_begin(merged, numResults)))
    emitter.state[slot] = item;
  merged.truncate(numResults);
  return merged;
}

} // namespace hloc::tf
