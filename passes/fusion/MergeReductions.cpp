// Makes one reduction of several that go over the same large tensor in the same
// way, such as a sum and a sum of squares, so that it is read once.
//
//   %s = reduce(%x)  %q = reduce(%x * %x)  ->  %s, %q = reduce(%x, %x * %x)
//
// Runs after reductions are split.

#include "ir/analysis/Indexing.h"
#include "ir/analysis/Reductions.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"

namespace hloc {
#define GEN_PASS_DEF_MERGEREDUCTIONSPASS
#include "passes/Passes.h.inc"

namespace {
/// The elementwise ops that lead to a reduction, and what they start from.
struct Prologue {
  explicit Prologue(ReduceOp reduce) {
    SetVector<Value> pending(reduce->operand_begin(), reduce->operand_end());
    for (size_t i = 0; i < pending.size(); ++i) {
      Operation *op = pending[i].getDefiningOp();
      values.push_back(pending[i]);
      if (op && op->getBlock() == reduce->getBlock() && isElemental(op) &&
          !isa<ReduceOp>(op) && ops.size() < kMaxPrologueOps) {
        ops.push_back(op);
        pending.insert_range(op->getOperands());
      } else {
        sources.push_back(pending[i]);
      }
    }
  }

  SmallVector<Operation *> ops;
  SmallVector<Value> values, sources;
};
} // namespace

static bool canMerge(ReduceOp first, ReduceOp second,
                     const Prologue &prologue) {
  return first->getBlock() == second->getBlock() &&
         first.getDimensions() == second.getDimensions() &&
         shapeOf(first.getInputs()[0]) == shapeOf(second.getInputs()[0]) &&
         first.getNumResults() + second.getNumResults() <= kMaxMergedInputs &&
         llvm::all_of(prologue.sources, [&](Value source) {
           Operation *op = source.getDefiningOp();
           return !op || op->getBlock() != first->getBlock() ||
                  op->isBeforeInBlock(first);
         });
}

/// Leaves the two with no users.
static ReduceOp merge(ReduceOp first, ReduceOp second, Prologue &prologue) {
  llvm::erase_if(prologue.ops,
                 [&](Operation *op) { return op->isBeforeInBlock(first); });
  llvm::sort(prologue.ops, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *op : prologue.ops)
    op->moveBefore(first);

  OpBuilder builder(first);
  HloBuilder b(builder, first.getLoc());
  Replacement inputs(first.getInputs()), inits(first.getInitValues());
  llvm::append_range(inputs, second.getInputs());
  llvm::append_range(inits, second.getInitValues());
  Operation *previous = first->getPrevNode();
  size_t split = first.getNumResults();
  Replacement results =
      reduceWith(b, inputs, inits, first.getDimensions(), [&](ValueRange x) {
        Replacement combined;
        for (ReduceOp part : {first, second}) {
          size_t begin = combined.size(), count = part.getNumResults();
          Replacement arguments(x.slice(begin, count));
          llvm::append_range(arguments, x.slice(inputs.size() + begin, count));
          combined.append(applyRegion(b, part.getBody(), arguments));
        }
        return combined;
      });
  shareDevice(first, previous);
  first->replaceAllUsesWith(ArrayRef(results).take_front(split));
  second->replaceAllUsesWith(ArrayRef(results).drop_front(split));
  return results[0].getDefiningOp<ReduceOp>();
}

namespace {
struct MergeReductions : impl::MergeReductionsPassBase<MergeReductions> {
  void runOnOperation() override {
    SmallVector<ReduceOp> reductions, replaced;
    getOperation().walk([&](ReduceOp op) {
      if (isReorderable(op) && getCaptures(op).empty() &&
          product(getReducedShape(op)) > kMaxInlineReduction)
        reductions.push_back(op);
    });
    DenseMap<Value, ReduceOp> lastReaders;
    for (ReduceOp op : reductions) {
      Prologue prologue(op);
      int64_t size = std::max(sizeOf(op.getInputs()[0]), kMinMergedElements);
      llvm::erase_if(prologue.values,
                     [&](Value value) { return sizeOf(value) < size; });
      for (Value value : prologue.values) {
        ReduceOp other = lastReaders.lookup(value);
        if (!other || other->use_empty() || !canMerge(other, op, prologue))
          continue;
        replaced.append({other, op});
        op = merge(other, op, prologue);
        break;
      }
      for (Value value : prologue.values)
        lastReaders[value] = op;
    }
    for (ReduceOp op : replaced)
      op.erase();
  }
};
} // namespace
} // namespace hloc
