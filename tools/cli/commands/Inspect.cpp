#include "tools/cli/commands/Inspect.h"

#include "hloc/abi.h"
#include "runtime/base/Scanner.h"
#include "runtime/formats/ElfFile.h"
#include "runtime/formats/Json.h"
#include "runtime/formats/MappedFile.h"
#include "tools/cli/debug/Record.h"
#include "tools/cli/io/Files.h"

#include "absl/strings/str_format.h"

#include <ar.h>
#include <map>

namespace hloc::cli {
namespace {

using runtime::Json;
using runtime::parseInteger;

constexpr int64_t kFormatVersion = 1;
/// Of each list in a summary.
constexpr size_t kMaxRows = 8;

/// The files in an archive, or else the file itself.
std::vector<std::string_view> listObjects(std::string_view bytes) {
  if (!bytes.starts_with(runtime::kArchiveMagic))
    return {bytes};
  std::vector<std::string_view> members;
  bytes.remove_prefix(runtime::kArchiveMagic.size());
  while (bytes.size() >= sizeof(ar_hdr)) {
    std::optional<int64_t> size = parseInteger(
        bytes.substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
    if (!size || *size < 0)
      break;
    bytes.remove_prefix(sizeof(ar_hdr));
    members.push_back(bytes.substr(0, *size));
    bytes.remove_prefix(std::min<size_t>(bytes.size(), *size + *size % 2));
  }
  return members;
}

std::optional<std::string_view> findDescription(std::string_view bytes) {
  for (std::string_view object : listObjects(bytes))
    if (auto elf = runtime::ElfFile::parse(object))
      if (auto section = elf->findSection(HLOC_INFO_SECTION))
        return section->substr(0, section->find('\0'));
  return std::nullopt;
}

std::string spellBytes(const Json &value) {
  double size = value.getInteger().value_or(0);
  if (size < 1024)
    return concat(size, " B");
  const char *unit = "KMGTPE";
  size /= 1024;
  while (size >= 1024) {
    size /= 1024;
    ++unit;
  }
  return absl::StrFormat("%.1f %ciB", size, *unit);
}

auto columns(std::vector<const char *> keys) {
  return [keys = std::move(keys)](const Json &item) {
    Row row;
    for (const char *key : keys)
      row.push_back(spell(item[key]));
    return row;
  };
}

/// "f32[past + n,64]"
std::string spellVaryingType(const Json &tensor) {
  Json spelled = tensor["shape"];
  const std::vector<Json> &dims = tensor["dims"].items;
  for (size_t i = 0; i < std::min(dims.size(), spelled.items.size()); ++i)
    if (dims[i].kind == Json::Kind::String)
      spelled.items[i] = dims[i];
  return concat(spell(tensor["type"]), "[", spell(spelled, ","), "]");
}

auto tensorColumns(const char *prefix) {
  return [prefix](const Json &tensor) {
    std::string name = spell(tensor["name"]);
    std::string alias = prefix + spell(tensor["position"]);
    Row row = {alias, name == alias ? "" : name, spellTensorType(tensor)};
    if (!tensor["dims"].items.empty())
      row = {row[0], row[1], spellVaryingType(tensor), "at most " + row[2]};
    if (!tensor["shard"].items.empty())
      row.push_back(concat("in shards of [", spell(tensor["shard"], ","), "]"));
    return row;
  };
}

Row describeDimension(const Json &dimension) {
  return {spell(dimension["name"]),
          spell(dimension["min"]) + ".." + spell(dimension["max"])};
}

Row describeTarget(const Json &target) {
  bool hasImages = !target["gpu_images"].items.empty();
  return {spell(target["name"]),
          spell(target[hasImages ? "gpu_images" : "cpu_features"])};
}

Row describeMemory(const Json &memory) {
  Row row = {spell(memory["target"]), spell(memory["entry"]),
             spell(memory["device"]),
             "arena " + spellBytes(memory["arena_bytes"]),
             "constants " + spellBytes(memory["constant_bytes"])};
  if (memory["varying_bytes"].getInteger().value_or(0) != 0)
    row.push_back("inputs and outputs that vary " +
                  spellBytes(memory["varying_bytes"]));
  return row;
}

Row describeShare(const Json &memory) {
  Row row = describeMemory(memory);
  for (std::string kind : {"variable", "input", "output"})
    row.push_back(concat(kind, "s ", spellBytes(memory[kind + "_bytes"])));
  return row;
}

Row describeCollective(const Json &collective) {
  std::optional<int64_t> runs = collective["runs"].getInteger();
  return {spell(collective["target"]),
          spell(collective["entry"]),
          spell(collective["kind"]),
          concat("among ", spell(collective["devices"])),
          spellBytes(collective["bytes"]) + " to each",
          !runs        ? "in a loop"
          : *runs == 1 ? "once"
                       : concat(*runs, " times"),
          spell(collective["name"])};
}

Row describeKernel(const Json &kernel) {
  std::string uses;
  for (const Json &use : kernel["assembled"].items)
    uses += concat(uses.empty() ? "" : "; ", spell(use["architecture"]), ": ",
                   spell(use["registers"]), " registers, ",
                   spellBytes(use["spilled_bytes"]), " spilled");
  Row row = columns({"target", "name", "kind", "source"})(kernel);
  row.push_back(uses);
  return row;
}

Row describeProbe(const Json &probe) {
  return {spell(probe["entry"]), spellTensorName(probe), spellTensorType(probe),
          spell(probe["location"]), spell(probe["outputs"])};
}

class Description {
public:
  Description(const Json &info, bool isVerbose)
      : info(info), isVerbose(isVerbose) {}

  std::string toText() {
    text = concat(spell(info["name"]), ", compiled by hloc ",
                  spell(info["compiler_version"]), "\n");
    const std::vector<Json> &entries = info["entries"].items;
    if (entries.size() < 2)
      addSignature(info, "");
    else
      for (const Json &entry : entries)
        addSignature(entry, " of " + spell(entry["name"]));
    add("Entry points", info["entries"], columns({"name"}));
    add("Variables", info["variables"], tensorColumns(""));
    add("Targets", info["targets"], describeTarget);
    if (int64_t count = info["devices"].getInteger().value_or(1); count > 1)
      add(concat("Memory of each of ", count, " devices"), info["memory"],
          describeShare);
    else
      add(info["dimensions"].items.empty() ? "Memory"
                                           : "Memory at the largest sizes",
          info["memory"], describeMemory);
    add("Collectives", info["collectives"], describeCollective);
    addWork();
    add("Handlers", info["handlers"], columns({"name"}));
    if (const Json &names = info["libraries"]; names.kind == Json::Kind::Array)
      text += concat("\nLoads ",
                     names.items.empty() ? "no library" : spell(names), "\n");
    if (isVerbose)
      addDetails();
    else if (!info["probes"].items.empty())
      text += concat("Has ", info["probes"].items.size(), " probes\n");
    return isVerbose ? text : text + "\n--verbose lists everything\n";
  }

private:
  /// A title, then the rows in aligned columns.
  void add(const std::string &title, std::span<const Row> rows) {
    if (rows.empty())
      return;
    size_t shown =
        isVerbose || rows.size() <= kMaxRows + 1 ? rows.size() : kMaxRows;
    text += concat("\n", title, " (", rows.size(), ")\n",
                   alignColumns(rows.first(shown)));
    if (shown != rows.size())
      text += concat("  and ", rows.size() - shown, " more\n");
  }

  void add(const std::string &title, const Json &list, auto makeRow) {
    std::vector<Row> rows;
    for (const Json &item : list.items)
      rows.push_back(makeRow(item));
    add(title, rows);
  }

  void addSignature(const Json &entry, const std::string &suffix) {
    const std::vector<Json> &inputs = entry["inputs"].items;
    add("Dimensions" + suffix, entry["dimensions"], describeDimension);
    add("Inputs" + suffix, entry["inputs"], tensorColumns("arg"));
    add("Outputs" + suffix, entry["outputs"], tensorColumns("out"));
    std::vector<Row> pairs;
    for (const Json &output : entry["outputs"].items)
      if (size_t input = output["donated_input"].getInteger().value_or(-1);
          input < inputs.size())
        pairs.push_back(
            {spell(inputs[input]["name"]), "to", spell(output["name"])});
    add("Donations" + suffix, pairs);
  }

  /// A launch is a place in the program, which a loop may pass many times.
  void addWork() {
    struct Work {
      int64_t kernels = 0, launches = 0, libraryCalls = 0, copies = 0;
    };
    std::map<Row, Work> programs;
    auto getProgram = columns({"target", "entry"});
    for (const Json &kernel : info["kernels"].items) {
      Work &work = programs[getProgram(kernel)];
      ++work.kernels;
      work.launches += std::clamp<int64_t>(
          kernel["calls"].getInteger().value_or(1), 0, INT32_MAX);
    }
    for (const Json &call : info["library_calls"].items)
      ++programs[getProgram(call)].libraryCalls;
    for (const Json &copy : info["copies"].items)
      ++programs[getProgram(copy)].copies;
    std::vector<Row> rows;
    for (const auto &[program, work] : programs)
      rows.push_back({program[0], program[1], concat("kernels ", work.kernels),
                      concat("launches ", work.launches),
                      concat("library calls ", work.libraryCalls),
                      concat("copies ", work.copies)});
    add("Work", rows);
  }

  void addDetails() {
    add("Kernels", info["kernels"], describeKernel);
    add("Library calls", info["library_calls"],
        columns({"target", "library", "routine", "name"}));
    add("Placement", info["placement"],
        columns({"target", "name", "device", "requested", "reason"}));
    add("Copies", info["copies"], columns({"target", "value", "from", "to"}));
    add("Probes", info["probes"], describeProbe);
  }

  const Json &info;
  bool isVerbose;
  std::string text;
};

} // namespace

bool isNativeFile(const std::string &path) {
  auto file = runtime::MappedFile::open(path.c_str());
  return file && (file->getBytes().starts_with(runtime::kElfMagic) ||
                  file->getBytes().starts_with(runtime::kArchiveMagic));
}

absl::StatusOr<std::string> inspect(const std::string &path, bool asJson,
                                    bool isVerbose) {
  absl::StatusOr<Bytes> file = readFile(path);
  HLOC_RETURN_IF_ERROR(file);
  if (auto problem = runtime::findSealProblem(file->view); !problem.empty())
    return fault("'", path, "' ", problem);
  std::optional<std::string_view> text = findDescription(file->view);
  if (!text)
    return fault("'", path,
                 "' is not an hloc artifact, or is truncated; make one with "
                 "`hloc compile MODEL -o NAME.so`");
  std::optional<Json> info = Json::parse(*text);
  std::optional<int64_t> version =
      info ? (*info)["format_version"].getInteger() : std::nullopt;
  if (!version)
    return fault("the description in '", path,
                 "' is corrupt; compile the model again");
  if (asJson)
    return concat(*text, text->ends_with('\n') ? "" : "\n");
  if (*version > kFormatVersion)
    return fault("the description in '", path, "' has version ", *version,
                 ", but this tool reads up to ", kFormatVersion,
                 "; upgrade it, or use --json");
  return Description(*info, isVerbose).toText();
}

} // namespace hloc::cli
