#include "tools/cli/commands/Compilation.h"

#include "tools/cli/commands/Checkpoints.h"
#include "tools/cli/commands/Overwrites.h"

#include "absl/strings/strip.h"

#include <filesystem>
#include <set>

namespace hloc::cli {

/// As a signature has it, where a size that varies is open.
static Shape leaveOpen(const std::vector<SizeRange> &ranges) {
  Shape shape;
  for (SizeRange range : ranges)
    shape.push_back(range.isFixed() ? range.min : GraphTensor::kUnknownSize);
  return shape;
}

/// For the entry points after the first, where `name` may leave out the ENTRY:
/// of an input whose shape is open. Gives whether any input took the shape.
static bool applyLaterShape(Compilation &compilation, const std::string &name,
                            const std::vector<SizeRange> &shape) {
  bool isTaken = false;
  auto &shapes = compilation.options.laterInputShapes;
  for (const GraphTensor &tensor : compilation.graph.getLaterInputs()) {
    Input input = {tensor.name, 0, tensor.elementType, tensor.shape,
                   tensor.hasRank};
    if (!acceptsShape(input, leaveOpen(shape)) ||
        (input.name != name && !input.name.ends_with(":" + name)))
      continue;
    isTaken = true;
    if (input.name == name || !shapes.contains(input.name))
      shapes[input.name] = shape;
  }
  return isTaken;
}

static absl::Status applyInputShapes(Compilation &compilation,
                                     const Options &options) {
  for (const auto &[name, shape] : options.inputShapes) {
    std::string_view own = name;
    if (!options.models.empty() &&
        own.starts_with(options.models[0].first + ":"))
      own.remove_prefix(own.find(':') + 1);
    auto found = findInput(compilation.signature, std::string(own));
    if (applyLaterShape(compilation, name, shape) && !found.ok())
      continue;
    HLOC_RETURN_IF_ERROR(found);
    Input &input = compilation.signature[(*found)->position];
    if (!acceptsShape(input, leaveOpen(shape)))
      return fault("--input-shape makes '", name, "' ",
                   spellType(input.type, leaveOpen(shape)), ", but it is ",
                   spellType(input));
    input.shape = leaveOpen(shape);
    input.hasRank = true;
    compilation.options.inputShapes[input.position] = shape;
  }
  return absl::OkStatus();
}

void takeUnknownSizes(Compilation &compilation,
                      const ArraysByPosition &arrays) {
  for (const auto &[position, array] : arrays)
    compilation.options.inputShapes.try_emplace(position, array.shape.begin(),
                                                array.shape.end());
}

/// Several files share their inputs by name.
static absl::Status freeze(Compilation &compilation, const Options &options,
                           std::ostream &notes) {
  Signature all = compilation.signature;
  bool isShared = options.models.size() > 1;
  std::set<std::string> names;
  for (const Input &input : all)
    names.insert(input.name);
  for (const GraphTensor &tensor : compilation.graph.getLaterInputs())
    if (std::string name = tensor.name.substr(tensor.name.find(':') + 1);
        isShared && names.insert(name).second)
      all.push_back(
          {name, all.size(), tensor.elementType, tensor.shape, tensor.hasRank});
  auto frozen = readFrozen(all, options, notes);
  HLOC_RETURN_IF_ERROR(frozen);
  compilation.frozen = std::move(*frozen);
  if (!isShared)
    takeUnknownSizes(compilation, compilation.frozen);
  for (const auto &[position, array] : compilation.frozen) {
    auto bytes = std::as_bytes(std::span(array.bytes.view));
    if (isShared)
      compilation.options.frozenByName.push_back(
          {{all[position].name, hloc_element_type(all[position].type),
            array.shape},
           bytes});
    else
      compilation.options.frozenInputs[position] = bytes;
  }
  return absl::OkStatus();
}

/// A file that cannot be read, or read twice, is left for later.
static bool isGiven(const Options &options, const std::string &name) {
  for (const std::string &path : options.inputs) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored))
      continue;
    absl::StatusOr<std::vector<Array>> arrays = readArrays(path);
    if (arrays.ok() && std::ranges::count(*arrays, name, &Array::name))
      return true;
  }
  return isFrozen(options, name) ||
         std::ranges::any_of(options.inputShapes, [&](const auto &given) {
           return given.first == name;
         });
}

