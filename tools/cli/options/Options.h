// The command line: its commands, its flags and its help.

#ifndef HLOC_TOOLS_CLI_OPTIONS_OPTIONS_H
#define HLOC_TOOLS_CLI_OPTIONS_OPTIONS_H

#include "compiler/options/SizeRange.h"
#include "tools/cli/arrays/Array.h"

#include <map>

namespace hloc::cli {

enum class Command {
  None,
  Compile,
  Check,
  Run,
  Bench,
  Inspect,
  Explain,
  Debug
};

/// `hloc`, or `hloc-run`, which lacks the compiler.
enum class Tool { Hloc, HlocRun };

const char *getName(Tool tool);

struct Watch {
  std::string glob;
  /// A sum of hloc_debug_op.
  uint32_t debugOps;
};

/// 0 when not given.
struct ByteCount {
  uint64_t bytes = 0;
};

/// The values of the flags that one format of models takes for itself.
using FormatFlags = std::map<std::string, std::vector<std::string>>;

/// NAME=VALUE, by name.
using Pairs = std::map<std::string, std::string>;

using NamedShapes = std::vector<std::pair<std::string, std::vector<SizeRange>>>;

struct Options {
  Command command = Command::None;
  bool wantsHelp = false;
  bool wantsVersion = false;
  /// The model, the artifact or the dump.
  std::string subject;
  /// Each ENTRY=MODEL. The first of those files is the subject.
  std::vector<std::pair<std::string, std::string>> models;
  /// The flags and their values, as they were typed.
  std::vector<std::string> flagWords;

  std::string output;
  std::vector<std::string> targets;
  NamedShapes inputShapes;
  std::map<std::string, SizeRange> dimensions;
  std::vector<std::string> freeze;
  std::string dropPrefix, addPrefix;
  bool ignoresExtra = false;
  std::vector<std::string> states, donations;
  std::string trees;
  FormatFlags formatFlags;
  std::string weights;
  std::string libraries;
  std::string matmulPrecision;
  std::vector<std::string> place;
  bool strictPlacement = false;
  bool ignoresSharding = false;
  bool logPlacement = false;
  std::string copyPolicy;
  std::vector<std::string> probes;
  Pairs handlers, opResults, checkMessages;
  std::string checkify;
  std::string emit;
  std::string depfile;
  /// A flag that was given and that only compiling can honour, if any was.
  std::string compileOnlyFlag;

  std::vector<std::string> inputs;
  std::string outputs;
  std::string compareWith;
  std::string device;
  std::string deviceMap;
  bool distributed = false;
  /// Not a flag; see joinRanks.
  int rank = 0;
  std::optional<double> peerTimeout;
  std::string entry;
  std::string loadVariables;
  std::string saveVariables;
  std::vector<std::string> plugins;
  /// 0 when not given.
  uint32_t calls = 0;
  uint32_t threads = 0;
  bool deterministic = false;
  bool noAutotune = false;
  std::optional<uint64_t> seed;
  std::string tuningFile;
  bool logAlgorithms = false;
  bool redzones = false;
  bool exactBuffers = false;
  bool checkSolvers = false;
  std::optional<double> timeout;
  bool json = false;
  bool verbose = false;

  std::vector<Watch> watches;
  bool findNan = false;
  std::vector<std::string> debugUrls;
  ByteCount debugLimit;
  bool profile = false;
  std::string trace;
  std::string dump;
  std::string stats;

  std::vector<std::string> tensors;
  std::string debugOp;
  std::optional<uint64_t> run, iteration;
  bool onlyNonFinite = false;
  bool printsValues = false;
  std::string diff;
  std::optional<double> rtol, atol;
  std::string listen;
  bool once = false;
};

absl::StatusOr<Options> parseOptions(Tool tool,
                                     std::span<const std::string> arguments);

/// Command::None gives the overview.
std::string getHelp(Tool tool, Command command);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_OPTIONS_OPTIONS_H
