#include "compiler/Compiler.h"
#include "compiler/Pipeline.h"
#include "compiler/Placement.h"
#include "compiler/Sources.h"
#include "compiler/artifact/Artifact.h"
#include "compiler/artifact/EntrySizes.h"
#include "compiler/artifact/Info.h"
#include "compiler/artifact/Probing.h"
#include "compiler/artifact/Variables.h"
#include "compiler/cache/ArtifactCache.h"
#include "compiler/cache/CacheKey.h"
#include "compiler/codegen/Backend.h"
#include "compiler/codegen/cpu/WordProducts.h"
#include "compiler/explain/Page.h"
#include "compiler/import/Import.h"
#include "compiler/import/frontend/Signature.h"
#include "compiler/io/Diagnostics.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/HandlerOps.h"
#include "passes/common/Passes.h"
#include "passes/layouts/Weights.h"
#include "passes/narrowing/WeightNarrower.h"
#include "passes/partition/Signatures.h"
#include "passes/probes/GraphTensors.h"
#include "support/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace hloc {

struct Graph::State {
  State() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  FailureOr<std::vector<Target>> getTargets(const CompileOptions &options);
  /// Gives the targets.
  FailureOr<std::vector<Target>> prepare(const CompileOptions &options);
  LogicalResult partition(ArrayRef<Operation *> entries);
  /// Each of these appends to `programs`, whose last are of the same target.
  LogicalResult
  addPrograms(MutableArrayRef<OwningOpRef<func::FuncOp>> functions,
              const CompileOptions &options, const Target &target,
              std::vector<Program> &programs);
  LogicalResult addEntries(const CompileOptions &options, const Target &target,
                           std::vector<Program> &programs);
  LogicalResult addProbed(const CompileOptions &options, const Target &target,
                          std::vector<Program> &programs);
  /// Optimizes for each target in turn.
  FailureOr<std::vector<Program>> schedule(const CompileOptions &options);
  LogicalResult compile(const CompileOptions &options,
                        const ArtifactFiles &files);
  LogicalResult compileOrReuse(const CompileOptions &options,
                               const ArtifactFiles &files,
                               const ArtifactCache &cache);
  FailureOr<std::string> emit(const CompileOptions &options, Stage stage);
  FailureOr<std::string> explain(CompileOptions options,
                                 const Observations &observations);

  std::string path;
  ReadOptions reading;
  Transcript messages;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Sources sources;
  /// Shared by all programs of one compilation.
  WeightNarrower narrower;
  ShardedSignatures shardings;
  std::function<void(std::string)> beginStage = [](const std::string &) {};
};

FailureOr<std::vector<Target>>
Graph::State::getTargets(const CompileOptions &options) {
  std::vector<Target> targets;
  for (const std::string &spelling : options.targets.empty()
                                         ? std::vector<std::string>{"cpu"}
                                         : options.targets) {
    absl::StatusOr<Target> target = parseTarget(spelling, options.gpusAtHand);
    if (!target.ok())
      return emitError(UnknownLoc::get(&context))
             << std::string(target.status().message());
    if (llvm::none_of(targets, [&](const Target &other) {
          return other.name == target->name;
        }))
      targets.push_back(*target);
  }
  return targets;
}

FailureOr<std::vector<Target>>
Graph::State::prepare(const CompileOptions &options) {
  narrower = WeightNarrower();
  shardings = {};
  FailureOr<std::vector<Target>> targets = getTargets(options);
  if (failed(targets) || failed(sources.prepare(options)))
    return failure();
  return targets;
}

LogicalResult Graph::State::partition(ArrayRef<Operation *> entries) {
  if (failed(shardings.unify(entries)))
    return failure();
  for (Operation *entry : entries) {
    if (countDevices(entry) == 1)
      continue;
    auto passes = PassManager::on<func::FuncOp>(&context);
    addPartitioningPasses(passes);
    shardings.pin(cast<func::FuncOp>(entry));
    if (failed(runPasses(passes, entry)))
      return failure();
    shardings.remember(cast<func::FuncOp>(entry));
  }
  return success();
}

