#include "tools/cli/Driver.h"

#include "tools/cli/commands/Inspect.h"
#include "tools/cli/commands/Overwrites.h"
#include "tools/cli/commands/Ranks.h"
#include "tools/cli/debug/Diff.h"
#include "tools/cli/debug/Dump.h"
#include "tools/cli/debug/Listener.h"

#include <csignal>

namespace hloc::cli {

static absl::StatusOr<Job> prepareJob(const Options &options,
                                      const CompilerHooks *compiler,
                                      std::ostream &notes) {
  if (compiler && !isNativeFile(options.subject))
    return compiler->compileJob(options, notes);
  if (!options.compileOnlyFlag.empty())
    return misuse(options.compileOnlyFlag, " needs a model, but '",
                  options.subject, "' is compiled already");
  return loadJob(options, notes);
}

static absl::StatusOr<std::string>
debug(const Options &options, std::ostream &out, std::ostream &notes) {
  if (!options.diff.empty())
    return diffDumps(options, notes);
  HLOC_RETURN_IF_ERROR(options.listen.empty()
                           ? listDump(options, out, notes)
                           : listenForRecords(options, out, notes));
  return "";
}

/// Returns what is left to print. Records go to `out` as they come.
static absl::StatusOr<std::string>
execute(Tool tool, std::span<const std::string> arguments,
        const CompilerHooks *compiler, std::ostream &out, std::ostream &notes) {
  absl::StatusOr<Options> options = parseOptions(tool, arguments);
  HLOC_RETURN_IF_ERROR(options);
  if (options->wantsVersion)
    return concat(getName(tool), " ", hloc_version(), "\n");
  if (options->wantsHelp)
    return getHelp(tool, options->command);
  if (options->command == Command::Inspect)
    return inspect(options->subject, options->json, options->verbose);
  if (options->command == Command::Debug)
    return debug(*options, out, notes);
  if (options->distributed)
    HLOC_RETURN_IF_ERROR(joinRanks(*options));
  HLOC_RETURN_IF_ERROR(refuseOverwrites(*options, {options->subject}));
  if (options->command == Command::Explain) {
    if (isNativeFile(options->subject))
      return fault(
          "'", options->subject,
          "' is compiled already; explain the model that it came from");
    return compiler->explain(*options, notes);
  }
  if (options->command == Command::Compile ||
      options->command == Command::Check) {
    if (isNativeFile(options->subject))
      return fault("'", options->subject,
                   "' is compiled already; run it with `hloc run`");
    if (options->command == Command::Compile)
      return compiler->compile(*options, notes);
    HLOC_RETURN_IF_ERROR(compiler->check(*options, out, notes));
    return "";
  }
  absl::StatusOr<Job> job = prepareJob(*options, compiler, notes);
  HLOC_RETURN_IF_ERROR(job);
  return options->command == Command::Run ? runJob(*job, *options, out, notes)
                                          : benchJob(*job, *options, notes);
}

int runTool(std::span<const std::string> arguments,
            const CompilerHooks *compiler, std::ostream &out,
            std::ostream &errors) {
  // A limit on the size of files is then reported like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  Tool tool = compiler ? Tool::Hloc : Tool::HlocRun;
  if (arguments.empty()) {
    errors << getHelp(tool, Command::None);
    return 2;
  }
  absl::StatusOr<std::string> text =
      execute(tool, arguments, compiler, out, errors);
  if (text.ok() && (out << *text).flush())
    return 0;

  absl::Status status =
      text.ok() ? fault("cannot write to standard output") : text.status();
  std::string message(status.message());
  if (!absl::IsAborted(status))
    errors << getName(tool) << ": error: ";
  errors << message << (message.ends_with('\n') ? "" : "\n");
  if (!absl::IsInvalidArgument(status))
    return 1;
  errors << "Try `" << getName(tool) << " --help`.\n";
  return 2;
}

} // namespace hloc::cli
