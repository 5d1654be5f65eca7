#include "compiler/import/tensorflow/Entries.h"
#include "compiler/import/tensorflow/model/Plan.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::tf {

static std::string listSome(ArrayRef<std::string> names, size_t most) {
  return "'" + llvm::join(names.take_front(most), "', '") + "'" +
         (names.size() > most
              ? " and " + std::to_string(names.size() - most) + " more"
              : "");
}

FailureOr<Edge> findNamed(const Model &model, StringRef flag, StringRef name,
                          Location loc) {
  constexpr size_t kShown = 3;
  Edge edge = model.graph.resolve(name);
  if (edge.node >= 0 && edge.output.empty())
    return edge;
  InFlightDiagnostic error = emitError(loc);
  error << flag << ": the graph has no node '" << name << "'";
  StringRef wanted = name.split(':').first;
  std::multimap<size_t, std::string> near;
  for (const Node &node : model.graph.nodes) {
    size_t distance = StringRef(node.name).contains_insensitive(wanted)
                          ? 1
                          : wanted.edit_distance_insensitive(node.name);
    if (distance <= wanted.size() / 3 + 1)
      near.emplace(distance, node.name);
  }
  auto names = llvm::to_vector(llvm::make_second_range(near));
  if (!names.empty())
    error.attachNote() << "did you mean "
                       << listSome(ArrayRef(names).take_front(kShown), kShown)
                       << "?";
  return error;
}

/// Nodes that compute something that no other uses, the last first.
static std::vector<std::string> findLikelyOutputs(const Body &graph) {
  constexpr StringLiteral kHousekeeping[] = {
      "Assert", "Assign",  "Const",         "Placeholder", "NoOp",
      "Save",   "Restore", "Summary",       "Variable",    "VarHandleOp",
      "Queue",  "Switch",  "IsInitialized", "Exit"};
  BitVector isUsed(graph.nodes.size());
  for (const Node &node : graph.nodes)
    for (const Edge &edge :
         llvm::concat<const Edge>(node.inputs, node.controls))
      if (edge.node >= 0)
        isUsed.set(edge.node);
  std::vector<std::string> names;
  for (auto [number, node] : llvm::enumerate(graph.nodes))
    if (!isUsed[number] && !StringRef(node.name).starts_with("save/") &&
        llvm::none_of(kHousekeeping, [&](StringRef word) {
          return StringRef(node.op).contains(word);
        }))
      names.push_back(node.name);
  std::ranges::reverse(names);
  return names;
}

/// A GraphDef does not state the types of outputs, but attributes imply them.
static int64_t findOutputType(const Node &node, unsigned index) {
  constexpr StringLiteral kPredicates[] = {
      "All",   "Any",   "Equal", "Greater", "IsFinite",
      "IsInf", "IsNan", "Less",  "Logical", "NotEqual"};
  StringRef op = node.op;
  if (llvm::any_of(kPredicates, [&](StringRef p) { return op.starts_with(p); }))
    return kBool;
  for (StringRef name : {"dtype", "DstT", "out_type", "output_type", "Tout",
                         "component_types", "output_types", "Tparams"})
    if (const auto &types = node.get(name).integers; !types.empty())
      return types[std::min<size_t>(index, types.size() - 1)];
  if (op == "Shape" || op == "Size" || op == "Rank" ||
      (op.starts_with("TopK") && index == 1))
    return kInt32;
  if (op == "ArgMax" || op == "ArgMin")
    return kInt64;
  const auto &types = node.get("T").integers;
  if (types.empty() || op == "ResizeBilinear" || op == "ResizeBicubic")
    return kFloat;
  return types[std::min<size_t>(index, types.size() - 1)];
}

static Port describeInput(const Model &model, StringRef name,
                          const Edge &edge) {
  // Before this version, a placeholder could not say that it was a scalar.
  constexpr int kFirstWithScalars = 22;
  const Node &node = model.graph.nodes[edge.node];
  Port port = {name.str(), edge, findOutputType(node, edge.index)};
  const auto &shapes =
      node.get(StringRef(node.op).starts_with("Placeholder") ? "shape"
                                                             : "_output_shapes")
          .shapes;
  if (edge.index < shapes.size())
    port.shape = shapes[edge.index];
  port.mayBeScalar = port.shape.hasRank && port.shape.sizes.empty() &&
                     node.op == "Placeholder" &&
                     model.producer < kFirstWithScalars;
  port.shape.hasRank &= !port.mayBeScalar;
  return port;
}