/// Optimizes `functions`. Kernels are numbered through all of a target.
LogicalResult
Graph::State::addPrograms(MutableArrayRef<OwningOpRef<func::FuncOp>> functions,
                          const CompileOptions &options, const Target &target,
                          std::vector<Program> &programs) {
  SmallVector<Operation *> entries;
  for (OwningOpRef<func::FuncOp> &function : functions) {
    entries.push_back(*function);
    if (options.deterministic)
      function.get()->setAttr(kDeterministicAttr, UnitAttr::get(&context));
  }
  auto runOnEach = [&](auto addPasses) {
    auto passes = PassManager::on<func::FuncOp>(&context);
    addPasses(passes, target, options);
    passes.enableVerifier(false);
    return success(llvm::all_of(entries, [&](Operation *entry) {
      return succeeded(passes.run(entry));
    }));
  };
  // One entry point may look up a weight that another multiplies, so what is
  // done to weights takes them all.
  if (failed(runOnEach(addPlacingPasses)))
    return failure();
  narrower.narrow(entries, options.weights);
  if (failed(partition(entries)) || failed(runOnEach(addLoweringPasses)))
    return failure();
  readWeightsFromPanels(entries);
  for (OwningOpRef<func::FuncOp> &function : functions) {
    auto passes = PassManager::on<func::FuncOp>(&context);
    addSchedulingPasses(passes);
    if (failed(runPasses(passes, *function)))
      return failure();
    size_t numKernels = 0;
    for (const Program &program : programs)
      if (program.target.name == target.name)
        numKernels += program.kernels.getKernels().size();
    programs.emplace_back(target, std::move(function), numKernels);
  }
  return success();
}

LogicalResult Graph::State::addEntries(const CompileOptions &options,
                                       const Target &target,
                                       std::vector<Program> &programs) {
  FailureOr<Functions> functions = sources.import(options, target);
  if (failed(functions))
    return failure();
  for (OwningOpRef<func::FuncOp> &function : *functions)
    if (isProbed(*function))
      function.get()->setAttr(
          kDebugOpsAttr, Builder(&context).getI64IntegerAttr(options.debugOps));
  return addPrograms(*functions, options, target, programs);
}

LogicalResult Graph::State::addProbed(const CompileOptions &options,
                                      const Target &target,
                                      std::vector<Program> &programs) {
  ScopedDiagnosticHandler quiet(&context, dropWarning);
  size_t first = programs.size();
  if (failed(addEntries(options, target, programs)))
    return failure();
  auto listAllTensors = [&] {
    CompileOptions all = options;
    all.probes = {"*"};
    std::vector<ProbedTensor> tensors;
    if (auto functions = sources.import(all, target); succeeded(functions))
      for (OwningOpRef<func::FuncOp> &function : *functions)
        llvm::append_range(tensors, listProbes(*function));
    return tensors;
  };
  ArrayRef<Program> probed = ArrayRef(programs).drop_front(first);
  if (failed(checkProbesMatch(probed, options.probes, listAllTensors)))
    return failure();
  for (Attribute key : listStatistics(probed))
    if (OwningOpRef<func::FuncOp> function = buildStatistics(key);
        failed(addPrograms(function, {}, target, programs)))
      return failure();
  return success();
}

/// So that an artifact demands no instruction which it does not hold.
static void keepUsedExtensions(MutableArrayRef<Program> programs) {
  Target target = programs[0].target;
  if (target.isCuda())
    return;
  llvm::StringSet<> used;
  for (Program &program : programs)
    program.function->walk([&](PackedMatmulOp op) {
      if (op.getPerWord() > 1)
        used.insert(
            WordProduct::find(target.cpu, elementOf(op.getLhs())).extension);
    });
  CpuTarget &cpu = target.cpu;
  std::erase_if(cpu.extensions,
                [&](const std::string &name) { return !used.contains(name); });
  llvm::append_range(cpu.features, cpu.extensions);
  target.name = "cpu:" + cpu.level + spellExtensions(cpu);
  for (Program &program : programs)
    program.target = target;
}

FailureOr<std::vector<Program>>
Graph::State::schedule(const CompileOptions &options) {
  beginStage("importing");
  FailureOr<std::vector<Target>> targets = prepare(options);
  if (failed(targets))
    return failure();
  std::vector<Program> programs;
  for (const Target &target : *targets) {
    beginStage("optimizing for " + target.name);
    size_t first = programs.size();
    auto getGroup = [&] { return MutableArrayRef(programs).drop_front(first); };
    if (failed(addEntries(withoutProbes(options), target, programs)) ||
        failed(reviewPlacement(getGroup(), options, messages)) ||
        (!options.probes.empty() &&
         failed(addProbed(options, target, programs))) ||
        failed(checkVariables(getGroup())))
      return failure();
    keepUsedExtensions(getGroup());
    if (llvm::any_of(ArrayRef(programs).take_front(first), [&](auto &earlier) {
          return earlier.target.name == programs.back().target.name;
        }))
      programs.erase(programs.begin() + ptrdiff_t(first), programs.end());
  }
  beginStage("generating code");
  return programs;
}

