// Puts neighbouring steps on one GPU into one launch, in whichever of three
// ways takes the most:
//
//   parallel   independent kernels, such as an optimizer's updates
//   sequence   small kernels, copies, and whole loops and branches of them
//   batch      small solvers and what surrounds them, matrix by matrix
//
//   %y = hloc.group sequence (%x) {on_chip = array<i64: 2>} {
//     stablehlo.while ... hloc.fusion loop ...
//
// No value changes. Runs after buffers are assigned, so that every hazard
// between steps can be seen, and before they are packed.

#include "ir/analysis/Indexing.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/BlockOps.h"
#include "ir/target/Costs.h"
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"
#include "passes/buffers/Aliasing.h"
#include "passes/common/Passes.h"
#include "passes/fusion/Groups.h"

#include "mlir/Transforms/RegionUtils.h"

namespace hloc {
#define GEN_PASS_DEF_GROUPKERNELSPASS
#include "passes/Passes.h.inc"

constexpr StringLiteral kSharedLaunch = "shared launch";

/// Not if it needs most of a block's shared memory, or other blocks.
static bool canShareBlock(FusionOp fusion) {
  if (auto scan = dyn_cast_if_present<ScanOp>(getRootOp(fusion)))
    return !scan.getState();
  return isSolver(fusion) || isInPlace(fusion.getKind()) ||
         fusion.getKind() == KernelKind::Loop ||
         fusion.getKind() == KernelKind::Row;
}

static bool isSmall(FusionOp fusion) {
  ArrayRef<int64_t> shape = shapeOf(fusion.getResult(0));
  return canShareBlock(fusion) &&
         (isInPlace(fusion.getKind()) || product(shape) <= kLaunchWork) &&
         product(shape.take_front(fusion.getRowRank().value_or(0))) <=
             kMaxSmallRows &&
         llvm::all_of(fusion.getBody().front(), [](Operation &op) {
           return countElements(&op) <= kLaunchWork;
         });
}

/// The steps that one block would do for `step`, or none if it cannot.
static std::optional<int64_t> countSmallSteps(Operation *step,
                                              StringRef device) {
  int64_t count = 0;
  WalkResult walked = step->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto fusion = dyn_cast<FusionOp>(op);
    bool isUseless = isa<WhileOp, CaseOp>(op) && op->getNumResults() == 0;
    bool fits = fusion            ? isSmall(fusion)
                : isa<CopyOp>(op) ? sizeOf(op->getResult(0)) <= kLaunchWork
                                  : isa<WhileOp, CaseOp>(op) || needsNoCode(op);
    if (!fits || isUseless ||
        llvm::any_of(getOperandsAndResults(op),
                     [&](Value value) { return getDevice(value) != device; }))
      return WalkResult::interrupt();
    count += !needsNoCode(op);
    return fusion ? WalkResult::skip() : WalkResult::advance();
  });
  return walked.wasInterrupted() ? std::nullopt : std::optional(count);
}

/// The number of matrices of the first solver among these steps; else 0.
static int64_t findBatchSize(ArrayRef<Operation *> steps) {
  for (Operation *step : steps)
    if (auto fusion = dyn_cast<FusionOp>(step); fusion && isSolver(fusion))
      return product(shapeOf(fusion.getResult(0)).drop_back(2));
  return 0;
}

static bool splitsIntoMembers(FusionOp fusion, int64_t count) {
  if (isSolver(fusion) ? findBatchSize({fusion}) != count
                       : fusion.getKind() != KernelKind::Loop)
    return false;
  int64_t work = 0;
  for (Operation &op : fusion.getBody().front())
    work += countElements(&op);
  if (isSolver(fusion) &&
      getTensorBytes(fusion.getBody().front().back().getPrevNode()->getOperand(
          0)) > count * kMaxMemberBytes)
    return false;
  return work <= count * kMaxMemberWork &&
         llvm::all_of(fusion.getResults(), [&](Value result) {
           return sizeOf(result) % count == 0 &&
                  getTensorBytes(result) <= count * kMaxMemberBytes;
         });
}

namespace {
/// A run of steps that grows for as long as they can share a launch.
class Run {
public:
  Run(GroupKind kind, StringRef device, int64_t members = 0)
      : kind(kind), device(device), members(members) {}

