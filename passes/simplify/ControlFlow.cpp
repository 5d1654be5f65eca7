// Removes what loops carry needlessly, counts their trips, and resolves
// branches that are known.

#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Rewriting.h"
#include "passes/simplify/Patterns.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace hloc {

static Operation *getReturn(Region &region) {
  return region.front().getTerminator();
}

static void replaceWithRegion(PatternRewriter &rewriter, Operation *op,
                              Region &region, ValueRange arguments) {
  Operation *terminator = getReturn(region);
  rewriter.inlineBlockBefore(&region.front(), op, arguments);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

/// The carried values that the condition or a used result depends on.
static BitVector findLiveSlots(WhileOp loop) {
  BitVector live(loop.getNumResults());
  Block &body = loop.getBody().front();
  SmallVector<Value> pending;
  auto markLive = [&](unsigned slot) {
    if (!live[slot])
      pending.push_back(body.back().getOperand(slot));
    live.set(slot);
  };
  for (OpResult result : loop.getResults()) {
    unsigned slot = result.getResultNumber();
    if (!result.use_empty() || !loop.getCond().getArgument(slot).use_empty())
      markLive(slot);
  }

  for (Operation &op : body.without_terminator())
    if (!isMemoryEffectFree(&op))
      op.walk([&](Operation *inner) {
        llvm::append_range(pending, inner->getOperands());
      });

  DenseSet<Operation *> seen;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() != &body)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value))
      markLive(argument.getArgNumber());
    else if (seen.insert(value.getDefiningOp()).second)
      value.getDefiningOp()->walk([&](Operation *op) {
        llvm::append_range(pending, op->getOperands());
      });
  }
  return live;
}

/// Replaces `op` with one that lacks the unused results `dropped`.
static void dropResults(PatternRewriter &rewriter, Operation *op,
                        const BitVector &dropped, ValueRange operands) {
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(operands);
  state.addAttributes(op->getAttrs());
  for (OpResult result : op->getResults())
    if (!dropped[result.getResultNumber()])
      state.addTypes(result.getType());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *narrower = rewriter.create(state);

  SmallVector<Value> replacements(op->getNumResults());
  auto next = narrower->result_begin();
  for (auto [slot, replacement] : llvm::enumerate(replacements))
    if (!dropped[slot])
      replacement = *next++;
  for (auto [result, replacement] : llvm::zip(op->getResults(), replacements))
    if (replacement)
      rewriter.replaceAllUsesWith(result, replacement);
  rewriter.eraseOp(op);
}

static LogicalResult pruneCarriedValues(WhileOp loop,
                                        PatternRewriter &rewriter) {
  Operation *yield = getReturn(loop.getBody());
  auto replaceSlot = [&](unsigned slot) {
    for (Value value : std::initializer_list<Value>{
             loop.getCond().getArgument(slot), loop.getBody().getArgument(slot),
             loop.getResult(slot)})
      rewriter.replaceAllUsesWith(value, loop.getOperand(slot));
  };
  // An invariant value is replaced everywhere, which makes its slot dead.
  for (auto [slot, next] : llvm::enumerate(yield->getOperands()))
    if (next == loop.getBody().getArgument(slot) ||
        next == loop.getOperand(slot))
      replaceSlot(slot);

  BitVector dead = findLiveSlots(loop).flip();
  if (dead.none())
    return rewriter.notifyMatchFailure(loop, "every carried value is needed");
  SmallVector<Value> inits;
  for (auto [slot, init] : llvm::enumerate(loop.getInits())) {
    if (dead[slot])
      replaceSlot(slot);
    else
      inits.push_back(init);
  }
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dead); });
  for (Region *region : loop.getRegions())
    region->front().eraseArguments(dead);
  dropResults(rewriter, loop, dead, inits);
  return success();
}

/// Recognises `for (i = first; i < limit; i += step)` where i cannot wrap.
static std::optional<int64_t> findTripCount(WhileOp loop) {
  auto test =
      getReturn(loop.getCond())->getOperand(0).getDefiningOp<CompareOp>();
  if (!test || test.getComparisonDirection() != ComparisonDirection::LT)
    return std::nullopt;
  auto counter = dyn_cast<BlockArgument>(test.getLhs());
  if (!counter || counter.getParentRegion() != &loop.getCond())
    return std::nullopt;
  unsigned slot = counter.getArgNumber();
  auto add = getReturn(loop.getBody())->getOperand(slot).getDefiningOp<AddOp>();
  if (!add || add.getLhs() != loop.getBody().getArgument(slot))
    return std::nullopt;

  std::optional<int64_t> first = getSplatInteger(loop.getOperand(slot));
  std::optional<int64_t> limit = getSplatInteger(test.getRhs());
  std::optional<int64_t> step = getSplatInteger(add.getRhs());
  int64_t span = 0;
  if (!first || !limit || !step || *step <= 0 ||
      *limit > llvm::maxIntN(getBitWidth(elementOf(counter))) - *step + 1 ||
      llvm::SubOverflow(*limit, *first, span))
    return std::nullopt;
  return llvm::divideCeilSigned(std::max<int64_t>(span, 0), *step);
}