LogicalResult Graph::State::compile(const CompileOptions &options,
                                    const ArtifactFiles &files) {
  FailureOr<std::vector<Program>> programs = schedule(options);
  if (failed(programs) ||
      failed(writeArtifact(*programs, files, options.trees)))
    return failure();
  SmallVector<StringRef> libraries = listLibraries(*programs);
  if (!libraries.empty() && !files.header.empty())
    messages << "note: " << files.artifact << " will load "
             << llvm::join(libraries, ", ") << "\n";
  return success();
}

LogicalResult Graph::State::compileOrReuse(const CompileOptions &options,
                                           const ArtifactFiles &files,
                                           const ArtifactCache &cache) {
  FailureOr<std::vector<Target>> targets = getTargets(options);
  if (failed(targets))
    return failure();
  const Source &first = sources.files[0];
  std::string entryNames;
  for (const Source &source : sources.files)
    entryNames += source.name + "=";
  Ingredients ingredients = {*first.file,
                             entryNames,
                             sources.listOtherFiles(),
                             reading,
                             first.frontend->getInputs(),
                             options,
                             *targets};
  llvm::append_range(ingredients.inputs, sources.getLaterInputs());
  if (ingredients.getSize() > cache.getCapacity())
    return compile(options, files);

  std::string key = ingredients.computeKey();
  std::optional<ArtifactCache::Entry> found = cache.find(key);
  if (!found)
    found = cache.find(ingredients.addSampleValues(key));
  if (found) {
    messages << found->messages;
    OutputFile artifact(files.artifact);
    artifact.write(found->artifact);
    if (artifact.commit())
      return success();
    const char *cause = std::strerror(errno);
    return emitError(UnknownLoc::get(&context))
           << "cannot write '" << files.artifact << "': " << cause;
  }

  messages.text.clear();
  if (failed(compile(options, files)))
    return failure();
  auto written = llvm::MemoryBuffer::getFile(files.artifact, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  // A file may have been rewritten meanwhile, as a checkpoint is in training.
  if (written && ingredients.computeKey() == key)
    cache.store(sources.tookSampleValues() ? ingredients.addSampleValues(key)
                                           : key,
                {(*written)->getBuffer(), messages.text});
  return success();
}

FailureOr<std::string> Graph::State::explain(CompileOptions options,
                                             const Observations &observations) {
  // Probes tell which values are the tensors of the saved graph.
  options.probes = {"*"};
  options.debugOps = HLOC_DEBUG_FIND_NAN;
  FailureOr<std::vector<Target>> targets = prepare(options);
  if (failed(targets))
    return failure();
  FailureOr<Functions> functions = sources.import(options, targets->front());
  if (failed(functions))
    return failure();
  OwningOpRef<func::FuncOp> &function = functions->front();
  std::vector<GraphNode> nodes = replaceProbesWithTags(*function);
  auto remarks = collectRemarks(context);
  std::vector<Program> programs;
  if (failed(addPrograms(function, options, targets->front(), programs)) ||
      failed(reviewPlacement(programs, options, messages)))
    return failure();
  return writePage(path, nodes, programs[0], *remarks, observations);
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
    FailureOr<std::vector<Target>> targets = prepare(options);
    if (failed(targets))
      return failure();
    OwningOpRef<ModuleOp> imported =
        sources.importFirst(options, targets->front());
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

absl::StatusOr<Graph> Graph::read(std::span<const ModelFile> files,
                                  const ReadOptions &options) {
  auto state = std::make_unique<State>();
  state->reading = {options.flags, options.loadsVariables};
  for (const auto &[entry, path] : files) {
    llvm::Expected<std::string> found = findModelFile(path);
    if (!found)
      return absl::NotFoundError(
          path + ": error: " + llvm::toString(found.takeError()));
    auto file = llvm::MemoryBuffer::getFileOrSTDIN(*found);
    if (!file)
      return absl::NotFoundError(path + ": error: cannot read the model: " +
                                 file.getError().message());
    Source &source = state->sources.files.emplace_back();
    source.context = &state->context;
    source.name = entry;
    source.file = std::move(*file);
    auto name =
        StringAttr::get(&state->context, source.file->getBufferIdentifier());
    if (state->path.empty())
      state->path = name.str();
    DiagnosticCollector diagnostics(state->context, name.str());
    source.frontend = readModel(source.file->getBuffer(), name, options);
    if (!source.frontend)
      return diagnostics.toStatus();
  }
  return Graph(std::move(state));
}

std::vector<GraphTensor> Graph::getInputs() const {
  return state->sources.files[0].frontend->getInputs();
}

std::vector<GraphTensor> Graph::getLaterInputs() const {
  return state->sources.getLaterInputs();
}

std::vector<std::string> Graph::listFiles() const {
  std::vector<std::string> files = state->sources.listOtherFiles();
  files.push_back(state->path);
  return files;
}

void Graph::onStage(std::function<void(std::string)> listener) {
  state->beginStage = std::move(listener);
}

/// Whether what is written to `files` can be read back as the whole artifact.
static bool isScratch(const ArtifactFiles &files) {
  llvm::sys::fs::file_status status;
  return files.header.empty() &&
         !llvm::sys::fs::status(files.artifact, status) &&
         llvm::sys::fs::is_regular_file(status) && status.getSize() == 0;
}

absl::Status Graph::compile(const CompileOptions &options,
                            const ArtifactFiles &files) {
  absl::StatusOr<std::optional<ArtifactCache>> cache = std::nullopt;
  if (isScratch(files))
    cache = ArtifactCache::open();
  if (!cache.ok())
    return cache.status();
  DiagnosticCollector diagnostics(state->context, state->path, state->messages);
  if (failed(*cache ? state->compileOrReuse(options, files, **cache)
                    : state->compile(options, files)))
    return diagnostics.toStatus();
  return absl::OkStatus();
}

static void describeTensors(ArrayRef<GraphTensor> tensors, ArrayAttr attrs,
                            decltype(Findings::inputs) &described) {
  for (auto [i, tensor] : llvm::enumerate(tensors)) {
    VaryingAxes axes(cast<DictionaryAttr>(attrs[i]));
    std::string type = getSpelling(tensor.elementType).str() + "[";
    for (auto [axis, size] : llvm::enumerate(tensor.shape))
      type += (axis ? "," : "") + (axes.texts.empty() ? std::to_string(size)
                                                      : axes.texts[axis].str());
    described.emplace_back(tensor.name, type + "]");
  }
}

Findings Graph::check(const CompileOptions &options) {
  DiagnosticCollector diagnostics(state->context, state->path);
  Findings found;
  FailureOr<std::vector<Target>> targets = state->prepare(options);
  FailureOr<Functions> functions = failure();
  if (succeeded(targets))
    functions = state->sources.import(options, targets->front());
  if (failed(functions)) {
    for (const std::string &name :
         state->sources.files[0].frontend->listOutputNames())
      found.outputs.emplace_back(name, "");
    found.problems = diagnostics.toStatus();
    return found;
  }
  for (OwningOpRef<func::FuncOp> &function : *functions)
    for (HandlerCallOp call : listHandlerCalls(*function))
      if (StringRef name = call.getAlias().value_or(call.getTarget());
          !call.getSink() && !llvm::is_contained(found.handlers, name))
        found.handlers.push_back(name.str());
  func::FuncOp entry = *functions->front();
  describeTensors(hloc::getInputs(entry), entry.getArgAttrsAttr(),
                  found.inputs);
  describeTensors(getOutputs(entry), entry.getResAttrsAttr(), found.outputs);
  return found;
}

absl::StatusOr<std::string> Graph::emit(const CompileOptions &options,
                                        Stage stage) {
  DiagnosticCollector diagnostics(state->context, state->path);
  FailureOr<std::string> text = state->emit(options, stage);
  if (failed(text))
    return diagnostics.toStatus();
  return *text;
}

absl::StatusOr<std::string> Graph::explain(const CompileOptions &options,
                                           const Observations &observations) {
  DiagnosticCollector diagnostics(state->context, state->path);
  FailureOr<std::string> page = state->explain(options, observations);
  if (failed(page))
    return diagnostics.toStatus();
  return *page;
}

} // namespace hloc