  bool tryAdd(Operation *step) {
    std::optional<int64_t> count = 1;
    if (kind == GroupKind::Sequence)
      count = countSmallSteps(step, device);
    else if (!canJoin(dyn_cast<FusionOp>(step)))
      return false;
    if (!count)
      return false;
    if (numSteps + *count > kMaxGroupSteps)
      return stopAtLimit();
    buffers.insert_range(listBuffers(step).keys());
    if (buffers.size() > kMaxGroupBuffers)
      return stopAtLimit();
    numSteps += *count;
    steps.push_back(step);
    return true;
  }

  /// 0 if there is nothing to gain.
  size_t getLength() const {
    bool pays = kind == GroupKind::Batch
                    ? steps.size() > 1 && findBatchSize(steps) != 0
                    : numSteps > 1;
    return pays ? steps.size() : 0;
  }

  GroupKind kind;
  StringRef device;
  int64_t members;
  SmallVector<Operation *> steps;
  bool isAtLimit = false;

private:
  bool stopAtLimit() {
    isAtLimit = true;
    return false;
  }

  /// Threads run freely, so none may touch what another writes.
  bool canJoin(FusionOp step) {
    bool isBatch = kind == GroupKind::Batch;
    if (!step || getDevice(step.getResult(0)) != device ||
        !(isBatch ? splitsIntoMembers(step, members)
                  : llvm::is_contained(
                        {KernelKind::Loop, KernelKind::Row, KernelKind::Update},
                        step.getKind())))
      return false;
    DenseSet<int64_t> shared;
    for (OpOperand &read : step->getOpOperands())
      if (!isBatch || !staysInMember(read, members))
        shared.insert(getBuffer(read.get()));
    auto results = llvm::map_to_vector(step.getResults(), getBuffer);
    if (!isBatch)
      shared.insert_range(results);
    if (llvm::any_of(shared, [&](int64_t b) { return written.contains(b); }) ||
        llvm::any_of(results, [&](int64_t b) { return everyones.contains(b); }))
      return false;
    everyones.insert_range(shared);
    written.insert_range(results);
    return true;
  }

  int64_t numSteps = 0;
  DenseSet<int64_t> buffers, written;
  /// The buffers of which any thread may touch any part.
  DenseSet<int64_t> everyones;
};
} // namespace

static Run findLongestRun(ArrayRef<Operation *> steps, StringRef device) {
  constexpr size_t kLookAhead = 4;
  SmallVector<Run, 3> runs = {{GroupKind::Parallel, device},
                              {GroupKind::Sequence, device}};
  if (int64_t members = findBatchSize(steps.take_front(kLookAhead));
      members > 1)
    runs.emplace_back(GroupKind::Batch, device, members);
  for (Run &run : runs)
    for (Operation *step : steps)
      if (!run.tryAdd(step))
        break;
  return *llvm::max_element(runs, [](const Run &a, const Run &b) {
    return a.getLength() < b.getLength();
  });
}

/// The buffers that nothing outside needs, as far as there is room for them.
static Shape chooseOnChip(GroupOp group) {
  DenseSet<int64_t> outside;
  for (Value value : getOperandsAndResults(group))
    outside.insert(getBuffer(value));
  Shape onChip;
  int64_t room = kMaxOnChipBytes;
  for (auto [buffer, value] : listBuffers(group)) {
    int64_t bytes = llvm::alignTo(getTensorBytes(value), 16);
    if (outside.contains(buffer) || group.getKind() == GroupKind::Parallel ||
        (group.getKind() == GroupKind::Sequence && bytes > room))
      continue;
    room -= bytes;
    onChip.push_back(buffer);
  }
  return onChip;
}

