#include "compiler/import/Import.h"
#include "compiler/import/ImportPasses.h"
#include "compiler/import/Signature.h"
#include "ir/Chlo.h"

#include "mlir/Parser/Parser.h"

namespace hloc {

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, StablehloDialect, chlo::ChloDialect,
                  HlocDialect>();
}

func::FuncOp getEntry(ModuleOp module) {
  if (auto main = module.lookupSymbol<func::FuncOp>("main"))
    return main;
  auto candidates = llvm::filter_to_vector<1>(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  return candidates.size() == 1 ? candidates[0] : func::FuncOp();
}

static OwningOpRef<ModuleOp> parseText(const llvm::MemoryBuffer &file,
                                       MLIRContext &context) {
  StringRef text = file.getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (text.contains('\0') || text.starts_with("ML\xEFR")) {
    emitError(FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0))
        << "this is not StableHLO text; in JAX, write "
           "jax.export.export(f)(*args).mlir_module() to a file";
    return nullptr;
  }
  return parseSourceString<ModuleOp>(text, ParserConfig(&context),
                                     file.getBufferIdentifier());
}

OwningOpRef<ModuleOp> readModule(llvm::SourceMgr &source,
                                 MLIRContext &context) {
  // Exports carry attributes of dialects that mean nothing on one device.
  context.allowUnregisteredDialects();
  context.loadAllAvailableDialects();
  OwningOpRef<ModuleOp> module =
      parseText(*source.getMemoryBuffer(source.getMainFileID()), context);
  if (!module)
    return nullptr;
  func::FuncOp entry = getEntry(*module);
  if (!entry || entry.isExternal()) {
    emitError(module->getLoc())
        << "there is nothing to compile: name the entry function @main";
    return nullptr;
  }
  if (failed(describeSignature(entry)))
    return nullptr;
  return module;
}

void addImportPasses(OpPassManager &passes) {
  passes.addPass(createRaiseCompositesPass());
  passes.addPass(createInlinePass());
  addRaisingPasses(passes.nest<func::FuncOp>());
}

} // namespace hloc
