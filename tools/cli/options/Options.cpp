#include "tools/cli/options/Options.h"

#include "hloc/debug.h"
#include "runtime/base/Scanner.h"
#include "runtime/base/Text.h"
#include "support/ArtifactFiles.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <variant>

namespace hloc::cli {
namespace {

using runtime::parseInteger;

constexpr unsigned bit(Command command) {
  return 1u << static_cast<unsigned>(command);
}

constexpr unsigned kRunning = bit(Command::Run) | bit(Command::Bench);
/// Marks flags that need a model, and so the compiler.
constexpr unsigned kNeedsModel = 1u << 8;
constexpr unsigned kCompileOnly = bit(Command::Compile) | kNeedsModel;
constexpr unsigned kCompiling =
    kCompileOnly | kRunning | bit(Command::Explain) | bit(Command::Check);
constexpr unsigned kDebug = bit(Command::Debug);

struct Flag {
  std::string_view name;
  /// Words between bars are the only choices.
  std::string_view value;
  unsigned commands;
  /// Its type says how the value is read, and whether the flag may repeat.
  std::variant<bool Options::*, uint32_t Options::*, std::string Options::*,
               std::vector<std::string> Options::*, NamedShapes Options::*,
               std::map<std::string, SizeRange> Options::*,
               std::vector<Watch> Options::*, ByteCount Options::*,
               std::optional<uint64_t> Options::*,
               std::optional<double> Options::*, FormatFlags Options::*,
               Pairs Options::*>
      field;
  std::string_view help;
  /// For FormatFlags, whose type cannot say so.
  bool takesOneValue = false;
};

constexpr Flag kFlags[] = {
    {"--inputs", "FILE", kRunning, &Options::inputs,
     "named arrays, as .npz, .npy or .safetensors; may be repeated"},
    {"--outputs", "FILE", bit(Command::Run), &Options::outputs,
     "the .npz, .npy or .safetensors to write; else a few values are printed"},
    {"--compare-with", "f32|bf16|f16|int8|int4",
     bit(Command::Run) | kNeedsModel, &Options::compareWith,
     "also runs with these --weights, and prints how each output differs"},
    {"--device", "DEVICE", kRunning, &Options::device,
     "cpu or gpu:N; the default is cpu, if the artifact has code for it"},
    {"--device-map", "gpu:0=2,...", kRunning, &Options::deviceMap,
     "binds logical GPUs to physical ones, one by one"},
    {"--distributed", "", kRunning, &Options::distributed,
     "under mpirun: runs this rank's device of a sharded model"},
    {"--peer-timeout", "SECONDS", kRunning, &Options::peerTimeout,
     "how long a rank waits for another; the default is 300"},
    {"--calls", "N", kRunning, &Options::calls, "how many times to run"},
    {"--threads", "N", kRunning, &Options::threads,
     "CPU threads; the default is one for each usable processor"},
    {"--redzones", "", kRunning, &Options::redzones,
     "puts every buffer between guard bytes, and names what overwrites them"},
    {"--exact-buffers", "", kRunning, &Options::exactBuffers,
     "gives every buffer an allocation of exactly its size, for a sanitizer"},
    {"--check-solvers", "", bit(Command::Run), &Options::checkSolvers,
     "makes a failed factorization an error, not a warning"},
    {"--timeout", "SECONDS", bit(Command::Run), &Options::timeout,
     "stops a run whose loops still turn after that time"},
    {"--seed", "N", kRunning, &Options::seed,
     "for random ops that have no seed; the default comes from the system"},
    {"--no-autotune", "", kRunning, &Options::noAutotune,
     "takes cuDNN's first choice of algorithm instead of timing several"},
    {"--tuning-file", "FILE", kRunning, &Options::tuningFile,
     "reads the algorithms that timing chose, and adds new ones"},
    {"--log-algorithms", "", bit(Command::Run), &Options::logAlgorithms,
     "prints what each library call calls, and why"},
    {"--entry", "NAME", kRunning, &Options::entry,
     "which of an artifact's entry points to run; the default is the first"},
    {"--plugin", "LIB.so", kRunning, &Options::plugins,
     "a library with handlers for custom calls; may be repeated"},
    {"--handler", "NAME[=SYMBOL]", kCompiling & ~kNeedsModel,
     &Options::handlers,
     "the function that handles a custom call, or an op that hloc lacks; may "
     "be repeated"},
    {"--load-variables", "FILE", kRunning, &Options::loadVariables,
     "sets the variables from a .safetensors before the first run"},
    {"--drop-prefix", "TEXT", kCompiling & ~kNeedsModel, &Options::dropPrefix,
     "takes that off the names in a checkpoint, of weights or of variables"},
    {"--add-prefix", "TEXT", kCompiling & ~kNeedsModel, &Options::addPrefix,
     "puts that before those names"},
    {"--ignore-extra", "", kCompiling & ~kNeedsModel, &Options::ignoresExtra,
     "skips the tensors in those files that the model lacks"},
    {"--save-variables", "FILE", bit(Command::Run), &Options::saveVariables,
     "writes the variables to a .safetensors after the last run"},
    {"--watch", "GLOB[=identity,nan_count,summary]", kRunning,
     &Options::watches,
     "records the tensors that match, by default their values; may be "
     "repeated"},
    {"--find-nan", "", bit(Command::Run), &Options::findNan,
     "tells whether NaN or infinity reaches an output, and which op made it"},
    {"--debug-url", "URL", kRunning, &Options::debugUrls,
     "sends records to file://DIR or tcp://HOST:PORT in place of printing "
     "them; may be repeated"},
    {"--debug-limit", "BYTES", kRunning | kDebug, &Options::debugLimit,
     "the most that one dump or listener gets, such as 500M; the default is "
     "1G"},
    {"--profile", "", bit(Command::Bench), &Options::profile,
     "also prints the time of each kernel, under its name in the graph"},
    {"--trace", "FILE", bit(Command::Bench) | bit(Command::Explain),
     &Options::trace,
     "the profile as a Perfetto trace, which bench writes and explain shows"},
    {"--dump", "DIR", bit(Command::Explain), &Options::dump,
     "shows what probes recorded there"},
    {"--stats", "FILE", bit(Command::Explain), &Options::stats,
     "estimates GPU kernels from the counts that hloc-gpusim wrote there"},
    {"--tensor", "GLOB", kDebug, &Options::tensors,
     "only the records of these tensors; may be repeated"},
    {"--debug-op", "identity|nan_count|summary|find_nan", kDebug,
     &Options::debugOp, "only the records of this debug op"},
    {"--run", "N", kDebug, &Options::run, "only those of this run, from 0"},
    {"--iteration", "N", kDebug, &Options::iteration,
     "only those of this trip of their innermost loop, from 0"},
    {"--nonfinite", "", kDebug, &Options::onlyNonFinite,
     "only those that show NaN or infinity"},
    {"--print", "", kDebug, &Options::printsValues,
     "prints every element of the recorded values"},
    {"--diff", "OTHER_DIR", kDebug, &Options::diff,
     "tells whether the outputs in the two dumps agree, and where they part"},
    {"--rtol", "NUMBER", kDebug, &Options::rtol,
     "the relative tolerance of --diff; the default suits each type, and 0 is "
     "exact"},
    {"--atol", "NUMBER", kDebug, &Options::atol,
     "its absolute tolerance; the default is rtol times a typical element"},
    {"--listen", "[HOST:]PORT", kDebug, &Options::listen,
     "receives records, on loopback unless HOST says otherwise, and keeps them "
     "in DUMP_DIR if that is given"},
    {"--once", "", kDebug, &Options::once,
     "stops listening when the first sender is done"},
    {"--json", "", kRunning | bit(Command::Inspect) | kDebug, &Options::json,
     "prints JSON"},
    {"--verbose", "", bit(Command::Inspect), &Options::verbose,
     "lists everything, in place of a summary"},
    {"-o", "FILE", kCompileOnly | bit(Command::Explain), &Options::output,
     "NAME.so, NAME.a or NAME.o, with NAME.h beside it; or explain's page"},
    {"--target", "TARGET", kCompiling, &Options::targets,
     "cpu[:ARCH] or cuda[:sm_90,...]; repeat it for one artifact with several"},
    {"--input-shape", "NAME=4x16", kCompiling, &Options::inputShapes,
     "fixes an input's unknown dimensions, or gives them ranges, as in "
     "1..64x16; may be repeated"},
    {"--dim", "NAME=1..512", kCompiling, &Options::dimensions,
     "the range, or the one size, of a dimension that the file names; may be "
     "repeated"},
    {"--freeze", "FILE", kCompiling, &Options::freeze,
     "makes constants of the inputs in an .npz or .safetensors; may be "
     "repeated"},
    {"--state", "GLOB[=[ENTRY:]GLOB]", kCompiling, &Options::states,
     "makes variables of these inputs, with those outputs as their next "
     "values; may be repeated"},
    {"--donate", "GLOB=[ENTRY:]GLOB", kCompiling, &Options::donations,
     "lets those outputs share the buffers of these inputs; may be repeated"},
    {"--trees", "FILE", kCompileOnly, &Options::trees,
     "JSON that the artifact keeps for Python: the pytrees of its entry "
     "points"},
    {"--fetch", "NODE[:SLOT]", kCompiling, &Options::formatFlags,
     "an output of a TensorFlow graph; may be repeated"},
    {"--feed", "NODE[:SLOT]", kCompiling, &Options::formatFlags,
     "makes an input of a tensor inside a TensorFlow graph; may be repeated"},
    {"--signature", "NAME", kCompiling, &Options::formatFlags,
     "of a SavedModel; repeat it for one artifact with several entry points"},
    {"--init", "NODE", kCompiling, &Options::formatFlags,
     "what gives a TensorFlow graph's variables their first values"},
    {"--checkpoint", "PREFIX", kCompiling, &Options::formatFlags,
     "the checkpoint that a TensorFlow graph's variables start from",
     /*takesOneValue=*/true},
    {"--freeze-variables", "", kCompiling, &Options::formatFlags,
     "makes constants of the variables that the model only reads"},
    {"--op-results", "NAME=TYPE;...", kCompiling, &Options::opResults,
     "the results of an op with a handler, such as arg0 or f32[arg0_0,4]"},
    {"--checkify", "fail|return", kCompiling, &Options::checkify,
     "whether an error of JAX's checkify fails the run, or is only an output"},
    {"--check-message", "NUMBER=TEXT", kCompiling, &Options::checkMessages,
     "what such an error says, with {1}, {2}, ... for its values"},
    {"--weights", "f32|bf16|f16|int8|int4", kCompiling, &Options::weights,
     "rounds the large frozen weights to that type; f32 leaves them as they "
     "are"},
    {"--libraries", "auto|always|never", kCompiling, &Options::libraries,
     "when to call a vendor library in place of a generated kernel"},
    {"--matmul-precision", "f32|tf32", kCompiling, &Options::matmulPrecision,
     "tf32 lets a GPU round the operands of f32 matrix products, and a CPU "
     "flush subnormals in those of bf16"},
    {"--place", "GLOB=DEVICE", kCompiling, &Options::place,
     "puts the nodes that match on cpu or gpu:N; the last match wins"},
    {"--strict-placement", "", kCompiling, &Options::strictPlacement,
     "makes a request for a device that cannot be met an error"},
    {"--ignore-sharding", "", kCompiling, &Options::ignoresSharding,
     "compiles a model whose tensors are sharded for one device"},
    {"--log-placement", "", kCompiling, &Options::logPlacement,
     "prints where each node runs, and why"},
    {"--copy-policy", "explicit|warn|silent", kCompiling, &Options::copyPolicy,
     "whether a copy between devices is an error, a warning, or neither"},
    {"--probe", "GLOB", kCompileOnly | kRunning, &Options::probes,
     "lets runs watch the tensors of that name, scope, output or file:line; "
     "may be repeated"},
    {"--deterministic", "", kCompiling & ~kNeedsModel, &Options::deterministic,
     "the same bits on every run"},
    {"--depfile", "FILE", kCompileOnly, &Options::depfile,
     "writes a rule for Make or Ninja that lists the files of the model"},
    {"--emit", "hlo|optimized|llvm|asm|ptx", kCompileOnly, &Options::emit,
     "writes that stage as text, to -o or standard output"},
};

struct CommandInfo {
  std::string_view name;
  Command command;
  std::string_view summary;
  /// In these, TOOL is the tool's name and SUBJECT what it can run.
  std::string_view usage;
  std::string_view examples;
};

constexpr CommandInfo kCommands[] = {
    {"compile", Command::Compile,
     "Compiles a saved graph to a native library and a C header.",
     "MODEL | ENTRY=MODEL... -o NAME.{so,a,o}",
     "  TOOL compile model.mlir -o model.so --freeze weights.npz\n"
     "  TOOL compile model.mlir -o model.a --target cpu --target cuda\n"},
    {"check", Command::Check,
     "Tells whether a model will compile, and how, without compiling it.",
     "MODEL", "  TOOL check model.onnx\n"},
    {"run", Command::Run, "Runs a model on arrays from files.",
     "SUBJECT --inputs IN.npz --outputs OUT.npz",
     "  TOOL run model.so --inputs in.npz --outputs out.npz --device gpu:1\n"},
    {"bench", Command::Bench,
     "Times whole runs, with the data already on the device.",
     "SUBJECT --inputs IN.npz",
     "  TOOL bench model.so --inputs in.npz --threads 4 --json\n"},
    {"inspect", Command::Inspect,
     "Describes an artifact without running any of it.", "ARTIFACT",
     "  TOOL inspect model.so\n"},
    {"explain", Command::Explain,
     "Draws the compiled program as one HTML page. Needs Graphviz.",
     "MODEL -o PAGE.html",
     "  TOOL explain model.mlir -o model.html --target cuda --trace t.json\n"},
    {"debug", Command::Debug, "Reads or receives what probes recorded.",
     "DUMP_DIR | --listen ADDRESS",
     "  TOOL debug dump --tensor '*/softmax/*' --print\n"
     "  TOOL debug on-cpu --diff on-gpu\n"},
};

bool needsCompiler(Command command) {
  return command == Command::Compile || command == Command::Check ||
         command == Command::Explain;
}

size_t getEditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1,
                            diagonal + (letter != b[j - 1] ? 1 : 0)}));
  }
  return row.back();
}

