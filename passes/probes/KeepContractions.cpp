// A product and the sum that alone uses it become an FMA, which rounds once. A
// probe would be a second user, and change the sum's bits. So it gets a product
// of its own:
//
//   %p = multiply %a, %b     %q = multiply %a, %b
//   hloc.probe 0 %p      ->  hloc.probe 0 %q
//   %s = add %p, %c          %p = multiply %a, %b
//                            %s = add %p, %c
//
// Runs after the last simplification, which would merge the two again.

#include "ir/base/ElementTypes.h"
#include "ir/hloc/ProbeOps.h"
#include "passes/common/Passes.h"

namespace hloc {
#define GEN_PASS_DEF_KEEPCONTRACTIONSPASS
#include "passes/Passes.h.inc"

/// The probes, and the ops that nothing but probes needs.
static void findProbeWork(Block &block, DenseSet<Operation *> &work) {
  for (Operation &op : llvm::reverse(block)) {
    if (isa<WhileOp, CaseOp>(op))
      for (Region &region : op.getRegions())
        findProbeWork(region.front(), work);
    else if (isa<ProbeOp>(op) ||
             (!op.use_empty() &&
              llvm::all_of(op.getUsers(), [&](Operation *user) {
                return work.contains(user);
              })))
      work.insert(&op);
  }
}

static void splitProduct(MulOp product, const DenseSet<Operation *> &work) {
  auto isForProbe = [&](OpOperand &use) {
    return work.contains(use.getOwner());
  };
  auto others =
      llvm::filter_to_vector<1>(product->getUsers(), [&](Operation *user) {
        return !work.contains(user);
      });
  if (!isFloat(elementOf(product)) ||
      llvm::none_of(product->getUses(), isForProbe) || others.size() != 1 ||
      !isa<AddOp, SubOp, ReduceOp>(others[0]))
    return;
  product.getResult().replaceUsesWithIf(
      OpBuilder(product).clone(*product)->getResult(0), isForProbe);
}

namespace {
struct KeepContractions : impl::KeepContractionsPassBase<KeepContractions> {
  void runOnOperation() override {
    DenseSet<Operation *> work;
    findProbeWork(getOperation().front(), work);
    if (!work.empty())
      getOperation().walk([&](MulOp product) { splitProduct(product, work); });
  }
};
} // namespace
} // namespace hloc
