#include "compiler/import/Import.h"
#include "compiler/import/BooleanHex.h"
#include "compiler/import/Formats.h"
#include "compiler/import/ImportPasses.h"
#include "compiler/import/Limits.h"
#include "compiler/import/Refusals.h"
#include "compiler/import/Signature.h"
#include "compiler/import/hlo/Reader.h"
#include "compiler/import/jax/Exported.h"
#include "compiler/import/jax/Platforms.h"
#include "compiler/import/jax/Sharding.h"
#include "compiler/import/shapes/ScalarOps.h"
#include "compiler/import/vhlo/Reader.h"
#include "ir/chlo/Chlo.h"
#include "ir/hloc/Annotations.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"

namespace hloc {

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, StablehloDialect, chlo::ChloDialect,
                  HlocDialect>();
  registerShardingDialect(registry);
  registerScalarDialects(registry);
}

SmallVector<func::FuncOp> getEntries(ModuleOp module) {
  SmallVector<Attribute> names;
  if (auto listed = module->getAttrOfType<ArrayAttr>(kEntriesAttr))
    llvm::append_range(names, listed);
  auto lookUp = [&](Attribute name) {
    auto symbol = dyn_cast<FlatSymbolRefAttr>(name);
    return symbol ? module.lookupSymbol<func::FuncOp>(symbol) : nullptr;
  };
  SmallVector<func::FuncOp> entries = llvm::map_to_vector(names, lookUp);
  if (entries.empty())
    entries.push_back(getEntry(module));
  if (Attribute initializer = module->getAttr(kInitializerAttr))
    entries.push_back(lookUp(initializer));
  return entries;
}

void selectEntry(ModuleOp module, func::FuncOp entry) {
  Builder builder(module);
  auto symbol = FlatSymbolRefAttr::get(entry.getSymNameAttr());
  if (module->removeAttr(kInitializerAttr) == symbol)
    entry->setAttr(kInitializerAttr, builder.getUnitAttr());
  else
    entry->removeAttr(kInitializerAttr);
  module->setAttr(kEntriesAttr, builder.getArrayAttr(symbol));
}

func::FuncOp getEntry(ModuleOp module) {
  if (auto listed = module->getAttrOfType<ArrayAttr>(kEntriesAttr);
      listed && !listed.empty())
    return getEntries(module)[0];
  if (auto main = module.lookupSymbol<func::FuncOp>("main"))
    return main;
  auto candidates = llvm::filter_to_vector<1>(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  return candidates.size() == 1 ? candidates[0] : func::FuncOp();
}

void loadDialects(MLIRContext &context) {
  // Exports carry attributes of dialects that mean nothing on one device.
  context.allowUnregisteredDialects();
  context.loadDialect<func::FuncDialect, StablehloDialect, chlo::ChloDialect,
                      HlocDialect>();
}

static OwningOpRef<ModuleOp> parseText(StringRef text, StringAttr path) {
  std::optional<std::string> packed = packBooleanHex(text);
  auto module = parseSourceString<ModuleOp>(
      packed ? StringRef(*packed) : text,
      ParserConfig(path.getContext(), /*verifyAfterParse=*/false),
      path.getValue());
  if (!module)
    return nullptr;
  castIndexOperands(*module);
  if (failed(refuseUnverifiable(*module)) || failed(verify(*module)) ||
      failed(removeSharding(*module)))
    return nullptr;
  return module;
}

static OwningOpRef<ModuleOp> parse(const llvm::MemoryBuffer &file,
                                   MLIRContext &context) {
  StringRef bytes = file.getBuffer();
  auto path = StringAttr::get(&context, file.getBufferIdentifier());
  Location loc = FileLineColLoc::get(path, 0, 0);
  if (bytes.empty()) {
    emitError(loc) << "there is nothing to compile: the file is empty";
    return nullptr;
  }
  if (isBytecode(bytes))
    return readPortableArtifact(bytes, loc);
  if (failed(refuseForeignFormat(bytes, loc)))
    return nullptr;
  if (isJaxExport(bytes))
    return readJaxExport(bytes, loc);
  if (bytes.contains('\0')) {
    InFlightDiagnostic error = emitError(loc);
    error << "this is not StableHLO text or bytecode, a jax.export file, "
             "HLO text or a TensorFlow graph";
    error.attachNote() << "in JAX, write "
                          "jax.export.export(f)(*args).serialize() to a file";
    return nullptr;
  }
  bytes = skipByteOrderMark(bytes);
  if (failed(checkTextLimits(
          bytes, path, isHloText(bytes) ? TextSyntax::Hlo : TextSyntax::Mlir)))
    return nullptr;
  if (isHloText(bytes))
    return readHloText(bytes, path);
  return parseText(bytes, path);
}

/// JAX's compute_on("device_host").
static void readHostRequests(ModuleOp module) {
  module.walk([](Operation *op) {
    auto annotations =
        op->getAttrOfType<DictionaryAttr>("mhlo.frontend_attributes");
    auto kind = annotations ? annotations.getAs<StringAttr>("_xla_compute_type")
                            : nullptr;
    if (kind && kind == "host")
      op->setLoc(DeviceRequest{.device = "cpu"}.attachTo(op->getLoc()));
  });
}

LogicalResult describeEntries(ModuleOp module) {
  for (func::FuncOp entry : getEntries(module)) {
    if (!entry || entry.isExternal())
      return emitError(module.getLoc())
             << "there is nothing to compile: name the entry function @main";
    if (failed(hidePlatformIndex(entry)) || failed(describeSignature(entry)))
      return failure();
  }
  return success();
}

OwningOpRef<ModuleOp> readModule(llvm::SourceMgr &source,
                                 MLIRContext &context) {
  loadDialects(context);
  OwningOpRef<ModuleOp> module =
      parse(*source.getMemoryBuffer(source.getMainFileID()), context);
  if (!module || failed(describeEntries(*module)))
    return nullptr;
  readHostRequests(*module);
  return module;
}

void addImportPasses(OpPassManager &passes, std::unique_ptr<Pass> probing) {
  passes.addPass(createRaiseCompositesPass());
  passes.addPass(createInlinePass());
  passes.addPass(createRefineShapesPass());
  if (probing) {
    passes.addNestedPass<func::FuncOp>(createFlattenTuplesPass());
    passes.addNestedPass<func::FuncOp>(std::move(probing));
  }
  addRaisingPasses(passes.nest<func::FuncOp>());
  passes.addPass(createSymbolDCEPass());
}

} // namespace hloc