/// Refuses `word`, and suggests the nearest name in `table` if one is near.
absl::Status refuseUnknown(const char *what, std::string_view word,
                           const auto &table) {
  std::string suggestion;
  size_t least = 3;
  for (const auto &row : table) {
    bool isPrefix = word.size() > 3 && row.name.starts_with(word);
    size_t distance = isPrefix ? 1 : getEditDistance(word, row.name);
    if (distance < std::min(least, row.name.size())) {
      least = distance;
      suggestion = concat("; did you mean '", row.name, "'?");
    }
  }
  return misuse("unknown ", what, " '", word, "'", suggestion);
}

absl::Status store(bool &field, const Flag &, const std::string &) {
  field = true;
  return absl::OkStatus();
}

absl::Status store(uint32_t &field, const Flag &flag, const std::string &text) {
  int64_t number = parseInteger(text).value_or(0);
  if (number < 1 || number > INT32_MAX)
    return misuse(flag.name, " takes a positive whole number, not '", text,
                  "'");
  field = number;
  return absl::OkStatus();
}

absl::Status store(std::string &field, const Flag &flag,
                   const std::string &text) {
  std::set<std::string> choices = absl::StrSplit(toAbseil(flag.value), '|');
  if (choices.size() > 1 && !choices.contains(text))
    return misuse(flag.name, " takes ", flag.value, ", not '", text, "'");
  if (!field.empty() && field != text)
    return misuse(flag.name, " is given twice");
  field = text;
  return absl::OkStatus();
}

