#include "compiler/Compiler.h"
#include "compiler/Diagnostics.h"
#include "compiler/Pipeline.h"
#include "compiler/artifact/Artifact.h"
#include "compiler/codegen/Backend.h"
#include "compiler/import/Import.h"
#include "compiler/import/Signature.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/Path.h"

namespace hloc {

struct Graph::State {
  State() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  /// The module with its inputs bound, as the optimizer takes it.
  OwningOpRef<ModuleOp> import(const CompileOptions &options);
  /// Optimizes for each target in turn.
  FailureOr<std::vector<Program>> schedule(const CompileOptions &options);
  FailureOr<std::string> emit(const CompileOptions &options, Stage stage);

  std::string path;
  llvm::SourceMgr source;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::vector<GraphTensor> inputs;
};

/// Verifies once at the end, which catches as much as after every pass.
static LogicalResult runPasses(PassManager &passes, Operation *op) {
  passes.enableVerifier(false);
  return success(succeeded(passes.run(op)) && succeeded(verify(op)));
}

OwningOpRef<ModuleOp> Graph::State::import(const CompileOptions &options) {
  OwningOpRef<ModuleOp> bound = module->clone();
  PassManager passes(&context);
  addImportPasses(passes);
  if (failed(bindInputs(getEntry(*bound), options)) ||
      failed(runPasses(passes, *bound)))
    return nullptr;
  return bound;
}

FailureOr<std::vector<Program>>
Graph::State::schedule(const CompileOptions &options) {
  OwningOpRef<ModuleOp> imported = import(options);
  if (!imported)
    return failure();
  std::vector<Program> programs;
  for (const std::string &spelling : options.targets.empty()
                                         ? std::vector<std::string>{"cpu"}
                                         : options.targets) {
    absl::StatusOr<Target> target = parseTarget(spelling);
    if (!target.ok())
      return emitError(UnknownLoc::get(&context))
             << std::string(target.status().message());
    if (llvm::any_of(programs, [&](const Program &program) {
          return program.target.name == target->name;
        }))
      continue;
    OwningOpRef<func::FuncOp> function = getEntry(*imported).clone();
    auto passes = PassManager::on<func::FuncOp>(&context);
    addOptimizationPasses(passes, *target, options);
    if (failed(runPasses(passes, *function)))
      return failure();
    programs.emplace_back(*target, std::move(function));
  }
  return programs;
}

static std::string print(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().assumeVerified());
  return StringRef(text).rtrim().str() + "\n";
}

FailureOr<std::string> Graph::State::emit(const CompileOptions &options,
                                          Stage stage) {
  if (stage == Stage::Hlo) {
    OwningOpRef<ModuleOp> imported = import(options);
    if (!imported)
      return failure();
    return print(*imported);
  }
  CompileOptions adjusted = options;
  if (stage == Stage::Ptx && options.targets.empty())
    adjusted.targets = {"cuda"};
  FailureOr<std::vector<Program>> programs = schedule(adjusted);
  if (failed(programs))
    return failure();
  if (stage != Stage::Optimized)
    return emitText(*programs, stage);
  std::string text;
  for (Program &program : *programs)
    text += print(*program.function);
  return text;
}

absl::Status checkTarget(const std::string &target) {
  return parseTarget(target).status();
}

Graph::Graph(std::unique_ptr<State> state) : state(std::move(state)) {}
Graph::Graph(Graph &&) noexcept = default;
Graph &Graph::operator=(Graph &&) noexcept = default;
Graph::~Graph() = default;

absl::StatusOr<Graph> Graph::read(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return absl::NotFoundError(
        path + ": error: cannot read the model: " + file.getError().message());
  auto state = std::make_unique<State>();
  state->path = (*file)->getBufferIdentifier();
  state->source.AddNewSourceBuffer(std::move(*file), llvm::SMLoc());
  DiagnosticCollector diagnostics(state->context, state->path);
  state->module = readModule(state->source, state->context);
  if (!state->module)
    return diagnostics.toStatus();
  state->inputs = hloc::getInputs(getEntry(*state->module));
  return Graph(std::move(state));
}

const std::vector<GraphTensor> &Graph::getInputs() const {
  return state->inputs;
}

absl::Status Graph::compile(const CompileOptions &options,
                            const std::string &path) {
  DiagnosticCollector diagnostics(state->context, state->path);
  FailureOr<std::vector<Program>> programs = state->schedule(options);
  if (failed(programs) || failed(writeArtifact(*programs, path)))
    return diagnostics.toStatus();
  return absl::OkStatus();
}

absl::StatusOr<std::string> Graph::emit(const CompileOptions &options,
                                        Stage stage) {
  DiagnosticCollector diagnostics(state->context, state->path);
  FailureOr<std::string> text = state->emit(options, stage);
  if (failed(text))
    return diagnostics.toStatus();
  return *text;
}

} // namespace hloc