static void outline(const Run &run) {
  Operation *first = run.steps.front(), *last = run.steps.back();
  Block &block = *first->getBlock();
  SmallVector<Operation *> ops;
  for (Operation *op = first; op != last->getNextNode(); op = op->getNextNode())
    ops.push_back(op);

  // Constants are in memory, and a reshape only names it: those of values from
  // outside go first, whatever device they are on.
  auto body = std::make_unique<Block>();
  Operation *end = last->getNextNode();
  DenseSet<Operation *> moved;
  auto isInside = [&](Value value) {
    Operation *op = value.getDefiningOp();
    return op && moved.contains(op);
  };
  for (Operation *op : ops) {
    if (isa<ConstantOp>(op) ||
        (isa<ReshapeOp>(op) && !isInside(op->getOperand(0))))
      continue;
    moved.insert(op);
    op->moveBefore(body.get(), body->end());
    SmallVector<ConstantOp> constants;
    op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
      if (auto constant = dyn_cast<ConstantOp>(inner))
        constants.push_back(constant);
      return isa<FusionOp>(inner) ? WalkResult::skip() : WalkResult::advance();
    });
    for (ConstantOp constant : constants) {
      constant->setAttr(kDeviceAttr,
                        StringAttr::get(op->getContext(), run.device));
      constant->moveBefore(end);
    }
  }

  SmallVector<Value> results;
  auto isOutside = [&](OpOperand &use) {
    return !body->findAncestorOpInBlock(*use.getOwner());
  };
  for (Operation &op : *body)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  // A kernel has a result, even if nothing reads it.
  if (results.empty())
    results.push_back(last->getResult(0));

  OpBuilder builder(&block, end->getIterator());
  auto group = GroupOp::create(
      builder, last->getLoc(), ValueRange(results).getTypes(), ValueRange(),
      run.kind, ArrayRef<int64_t>(),
      run.members ? builder.getI64IntegerAttr(run.members) : nullptr);
  group->setAttr(kDeviceAttr, builder.getStringAttr(run.device));
  group->setAttr(kBuffersAttr, builder.getDenseI64ArrayAttr(
                                   llvm::map_to_vector(results, getBuffer)));
  for (auto [inner, outer] : llvm::zip(results, group.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  builder.setInsertionPointToEnd(body.get());
  ReturnOp::create(builder, last->getLoc(), results);
  group.getBody().push_back(body.release());

  SetVector<Value> inputs;
  getUsedValuesDefinedAbove(group.getBody(), group.getBody(), inputs);
  group->setOperands(inputs.getArrayRef());
  for (Value input : inputs)
    replaceAllUsesInRegionWith(
        input, group.getBody().addArgument(input.getType(), input.getLoc()),
        group.getBody());
  group.setOnChip(chooseOnChip(group));
}

/// Why the first of `steps` begins no group. A large kernel needs no excuse,
/// and nor does a last one.
static void explainOwnLaunch(ArrayRef<Operation *> steps, StringRef device) {
  Operation *step = steps[0];
  if (std::optional<int64_t> count = countSmallSteps(step, device)) {
    if (isa<WhileOp, CaseOp>(step) && *count > 1)
      decline(step, kSharedLaunch,
              "it has more steps or buffers than one kernel may");
    else if (steps.size() > 1 && !countSmallSteps(steps[1], device))
      decline(step, kSharedLaunch,
              "the next step is too large for one block, or is no kernel, and "
              "cannot run beside it");
    return;
  }
  if (!isa<WhileOp, CaseOp>(step))
    return;
  for (Region &region : step->getRegions())
    for (Operation &inner : region.front().without_terminator())
      if (!countSmallSteps(&inner, device)) {
        decline(step, kSharedLaunch,
                "one block cannot do its step " + describeOp(&inner));
        return;
      }
}

static void groupSteps(Block &block) {
  SmallVector<Operation *> steps;
  for (Operation &op : block.without_terminator())
    if (!needsNoCode(&op))
      steps.push_back(&op);
  for (ArrayRef<Operation *> rest = steps; !rest.empty();) {
    Operation *first = rest[0];
    StringRef device =
        isa<FusionOp, CopyOp, WhileOp, CaseOp>(first) && first->getNumResults()
            ? getDevice(first->getResult(0))
            : "";
    size_t length = 0;
    if (device.starts_with("gpu")) {
      Run run = findLongestRun(rest, device);
      length = run.getLength();
      if (length != 0 && run.isAtLimit)
        decline(
            rest[length], kSharedLaunch,
            "the kernel before it has all the steps or buffers that one may");
      if (length != 0)
        outline(run);
      else
        explainOwnLaunch(rest, device);
    }
    rest = rest.drop_front(std::max<size_t>(length, 1));
  }
}

namespace {
struct GroupKernels : impl::GroupKernelsPassBase<GroupKernels> {
  void runOnOperation() override {
    forEachHostBlock(getOperation().front(), groupSteps);
  }
};
} // namespace
} // namespace hloc