absl::Status store(std::vector<std::string> &field, const Flag &,
                   const std::string &text) {
  field.push_back(text);
  return absl::OkStatus();
}

absl::Status store(FormatFlags &field, const Flag &flag,
                   const std::string &text) {
  std::vector<std::string> &values = field[std::string(flag.name)];
  if (flag.takesOneValue && !values.empty() && values[0] != text)
    return misuse(flag.name, " is given twice");
  values.push_back(text);
  return absl::OkStatus();
}

absl::Status store(Pairs &field, const Flag &flag, const std::string &text) {
  size_t equals = text.find('=');
  std::string name = text.substr(0, equals),
              value = equals == text.npos ? "" : text.substr(equals + 1);
  if (name.empty() || (value.empty() && !flag.value.ends_with(']')))
    return misuse(flag.name, " takes ", flag.value, ", not '", text, "'");
  if (!field.emplace(name, value).second)
    return misuse(flag.name, " is given twice for '", name, "'");
  return absl::OkStatus();
}

/// "4" or "1..64".
std::optional<SizeRange> parseRange(std::string_view text) {
  size_t dots = text.find("..");
  int64_t min = parseInteger(text.substr(0, dots)).value_or(-1);
  int64_t max = dots == text.npos
                    ? min
                    : parseInteger(text.substr(dots + 2)).value_or(-1);
  return 0 <= min && min <= max ? std::optional(SizeRange(min, max))
                                : std::nullopt;
}

