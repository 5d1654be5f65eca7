// A model of any format, from its bytes to the end of import.

#include "compiler/import/Import.h"
#include "compiler/import/Signature.h"
#include "compiler/import/jax/Platforms.h"
#include "compiler/import/tensorflow/Importer.h"
#include "test/fuzz/Fuzzer.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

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

/// Replaces a number with another, or a word with another from the same text.
static void changeToken(std::string &text, std::minstd_rand &random) {
  constexpr const char *kNumbers[] = {
      "0", "0", "1",  "1",  "2",          "3",           "4",
      "7", "9", "-1", "-2", "2147483648", "68719476736", "9223372036854775807"};
  bool isNumber = random() % 4 != 0;
  auto pick = [&] {
    auto belongs = isNumber ? llvm::isDigit : llvm::isAlnum;
    StringRef rest = StringRef(text).substr(random() % text.size());
    return rest.drop_while(belongs).drop_until(belongs).take_while(belongs);
  };
  StringRef token = pick();
  std::string other(isNumber ? kNumbers[random() % std::size(kNumbers)]
                             : pick());
  text.replace(token.data() - text.data(), token.size(), other);
}

/// In a binary file, small bytes are mostly sizes, axes, types and references.
static void changeSmallByte(std::string &bytes, std::minstd_rand &random) {
  auto small = std::find_if(bytes.begin() + random() % bytes.size(),
                            bytes.end(), [](uint8_t byte) { return byte < 8; });
  if (small != bytes.end())
    *small = char(random() % 4 != 0 ? random() % 8 : random() % 128);
}

} // namespace hloc

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Few of libFuzzer's own mutations leave a model that still parses.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string bytes(data, data + size);
  if (bytes.find_first_of("\1\2") == std::string::npos)
    hloc::changeToken(bytes, random);
  else
    hloc::changeSmallByte(bytes, random);
  return bytes.copy(reinterpret_cast<char *>(data), maxSize);
}
// NOLINTEND(readability-identifier-naming)