hloc_element_type getWeightType(const std::string &name) {
  const std::map<std::string, hloc_element_type> narrow = {{"bf16", HLOC_BF16},
                                                           {"f16", HLOC_F16},
                                                           {"int8", HLOC_I8},
                                                           {"int4", HLOC_I4}};
  return narrow.contains(name) ? narrow.at(name) : HLOC_F32;
}

absl::StatusOr<Compilation> prepare(const Options &options, std::ostream &notes,
                                    bool guessesOutputs) {
  for (const std::string &target : options.targets)
    if (absl::Status status = checkTarget(target); !status.ok())
      return misuse(absl::StripPrefix(status.message(), "error: "));
  for (const std::string &rule : options.place)
    if (absl::Status status = checkPlaceRule(rule); !status.ok())
      return misuse(status.message());
  auto progress = std::make_unique<Progress>("reading the model");
  std::vector<ModelFile> files;
  files.reserve(options.models.size());
  for (const auto &[entry, path] : options.models)
    files.push_back({entry, path});
  if (files.empty())
    files.push_back({"", options.subject});
  absl::StatusOr<Graph> graph = Graph::read(
      files, {options.formatFlags, !options.loadVariables.empty(),
              [&](const std::string &name) { return isGiven(options, name); },
              guessesOutputs});
  HLOC_RETURN_IF_ERROR(diagnosed(graph.status()));
  HLOC_RETURN_IF_ERROR(refuseOverwrites(options, graph->listFiles()));

  Compilation compilation = {std::move(*graph)};
  for (const GraphTensor &input : compilation.graph.getInputs())
    compilation.signature.push_back({input.name, compilation.signature.size(),
                                     input.elementType, input.shape,
                                     input.hasRank});
  HLOC_RETURN_IF_ERROR(applyInputShapes(compilation, options));

  HLOC_RETURN_IF_ERROR(freeze(compilation, options, notes));
  CompileOptions &settings = compilation.options;
  if (!options.trees.empty()) {
    absl::StatusOr<Bytes> trees = readFile(options.trees);
    HLOC_RETURN_IF_ERROR(trees);
    settings.trees = trees->view;
  }
  settings.states = options.states;
  settings.donations = options.donations;
  settings.dimensions = options.dimensions;
  settings.targets = options.targets;
  settings.weights = getWeightType(options.weights);
  if (options.libraries == "always")
    settings.libraries = LibraryUse::Always;
  else if (options.libraries == "never")
    settings.libraries = LibraryUse::Never;
  settings.deterministic = options.deterministic;
  if (options.matmulPrecision == "tf32")
    settings.matmulPrecision = MatmulPrecision::Tf32;
  settings.handlers = options.handlers;
  if (!options.plugins.empty())
    settings.handlers.try_emplace("*");
  settings.opResults = options.opResults;
  settings.returnsCheckErrors = options.checkify == "return";
  settings.checkMessages = options.checkMessages;
  settings.probes = options.probes;
  settings.placeRules = options.place;
  settings.ignoresSharding = options.ignoresSharding;
  settings.strictPlacement = options.strictPlacement;
  settings.logPlacement = options.logPlacement;
  if (options.copyPolicy == "explicit")
    settings.copyPolicy = CopyPolicy::Explicit;
  else if (options.copyPolicy == "warn")
    settings.copyPolicy = CopyPolicy::Warn;
  if (!options.logPlacement) {
    compilation.graph.onStage(std::bind_front(&Progress::begin, &*progress));
    compilation.progress = std::move(progress);
  }
  return compilation;
}

} // namespace hloc::cli
