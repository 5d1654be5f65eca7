// Writes out a counted loop on a GPU that only does elementwise work and looks
// things up in tables, as a binary search does. All its trips then fuse into
// one kernel, in which a thread keeps its bounds in registers. Runs on a
// simplified function, which has trip counts.

#include "ir/target/DeviceModel.h"
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"
#include "passes/common/Passes.h"
#include "passes/common/Rewriting.h"

namespace hloc {
#define GEN_PASS_DEF_WRITEOUTSEARCHESPASS
#include "passes/Passes.h.inc"

static bool isSearch(WhileOp loop) {
  Region &body = loop.getBody();
  return !body.getOps<GatherOp>().empty() &&
         llvm::all_of(body.front().without_terminator(), [&](Operation &op) {
           if (auto gather = dyn_cast<GatherOp>(op))
             return gather.getOperand().getParentRegion() != &body;
           return op.hasTrait<Pointwise>() ||
                  isa<ReshapeOp, BroadcastInDimOp>(op);
         });
}

static bool shouldWriteOut(WhileOp loop) {
  if (!getDeviceModel(loop).hasBlocks || !isSearch(loop))
    return false;
  std::optional<int64_t> trips = loop.getTripCount();
  int64_t ops = loop.getBody().front().getOperations().size();
  return (trips && *trips <= kMaxSearchTrips &&
          *trips * ops <= 2 * kMaxUnrolledOps) ||
         decline(loop, "one kernel for all trips",
                 "they are too many, or their number is not known");
}

namespace {
struct WriteOutSearches : impl::WriteOutSearchesPassBase<WriteOutSearches> {
  void runOnOperation() override {
    getOperation().walk([](WhileOp loop) {
      if (!shouldWriteOut(loop))
        return;
      OpBuilder builder(loop);
      loop.replaceAllUsesWith(writeOutTrips(builder, loop.getBody().front(),
                                            loop.getInits(),
                                            *loop.getTripCount()));
      loop.erase();
    });
  }
};
} // namespace
} // namespace hloc
