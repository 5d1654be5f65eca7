// Turns each collective into a call of the runtime. On a GPU a second call
// waits for it, and the scheduler puts independent kernels between the two:
//
//   %0 = hloc.library_call collective(%x)
//   %y = hloc.library_call collective_wait(%0, %x) {overwrites = 0}
//
// The wait keeps the operand's buffer from being reused meanwhile. Runs after
// the last simplification, which could part them.

#include "ir/hloc/ShardingOps.h"
#include "passes/common/Passes.h"
#include "passes/common/Rewriting.h"

namespace hloc {
#define GEN_PASS_DEF_CALLCOLLECTIVESPASS
#include "passes/Passes.h.inc"

namespace {
struct CallCollectives : impl::CallCollectivesPassBase<CallCollectives> {
  void runOnOperation() override {
    replaceEach<CollectiveOp>(
        getOperation(), [](HloBuilder &b, CollectiveOp op) {
          IntegerAttr first = b.builder.getI64IntegerAttr(0);
          bool isInPlace = op.getKind() == CollectiveKind::AllSum ||
                           op.getKind() == CollectiveKind::AllMax;
          Replacement values =
              b.create<LibraryCallOp>(op.getType(), op.getOperand(),
                                      Routine::Collective, getParameters(op),
                                      isInPlace ? first : nullptr)
                  .getResults();
          if (!isOnGpu(op))
            return values;
          if (!isInPlace)
            values.push_back(op.getOperand());
          return Replacement(b.create<LibraryCallOp>(op.getType(), values,
                                                     Routine::CollectiveWait,
                                                     Shape(), first)
                                 .getResults());
        });
  }
};
} // namespace
} // namespace hloc