/// Adds the inputs that --feed names, and the placeholders that are needed.
static LogicalResult addInputs(const Model &model, const ReadOptions &options,
                               Signature &entry, Location loc) {
  std::set<OutputKey> fed;
  for (const Port &port : entry.inputs)
    fed.emplace(port.edge.node, port.edge.index);
  for (const std::string &name : options.get("--feed")) {
    FailureOr<Edge> edge = findNamed(model, "--feed", name, loc);
    if (failed(edge))
      return failure();
    if (fed.emplace(edge->node, edge->index).second)
      entry.inputs.push_back(describeInput(model, name, *edge));
  }
  std::vector<Edge> roots;
  for (const Port &port : entry.outputs)
    roots.push_back(port.edge);
  llvm::Expected<BitVector> needed = findNeeded(model.graph, roots, fed);
  if (!needed)
    return emitError(loc) << llvm::toString(needed.takeError());
  for (int number : needed->set_bits())
    if (const Node &node = model.graph.nodes[number];
        node.op == "PlaceholderWithDefault" && options.isGiven &&
        options.isGiven(node.name)) {
      fed.emplace(number, 0);
      entry.inputs.push_back(
          describeInput(model, node.name, {node.name, number}));
    }
  *needed = llvm::cantFail(findNeeded(model.graph, roots, fed));
  for (int number : needed->set_bits()) {
    const Node &node = model.graph.nodes[number];
    if ((node.op == "Placeholder" || node.op == "PlaceholderV2") &&
        getElementType(loc.getContext(), findOutputType(node, 0)))
      entry.inputs.push_back(
          describeInput(model, node.name, {node.name, number}));
  }
  return success();
}

static FailureOr<Signature> findSignature(const Model &model, StringRef name,
                                          Location loc) {
  constexpr size_t kShown = 20;
  std::vector<std::string> names;
  for (const Signature &signature : model.signatures) {
    if (signature.name == name ||
        (name.empty() &&
         (signature.name == "serving_default" || model.signatures.size() == 1)))
      return signature;
    names.push_back(signature.name);
  }
  InFlightDiagnostic error = emitError(loc);
  if (name.empty())
    error << "say what to compute with "
          << (names.empty() ? "--fetch NODE" : "--signature NAME");
  else
    error << "there is no signature '" << name << "'";
  if (!names.empty())
    error.attachNote() << "the signatures are " << listSome(names, kShown);
  else if (names = findLikelyOutputs(model.graph); !names.empty())
    error.attachNote() << "likely outputs for --fetch: "
                       << listSome(names, kShown);
  return error;
}

static LogicalResult checkPorts(const Model &model, Signature &entry,
                                Location loc) {
  for (const Port &port : llvm::concat<Port>(entry.inputs, entry.outputs))
    if (port.edge.node < 0)
      return emitError(loc)
             << "'" << port.name << "' of signature '" << entry.name
             << "' is not a dense tensor of the graph";
  for (Port &port : entry.inputs) {
    if (!getElementType(loc.getContext(), port.type)) {
      InFlightDiagnostic error = emitError(loc);
      error << "input '" << port.name << "' has the type "
            << getTypeName(port.type) << ", which is not supported";
      error.attachNote() << "name the numeric tensors that are made from it "
                            "with --feed, and the results with --fetch";
      return error;
    }
    if (!port.shape.hasRank || port.shape.sizes.empty()) {
      Port own = describeInput(model, port.name, port.edge);
      if (!port.shape.hasRank || own.mayBeScalar)
        std::tie(port.shape, port.mayBeScalar) =
            std::tie(own.shape, own.mayBeScalar);
    }
  }
  return success();
}

FailureOr<std::vector<Signature>>
chooseEntries(const Model &model, const ReadOptions &options, Location loc) {
  std::vector<Signature> entries;
  if (!options.get("--fetch").empty())
    entries.push_back({"main"});
  for (const std::string &name : options.get("--fetch")) {
    FailureOr<Edge> edge = findNamed(model, "--fetch", name, loc);
    if (failed(edge))
      return failure();
    entries[0].outputs.push_back({name, *edge});
  }
  std::vector<std::string> names = options.get("--signature");
  if (names.empty() && entries.empty())
    names.emplace_back();
  for (const std::string &name : names) {
    FailureOr<Signature> signature = findSignature(model, name, loc);
    if (failed(signature))
      return failure();
    if (std::ranges::count(entries, signature->name, &Signature::name))
      return emitError(loc) << "two entry points are named '" << name << "'";
    entries.push_back(*signature);
  }
  for (Signature &entry : entries)
    if (failed(checkPorts(model, entry, loc)) ||
        failed(addInputs(model, options, entry, loc)) ||
        failed(checkPorts(model, entry, loc)))
      return failure();
  return entries;
}

} // namespace hloc::tf
