// A model of any format, from its bytes to the end of import.

#include "compiler/import/Import.h"
#include "compiler/import/frontend/Entries.h"
#include "compiler/import/frontend/Signature.h"
#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/tensorflow/model/Model.h"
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
  }
  return *context;
}

static CompileOptions fixShapes(ArrayRef<GraphTensor> inputs) {
  CompileOptions options;
  for (auto [position, input] : llvm::enumerate(inputs))
    for (int64_t size : input.shape)
      options.inputShapes[position].emplace_back(
          size == GraphTensor::kUnknownSize ? 3 : size);
  return options;
}

static void import(Frontend &frontend) {
  CompileOptions options = fixShapes(frontend.getInputs());
  ModuleOp original = frontend.import(options);
  if (!original)
    return;
  OwningOpRef<ModuleOp> module = original.clone();
  func::FuncOp entry = getEntry(*module);
  selectEntry(*module, entry);
  frontend.selectPlatform(entry, frontend.listPlatforms(entry, "cpu")[0]);
  PassManager passes(module->getContext());
  passes.enableVerifier(false);
  addImportPasses(passes);
  if (succeeded(bindInputs(entry, options)) && succeeded(passes.run(*module)))
    (void)verify(*module);
}

/// Of a GraphDef: every node that no other reads.
static ReadOptions fetchAll(StringRef bytes, StringAttr path) {
  ReadOptions wanted;
  if (!tf::isModel(bytes))
    return wanted;
  FailureOr<tf::Model> model = tf::parseModel(bytes, path);
  if (failed(model) || model->isSavedModel)
    return wanted;
  DenseSet<int> read;
  for (const tf::Node &node : model->graph.nodes)
    for (const tf::Edge &edge : node.inputs)
      read.insert(edge.node);
  for (auto [number, node] : llvm::enumerate(model->graph.nodes))
    if (node.op != "NoOp" && !read.contains(number))
      wanted.flags["--fetch"].push_back(node.name);
  return wanted;
}

void fuzz(std::string_view bytes) {
  MLIRContext &context = getContext();
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &diagnostic) {
    return success(!diagnostic.str().empty());
  });
  // MLIR's parser reads the zero after the end.
  std::string file(bytes);
  auto path = StringAttr::get(&context, "model");
  if (auto frontend = readModel(file, path, fetchAll(file, path)))
    import(*frontend);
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