absl::Status store(NamedShapes &field, const Flag &flag,
                   const std::string &text) {
  size_t equals = text.rfind('=');
  bool isValid = equals != text.npos && equals != 0 && !text.ends_with('x');
  std::vector<SizeRange> shape;
  std::string_view dims = std::string_view(text).substr(equals + 1);
  while (isValid && !dims.empty()) {
    std::optional<SizeRange> range = parseRange(runtime::takeUntil(dims, 'x'));
    shape.push_back(range.value_or(0));
    isValid = range.has_value();
  }
  if (!isValid)
    return misuse(flag.name, " takes ", flag.value, ", not '", text, "'");
  field.emplace_back(text.substr(0, equals), shape);
  return absl::OkStatus();
}

absl::Status store(std::map<std::string, SizeRange> &field, const Flag &flag,
                   const std::string &text) {
  size_t equals = text.rfind('=');
  std::optional<SizeRange> range =
      parseRange(std::string_view(text).substr(equals + 1));
  if (equals == text.npos || equals == 0 || !range)
    return misuse(flag.name, " takes ", flag.value, ", not '", text, "'");
  if (!field.emplace(text.substr(0, equals), *range).second)
    return misuse(flag.name, " is given twice for '", text.substr(0, equals),
                  "'");
  return absl::OkStatus();
}

