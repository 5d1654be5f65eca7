#include "compiler/Source.h"
#include "compiler/import/extents/VaryingProbes.h"
#include "compiler/import/frontend/Entries.h"
#include "compiler/import/frontend/Signature.h"
#include "compiler/import/handlers/Checkify.h"
#include "compiler/import/handlers/HandlerSite.h"
#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/sharding/Sharding.h"
#include "ir/hloc/ShardingOps.h"
#include "passes/common/Passes.h"
#include "passes/probes/GraphTensors.h"
#include "passes/probes/OpenSizes.h"

#include "mlir/IR/Verifier.h"

namespace hloc {

CompileOptions withoutProbes(CompileOptions options) {
  options.probes.clear();
  return options;
}

LogicalResult dropWarning(Diagnostic &diagnostic) {
  return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
}

LogicalResult Source::prepare(const CompileOptions &options) {
  module = frontend->import(withoutProbes(options));
  if (!module || options.probes.empty())
    return success(bool(module));
  ScopedDiagnosticHandler quiet(context, dropWarning);
  labelled = frontend->import(options);
  return success(bool(labelled));
}

LogicalResult runPasses(PassManager &passes, Operation *op) {
  passes.enableVerifier(false);
  return success(succeeded(passes.run(op)) && succeeded(verify(op)));
}

/// Its inputs are bound.
static LogicalResult keepOrDropSharding(func::FuncOp entry,
                                        const CompileOptions &options) {
  if (options.ignoresSharding)
    return dropSharding(entry, "--ignore-sharding asks for one");
  if (countDevices(entry) == 1 || !hasOpenSizes(entry->getParentOp()))
    return success();
  emitWarning(entry.getLoc())
      << "the model's sizes vary, so it is compiled for one device and not for "
      << countDevices(entry) << "; fix them to keep its sharding";
  return dropSharding(entry,
                      "the model's sizes vary; fix them with --input-shape");
}

OwningOpRef<ModuleOp> Source::importPlatform(const CompileOptions &options,
                                             size_t entry, int64_t platform) {
  bool hasProbes = !options.probes.empty();
  OwningOpRef<ModuleOp> bound = (hasProbes ? labelled : module).clone();
  selectEntry(*bound, getEntries(*bound)[entry]);
  frontend->selectPlatform(getEntry(*bound), platform);
  std::unique_ptr<Pass> probing;
  if (hasProbes) {
    labelArguments(getEntry(*bound));
    probing = createInsertProbesPass(
        {.globs = {options.probes.begin(), options.probes.end()},
         .withOperands = (options.debugOps & HLOC_DEBUG_FIND_NAN) != 0});
  }
  CompileOptions sizes = entry == 0 ? options : CompileOptions();
  if (frontend->bindsSizes())
    sizes = {.frozenInputs = options.frozenInputs};
  if (failed(bindInputs(getEntry(*bound), sizes)))
    return nullptr;
  if (failed(keepOrDropSharding(getEntry(*bound), options)))
    return nullptr;
  PassManager passes(context);
  // Masks and gathers would hide which values are the graph's own.
  if (probing && (hasOpenSizes(*bound) || isAdopted(getEntry(*bound)))) {
    passes.addPass(createRaiseCompositesPass());
    passes.addPass(createInlinePass());
    passes.addNestedPass<func::FuncOp>(std::exchange(probing, nullptr));
  }
  addImportPasses(passes, std::move(probing));
  if (failed(runPasses(passes, *bound)))
    return nullptr;
  nameHandlerSymbols(*bound, options.handlers);
  if (!options.returnsCheckErrors)
    failOnCheckErrors(getEntry(*bound), options.checkMessages);
  return bound;
}

/// Of a multi-platform export, the target's own code if hloc supports all of
/// it, and otherwise the first platform's of which it does. Code that needs a
/// handler which the user has not named comes last.
OwningOpRef<ModuleOp> Source::import(const CompileOptions &options,
                                     const Target &target, size_t entry) {
  Shape platforms = frontend->listPlatforms(getEntries(module)[entry],
                                            target.isCuda() ? "cuda" : "cpu");
  if (platforms.size() > 1) {
    ScopedDiagnosticHandler quiet(context, [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() == DiagnosticSeverity::Error);
    });
    auto isServed = [&](HandlerCallOp call) {
      return call.getSink() || options.handlers.contains("*") ||
             options.handlers.contains(call.getTarget().str());
    };
    OwningOpRef<ModuleOp> first;
    for (int64_t platform : platforms) {
      OwningOpRef<ModuleOp> imported = importPlatform(options, entry, platform);
      if (imported && llvm::all_of(listHandlerCalls(*imported), isServed))
        return imported;
      if (!first)
        first = std::move(imported);
    }
    if (first)
      return first;
  }
  return importPlatform(options, entry, platforms[0]);
}

} // namespace hloc