/// A few trips of elementwise work, such as a cipher's rounds, fuse into one
/// kernel once they are written out.
static bool shouldWriteOut(WhileOp loop, int64_t trips) {
  auto ops = loop.getBody().front().without_terminator();
  return trips <= kMaxUnrolled &&
         trips * int64_t(llvm::range_size(ops)) <= kMaxUnrolledOps &&
         llvm::all_of(ops, [](Operation &op) {
           return op.hasTrait<Pointwise>() || op.hasTrait<View>();
         });
}

static LogicalResult countTrips(WhileOp loop, PatternRewriter &rewriter) {
  // A counted loop does not run its condition.
  if (!llvm::all_of(llvm::make_pointer_range(loop.getCond().front()),
                    [](Operation *op) { return isMemoryEffectFree(op); }))
    return rewriter.notifyMatchFailure(loop, "the condition has a check");
  bool neverRuns =
      getSplatInteger(getReturn(loop.getCond())->getOperand(0)) == 0;
  std::optional<int64_t> trips = neverRuns ? 0 : findTripCount(loop);
  bool writesOut = trips && (*trips <= 1 || shouldWriteOut(loop, *trips));
  if (!trips || (loop.getTripCount() && !writesOut))
    return rewriter.notifyMatchFailure(loop, "nothing new is known");
  if (writesOut)
    rewriter.replaceOp(loop, writeOutTrips(rewriter, loop.getBody().front(),
                                           loop.getInits(), *trips));
  else
    rewriter.modifyOpInPlace(loop, [&] { loop.setTripCount(*trips); });
  return success();
}

/// The least and the greatest value of a counter in a counted loop's body.
static std::optional<std::pair<int64_t, int64_t>>
findCounterRange(Value value) {
  auto counter = dyn_cast<BlockArgument>(value);
  auto loop =
      counter ? dyn_cast<WhileOp>(counter.getOwner()->getParentOp()) : nullptr;
  IntegerAttr trips = loop ? loop.getTripCountAttr() : nullptr;
  if (!trips || counter.getParentRegion() != &loop.getBody())
    return std::nullopt;
  unsigned slot = counter.getArgNumber();
  auto add = getReturn(loop.getBody())->getOperand(slot).getDefiningOp<AddOp>();
  if (!add || add.getLhs() != counter)
    return std::nullopt;
  std::optional<int64_t> first = getSplatInteger(loop.getOperand(slot));
  std::optional<int64_t> step = getSplatInteger(add.getRhs());
  std::optional<int64_t> last =
      first && step ? llvm::checkedMulAdd(trips.getInt() - 1, *step, *first)
                    : std::nullopt;
  if (!last || *last < 0 || !llvm::isIntN(getBitWidth(elementOf(value)), *last))
    return std::nullopt;
  return std::pair(std::min(*first, *last), std::max(*first, *last));
}

/// Takes the range check off an index that counts a loop's trips.
static LogicalResult compareCounter(CompareOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> bound = getSplatInteger(op.getRhs());
  auto range = bound ? findCounterRange(op.getLhs()) : std::nullopt;
  bool isLess = op.getComparisonDirection() == ComparisonDirection::LT;
  if (!range ||
      !(isLess || op.getComparisonDirection() == ComparisonDirection::GE) ||
      (range->first < *bound && *bound <= range->second))
    return rewriter.notifyMatchFailure(op, "the answer may vary");
  rewriter.replaceOpWithNewOp<ConstantOp>(
      op,
      DenseElementsAttr::get(op.getType(), isLess == (range->second < *bound)));
  return success();
}

static LogicalResult takeKnownBranch(CaseOp op, PatternRewriter &rewriter) {
  uint64_t last = op.getNumRegions() - 1;
  std::optional<int64_t> index = last == 0 ? 0 : getSplatInteger(op.getIndex());
  if (!index)
    return rewriter.notifyMatchFailure(op, "the index is not constant");
  // Any index out of range, a negative one too, takes the last branch.
  replaceWithRegion(rewriter, op,
                    op->getRegion(std::min<uint64_t>(*index, last)), {});
  return success();
}

static LogicalResult pruneResults(CaseOp op, PatternRewriter &rewriter) {
  BitVector unused(op.getNumResults());
  for (OpResult result : op.getResults())
    unused[result.getResultNumber()] = result.use_empty();
  if (unused.none())
    return rewriter.notifyMatchFailure(op, "every result is used");
  for (Region &branch : op.getBranches()) {
    Operation *yield = getReturn(branch);
    rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(unused); });
  }
  dropResults(rewriter, op, unused, op->getOperands());
  return success();
}

static LogicalResult dropSureCheck(CheckOp op, PatternRewriter &rewriter) {
  if (getSplatInteger(op.getCondition()) != 1)
    return rewriter.notifyMatchFailure(op, "it may fail");
  rewriter.eraseOp(op);
  return success();
}

void populateControlFlowPatterns(RewritePatternSet &patterns) {
  patterns.add(pruneCarriedValues)
      .add(countTrips)
      .add(compareCounter)
      .add(takeKnownBranch)
      .add(pruneResults)
      .add(dropSureCheck);
}

} // namespace hloc