absl::Status store(std::vector<Watch> &field, const Flag &flag,
                   const std::string &text) {
  const std::map<std::string, uint32_t> known = {
      {"identity", HLOC_DEBUG_IDENTITY},
      {"nan_count", HLOC_DEBUG_NAN_COUNT},
      {"summary", HLOC_DEBUG_SUMMARY}};
  size_t equals = text.rfind('=');
  std::vector<std::string> names = absl::StrSplit(
      equals == text.npos ? "identity" : text.substr(equals + 1), ',');
  Watch watch = {text.substr(0, equals), 0};
  for (const std::string &name : names) {
    if (watch.glob.empty() || !known.contains(name))
      return misuse(flag.name, " takes ", flag.value, ", not '", text, "'");
    watch.debugOps |= known.at(name);
  }
  field.push_back(watch);
  return absl::OkStatus();
}

absl::Status store(ByteCount &field, const Flag &flag,
                   const std::string &text) {
  size_t power = std::string_view("KMGT").find(text.back()) + 1;
  int64_t number =
      parseInteger(text.substr(0, text.size() - (power != 0))).value_or(0);
  if (number < 1 || number > INT64_MAX >> 10 * power)
    return misuse(flag.name,
                  " takes a size such as 4096, 64K, 500M or 2G, not '", text,
                  "'");
  field.bytes = number << 10 * power;
  return absl::OkStatus();
}

absl::Status store(std::optional<uint64_t> &field, const Flag &flag,
                   const std::string &text) {
  if (!absl::SimpleAtoi(text, &field.emplace()))
    return misuse(flag.name, " takes a whole number from 0 to 2^64 - 1, not '",
                  text, "'");
  return absl::OkStatus();
}

absl::Status store(std::optional<double> &field, const Flag &flag,
                   const std::string &text) {
  if (!absl::SimpleAtod(text, &field.emplace()) || !std::isfinite(*field) ||
      *field < 0)
    return misuse(flag.name, " takes a number from 0, not '", text, "'");
  return absl::OkStatus();
}

bool applies(const Flag &flag, Tool tool, Command command) {
  return (flag.commands & bit(command)) &&
         (tool == Tool::Hloc || !(flag.commands & kNeedsModel));
}

const CommandInfo &getInfo(Command command) {
  return *std::ranges::find(kCommands, command, &CommandInfo::command);
}

