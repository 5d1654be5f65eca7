#include "compiler/import/expand/Collectives.h"
#include "compiler/import/refusals/Refusals.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/ImportOps.h"
#include "passes/partition/Collectives.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

/// Alone, a participant gathers, reduces and sends only its own data.
static Replacement expandAlone(HloBuilder &b, Operation *op) {
  if (hasOtherParticipants(op))
    return {};
  auto permute = dyn_cast<CollectivePermuteOp>(op);
  if (isa<PartitionIdOp, ReplicaIdOp>(op) ||
      (permute && permute.getSourceTargetPairs().empty()))
    return {b.splatLike(op->getResult(0), 0)};
  Replacement values;
  for (auto [input, result] : llvm::zip(op->getOperands(), op->getResults())) {
    if (shapeOf(input) != shapeOf(result))
      return {};
    values.push_back(b.convert(input, elementOf(result)));
  }
  return values;
}

/// Where groups differ in size, each device picks its own from the values of
/// all.
static Value reduceUneven(HloBuilder &b, Value value, GroupsAttr groups,
                          Operation *monoid) {
  ArrayRef<int64_t> table = groups.getTable();
  Shape numbers(*llvm::max_element(table) + 1);
  for (auto [place, device] : llvm::enumerate(table))
    if (device >= 0)
      numbers[device] = int64_t(place) / groups.getSize();
  Axis all = {std::ssize(numbers), 1};
  Value each = b.constant(b.builder.getI64TensorAttr(numbers));
  Value own = b.broadcast(
      b.reshape(sliceAt(b, each, 0, getPlace(b, all), 1), {}), all.size, {});
  Value stack = stackAll(b, value, getGroups(value.getContext(), all));
  Value identity = b.constant(getIdentity(monoid));
  stack = b.select(b.broadcast(b.compare(ComparisonDirection::EQ, each, own),
                               shapeOf(stack), 0),
                   stack, b.broadcast(identity, shapeOf(stack), {}));
  return b.reduce(monoid->getName().getStringRef(), stack, identity, 0);
}

static FailureOr<Value> expandReduction(HloBuilder &b, Operation *op,
                                        Value value, GroupsAttr groups) {
  if (op->getNumRegions() == 0)
    return allReduce(b, value, groups, Reducer::sum(op->getContext()))[0];
  Region &body = op->getRegion(0);
  Type scalar = RankedTensorType::get({}, elementOf(value));
  if (failed(checkRegion(op, body, "computation", {scalar, scalar}, scalar)))
    return failure();
  if (!llvm::all_of(body.front().without_terminator(), [](Operation &inner) {
        return inner.hasTrait<Pointwise>() || inner.hasTrait<View>() ||
               isa<ConstantOp, BitcastConvertOp>(inner);
      }))
    return op->emitOpError("may combine values only by elementwise ops");
  if (auto scatter = dyn_cast<ReduceScatterOp>(op))
    return reduceScatter(b, value, groups,
                         int64_t(scatter.getScatterDimension()),
                         Reducer(body))[0];
  if (!llvm::is_contained(groups.getTable(), -1))
    return allReduce(b, value, groups, Reducer(body))[0];
  Operation *monoid = getMonoidOp(body);
  if (!monoid || !getIdentity(monoid))
    return op->emitOpError("needs groups of one size for this computation");
  return reduceUneven(b, value, groups, monoid);
}

static Value broadcastFromRoot(HloBuilder &b, Value value, Value roots,
                               int64_t number, GroupsAttr groups) {
  number = std::min(number, sizeOf(roots) - 1);
  Value root = b.slice(b.reshape(roots, sizeOf(roots)), 0, number, number + 1);
  return b.reshape(
      sliceAt(b, stackAll(b, value, groups), 0, b.reshape(root, {}), 1),
      shapeOf(value));
}

FailureOr<Replacement> expandCollective(HloBuilder &b, Operation *op) {
  auto groups = op->getAttrOfType<GroupsAttr>(kGroupsAttr);
  if (!groups)
    return expandAlone(b, op);
  Replacement values;
  for (auto [number, result] : llvm::enumerate(op->getResults())) {
    Value input = b.convert(op->getOperand(number), elementOf(result));
    FailureOr<Value> value =
        llvm::TypeSwitch<Operation *, FailureOr<Value>>(op)
            .Case([&](AllGatherOp gather) {
              return allGather(b, input, groups,
                               int64_t(gather.getAllGatherDim()));
            })
            .Case([&](AllToAllOp exchange) {
              return allToAll(b, input, groups,
                              int64_t(exchange.getSplitDimension()),
                              int64_t(exchange.getConcatDimension()));
            })
            .Case(
                [&](CollectivePermuteOp) { return permute(b, input, groups); })
            .Case([&](CollectiveBroadcastOp broadcast) -> FailureOr<Value> {
              Value roots = op->getOperands().back();
              if (!broadcast.getHasDynamicRoot())
                return permute(b, input, groups);
              if (sizeOf(roots) == 0 || !isTensorOf(roots.getType(), "su"))
                return op->emitOpError("needs an integer for its root");
              return broadcastFromRoot(b, input, roots, int64_t(number),
                                       groups);
            })
            .Default([&](Operation *) {
              return expandReduction(b, op, input, groups);
            });
    if (failed(value))
      return failure();
    values.push_back(*value);
  }
  return values;
}

} // namespace hloc
