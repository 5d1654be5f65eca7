#include "compiler/Pipeline.h"
#include "passes/Passes.h"

namespace hloc {

void addOptimizationPasses(OpPassManager &passes, const Target &target,
                           const CompileOptions &options) {
  passes.addPass(createAssignDevicesPass({.device = target.getDevice()}));
  passes.addPass(createSimplifyPass());

  passes.addPass(createExpandWindowsPass());
  passes.addPass(createExpandSortPass());
  passes.addPass(createSimplifyPass());
  if (options.libraries != LibraryUse::Never)
    passes.addPass(createRewriteLibrariesPass(
        {.always = options.libraries == LibraryUse::Always,
         .allowTf32 = options.matmulPrecision == MatmulPrecision::Tf32}));
  passes.addPass(createBlockSolversPass());
  passes.addPass(
      createAssignLayoutsPass({.vectorBytes = target.cpu.vectorBytes}));
  passes.addPass(createSplitReductionsPass());
  passes.addPass(createSimplifyPass());

  passes.addPass(createMergeReductionsPass());
  passes.addPass(createFusePass());
  passes.addPass(createDoubleLoopsPass());
  passes.addPass(createSchedulePass());
  passes.addPass(createInsertCopiesPass());
  passes.addPass(createAssignBuffersPass());
}

} // namespace hloc
