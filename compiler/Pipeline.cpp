#include "compiler/Pipeline.h"
#include "compiler/import/passes/ImportPasses.h"
#include "passes/common/Passes.h"

namespace hloc {

static void simplify(OpPassManager &passes) {
  passes.addPass(createSimplifyPass());
  passes.addPass(createInsertTransfersPass());
}

static void verify(OpPassManager &passes, Phase phase) {
  passes.addPass(createVerifyPhasePass({phase}));
}

void addPlacingPasses(OpPassManager &passes, const Target &target,
                      const CompileOptions &options) {
  passes.addPass(createAssignDevicesPass(
      {.device = target.getDevice(),
       .rules = {options.placeRules.begin(), options.placeRules.end()},
       .strict = options.strictPlacement}));
  passes.addPass(createInsertTransfersPass());
  simplify(passes);
  passes.addPass(createRecordStatusPass());
  passes.addPass(createInsertTransfersPass());
  verify(passes, Phase::Placed);
  passes.addPass(createFoldCodesPass());
  passes.addPass(createFoldScalesPass());
}

void addPartitioningPasses(OpPassManager &passes) {
  passes.addPass(createPartitionPass());
  simplify(passes);
  verify(passes, Phase::Placed);
}

void addLoweringPasses(OpPassManager &passes, const Target &target,
                       const CompileOptions &options) {
  bool usesLibraries = options.libraries != LibraryUse::Never;
  bool always = options.libraries == LibraryUse::Always;
  bool allowTf32 = options.matmulPrecision == MatmulPrecision::Tf32;
  passes.addPass(
      createCallSolversPass({.always = always, .never = !usesLibraries}));
  if (usesLibraries)
    passes.addPass(createCallFftPass({.always = always}));
  passes.addPass(createExpandFftPass({.kernels = true}));
  passes.addPass(createPropagateLayoutsPass());
  if (usesLibraries)
    passes.addPass(
        createCallConvolutionsPass({.always = always, .allowTf32 = allowTf32}));
  passes.addPass(createExpandWindowsPass());
  passes.addPass(createGroupScattersPass());
  passes.addPass(createExpandSortPass());
  passes.addPass(createWriteOutSearchesPass());
  simplify(passes);

  passes.addPass(
      createMultiplyIntegersPass({.unsignedLeft = !target.cpu.isArm()}));
  passes.addPass(createRaiseAttentionPass({.always = always}));
  if (usesLibraries) {
    passes.addPass(createCallAttentionPass({.always = always}));
    passes.addPass(
        createRewriteLibrariesPass({.always = always, .allowTf32 = allowTf32}));
  }
  passes.addPass(createBlockSolversPass());
  passes.addPass(createTileAttentionPass({.allowTf32 = allowTf32}));
  passes.addPass(createTileProductsPass({.allowTf32 = allowTf32}));
  passes.addPass(createAssignLayoutsPass(
      {.vectorBytes = target.cpu.vectorBytes,
       .registers = target.cpu.vectorRegisters,
       .sumsBytes = target.cpu.sumsBytes(),
       .sumsBf16 = allowTf32 && target.cpu.has("avx512bf16")}));
}

void addSchedulingPasses(OpPassManager &passes) {
  passes.addPass(createSplitReductionsPass());
  simplify(passes);
  passes.addPass(createCallCollectivesPass());
  verify(passes, Phase::Lowered);

  passes.addPass(createKeepContractionsPass());
  passes.addPass(createDropResultsPass());
  passes.addPass(createMergeReductionsPass());
  passes.addPass(createLimitWorkPass());
  passes.addPass(createFusePass());
  passes.addPass(createChainRowsPass());
  passes.addPass(createTileStencilsPass());
  verify(passes, Phase::Fused);

  passes.addPass(createDoubleLoopsPass());
  passes.addPass(createSchedulePass());
  passes.addPass(createInsertCopiesPass());
  passes.addPass(createAssignBuffersPass());
  passes.addPass(createGroupKernelsPass());
  passes.addPass(createPackBuffersPass());
  verify(passes, Phase::Scheduled);
}

} // namespace hloc
