// Turns the composites that stand for CHLO ops back into those ops.
//
//   stablehlo.composite "chlo.erf" %x {decomposition = @chlo.erf.impl}
// becomes
//   chlo.erf %x
//
// An op then has the same error bound however it was saved. Any other composite
// means its decomposition. Runs before inlining.

#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/raise/CustomCalls.h"
#include "ir/chlo/Chlo.h"

namespace hloc {
#define GEN_PASS_DEF_RAISECOMPOSITESPASS
#include "compiler/ImportPasses.h.inc"

namespace {
struct RaiseComposites : impl::RaiseCompositesPassBase<RaiseComposites> {
  void runOnOperation() override {
    replaceEach<CompositeOp>(getOperation(), [](HloBuilder &b, CompositeOp op) {
      return raiseNamedOp(b, op, op.getName(), op.getCompositeAttributesAttr());
    });
  }
};
} // namespace
} // namespace hloc
