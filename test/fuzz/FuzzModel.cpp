// A model of any format, from its bytes to the end of import.

#include "compiler/import/Import.h"
#include "compiler/import/Signature.h"
#include "compiler/import/jax/Platforms.h"
#include "compiler/import/tensorflow/Importer.h"
#include "test/fuzz/Fuzzer.h"

#include "mlir/IR/Verifier.h"

namespace hloc {

/// A context is slow to make, but never forgets a type or an attribute.
static MLIRContext &getContext() {
  constexpr int kUses = 500;
  static std::unique_ptr<MLIRContext> context;
  static int uses = 0;
  if (uses++ % kUses == 0) {
    DialectRegistry registry;
    registerDialects(registry);
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    loadDialects(*context);
  }
  return *context;
}

static CompileOptions fixShapes(ArrayRef<GraphTensor> inputs) {
  CompileOptions options;
  for (auto [position, input] : llvm::enumerate(inputs))
    llvm::replace(options.inputShapes[position] = input.shape,
                  GraphTensor::kUnknownSize, int64_t{3});
  return options;
}

static void import(ModuleOp module, const CompileOptions &options) {
  selectEntry(module, getEntry(module));
  selectPlatform(getEntry(module), listPlatforms(getEntry(module), "cpu")[0]);
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  addImportPasses(passes);
  if (succeeded(bindInputs(getEntry(module), options)) &&
      succeeded(passes.run(module)))
    (void)verify(module);
}

/// Fetches every node that no other reads.
static void importTensorFlow(StringRef bytes, StringAttr path) {
  FailureOr<tf::Model> model = tf::parseModel(bytes, path);
  if (failed(model))
    return;
  DenseSet<int> read;
  for (const tf::Node &node : model->graph.nodes)
    for (const tf::Edge &edge : node.inputs)
      read.insert(edge.node);
  ReadOptions wanted;
  for (auto [number, node] : llvm::enumerate(model->graph.nodes))
    if (!model->isSavedModel && node.op != "NoOp" && !read.contains(number))
      wanted.fetches.push_back(node.name);
  if (auto importer = tf::Importer::read(bytes, path, wanted)) {
    CompileOptions options = fixShapes(importer->getInputs());
    if (OwningOpRef<ModuleOp> module = importer->import(options))
      import(*module, options);
  }
}

void fuzz(std::string_view bytes) {
  MLIRContext &context = getContext();
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &diagnostic) {
    return success(!diagnostic.str().empty());
  });
  if (tf::isModel(bytes))
    return importTensorFlow(bytes, StringAttr::get(&context, "model"));
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(bytes, "model"), llvm::SMLoc());
  if (OwningOpRef<ModuleOp> module = readModule(source, context))
    import(*module, fixShapes(getInputs(getEntry(*module))));
}

} // namespace hloc