/// A file whose name only looks like ENTRY=MODEL is a file.
bool namesEntry(const std::string &word) {
  size_t equals = word.find('=');
  std::error_code ignored;
  return equals != word.npos && equals != 0 && !absl::ascii_isdigit(word[0]) &&
         std::ranges::all_of(word.substr(0, equals),
                             [](char letter) {
                               return absl::ascii_isalnum(letter) ||
                                      letter == '_';
                             }) &&
         !std::filesystem::exists(word, ignored);
}

absl::Status readModels(std::span<const std::string> words, Options &options) {
  for (const std::string &word : words) {
    if (!namesEntry(word))
      return misuse("unexpected argument '", word,
                    "'; give several models as ENTRY=MODEL each");
    std::pair<std::string, std::string> model =
        absl::StrSplit(word, absl::MaxSplits('=', 1));
    for (const auto &earlier : options.models)
      if (earlier.first == model.first)
        return misuse("two entry points are named '", model.first, "'");
    // The one to run is compiled first.
    options.models.insert(model.first == options.entry ? options.models.begin()
                                                       : options.models.end(),
                          model);
  }
  if (!options.entry.empty() && options.models[0].first != options.entry)
    return misuse("--entry names '", options.entry,
                  "', which is no ENTRY here");
  options.subject = options.models[0].second;
  return absl::OkStatus();
}

/// Takes the command and its subject from the words that are not flags.
absl::Status readWords(Tool tool, std::span<const std::string> words,
                       Options &options) {
  if (words.empty())
    return misuse("no command was given");
  const CommandInfo *info =
      std::ranges::find(kCommands, words[0], &CommandInfo::name);
  std::error_code ignored;
  bool isCompilation = !options.output.empty() || !options.emit.empty() ||
                       std::filesystem::is_regular_file(words[0], ignored);
  if (info != std::end(kCommands)) {
    options.command = info->command;
    words = words.subspan(1);
  } else if (tool == Tool::Hloc && isCompilation &&
             (words.size() == 1 || namesEntry(words[0]))) {
    options.command = Command::Compile;
  } else {
    return refuseUnknown("command", words[0], kCommands);
  }

  if (tool == Tool::HlocRun && needsCompiler(options.command))
    return misuse("hloc-run has no compiler; use `hloc ", info->name, "`");
  if (options.wantsHelp || (words.empty() && !options.listen.empty()))
    return absl::OkStatus();
  if (words.empty() && options.command == Command::Debug)
    return misuse("give the folder of a dump, or --listen ADDRESS");
  if (words.empty())
    return misuse("no file to ", getInfo(options.command).name, " was given");
  if (tool == Tool::Hloc && (kCompiling & bit(options.command)) &&
      std::ranges::any_of(words, namesEntry))
    return readModels(words, options);
  if (words.size() > 1)
    return misuse("unexpected argument '", words[1], "'");
  options.subject = words[0];
  return absl::OkStatus();
}

absl::Status checkDebugFlags(const Options &options) {
  bool records = !options.watches.empty() || options.findNan;
  if (!options.debugUrls.empty() && !records)
    return misuse("--debug-url needs --watch or --find-nan");
  if (options.command == Command::Run && options.json && !records &&
      options.compareWith.empty())
    return misuse(
        "with `run`, --json needs --find-nan, --watch or --compare-with");
  if (records && !options.compareWith.empty())
    return misuse("a run can be watched or compared, but not both");
  if (records && (options.profile || !options.trace.empty()))
    return misuse("a run can be watched or profiled, but not both");
  if (options.diff.empty() && (options.rtol || options.atol))
    return misuse("--rtol and --atol need --diff");
  if (!options.diff.empty() && (!options.listen.empty() ||
                                options.onlyNonFinite || options.printsValues))
    return misuse("--diff does not go with --listen, --nonfinite or --print");
  if (options.printsValues && options.json)
    return misuse("give --print or --json, not both");
  if (options.once && options.listen.empty())
    return misuse("--once needs --listen");
  if (options.command == Command::Explain && options.output.empty())
    return misuse("name the page with -o PAGE.html");
  return absl::OkStatus();
}

absl::Status checkCombination(Tool tool, std::span<const Flag *const> given,
                              Options &options) {
  for (const Flag *flag : given) {
    if (!applies(*flag, tool, options.command))
      return misuse(flag->name, " does not apply to `", getName(tool), " ",
                    getInfo(options.command).name, "`");
    if (flag->commands & kNeedsModel)
      options.compileOnlyFlag = flag->name;
  }
  if (!options.device.empty() && options.device != "cpu" &&
      !runtime::parseNumbered(options.device, "gpu:"))
    return misuse("--device takes cpu or gpu:N, not '", options.device, "'");
  if (!options.device.empty() && !options.deviceMap.empty())
    return misuse("give --device or --device-map, not both");
  if (!options.compareWith.empty() && options.weights.empty())
    return misuse("--compare-with needs --weights, such as --weights int8");
  if (options.command == Command::Compile && options.emit.empty() &&
      !ArtifactFiles::of(options.output))
    return misuse("name the artifact with -o NAME.so, NAME.a or NAME.o");
  return checkDebugFlags(options);
}

} // namespace

const char *getName(Tool tool) {
  return tool == Tool::Hloc ? "hloc" : "hloc-run";
}

absl::StatusOr<Options> parseOptions(Tool tool,
                                     std::span<const std::string> arguments) {
  Options options;
  std::vector<std::string> words;
  std::vector<const Flag *> given;
  bool takesFlags = true;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string &argument = arguments[i];
    if (argument == "--help" || argument == "-h" ||
        (i == 0 && argument == "help")) {
      options.wantsHelp = true;
    } else if (argument == "--version") {
      options.wantsVersion = true;
    } else if (argument == "--" && takesFlags) {
      takesFlags = false;
    } else if (!takesFlags || !argument.starts_with('-') || argument == "-") {
      words.push_back(argument);
    } else {
      size_t equals = argument.find('=');
      std::string name = argument.substr(0, equals);
      const Flag *flag = std::ranges::find(kFlags, name, &Flag::name);
      if (flag == std::end(kFlags))
        return refuseUnknown("flag", name, kFlags);
      std::string value;
      if (equals != argument.npos && flag->value.empty())
        return misuse(name, " takes no value");
      if (equals != argument.npos)
        value = argument.substr(equals + 1);
      else if (!flag->value.empty() && i + 1 < arguments.size() &&
               !arguments[i + 1].starts_with("--"))
        value = arguments[++i];
      if (value.empty() && !flag->value.empty())
        return misuse(name, " needs a value: ", flag->value);
      HLOC_RETURN_IF_ERROR(std::visit(
          [&](auto field) { return store(options.*field, *flag, value); },
          flag->field));
      given.push_back(flag);
      options.flagWords.push_back(name);
      if (!value.empty())
        options.flagWords.push_back(value);
    }
  }
  if (options.wantsVersion || (options.wantsHelp && words.empty()))
    return options;
  HLOC_RETURN_IF_ERROR(readWords(tool, words, options));
  if (!options.wantsHelp)
    HLOC_RETURN_IF_ERROR(checkCombination(tool, given, options));
  return options;
}

std::string getHelp(Tool tool, Command command) {
  std::string text = "Usage:\n", examples;
  for (const CommandInfo &info : kCommands) {
    if ((command != Command::None && info.command != command) ||
        (tool == Tool::HlocRun && needsCompiler(info.command)))
      continue;
    text += concat("  TOOL ", info.name, " ", info.usage, "\n      ",
                   info.summary, "\n");
    examples += info.examples;
  }
  text += "\nFlags:\n";
  for (const Flag &flag : kFlags) {
    auto isShownFor = [&](const CommandInfo &info) {
      return (command == Command::None || command == info.command) &&
             (tool == Tool::Hloc || !needsCompiler(info.command)) &&
             applies(flag, tool, info.command);
    };
    if (std::ranges::any_of(kCommands, isShownFor))
      text += concat("  ", flag.name, flag.value.empty() ? "" : " ", flag.value,
                     "\n      ", flag.help, "\n");
  }
  return absl::StrReplaceAll(
      concat(text, "  --help, --version\n\nExamples:\n", examples),
      {{"TOOL", getName(tool)},
       {"SUBJECT", tool == Tool::Hloc ? "MODEL|ARTIFACT" : "ARTIFACT"}});
}

} // namespace hloc::cli
