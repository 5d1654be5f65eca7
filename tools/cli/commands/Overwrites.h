#ifndef HLOC_TOOLS_CLI_COMMANDS_OVERWRITES_H
#define HLOC_TOOLS_CLI_COMMANDS_OVERWRITES_H

#include "tools/cli/options/Options.h"

namespace hloc::cli {

/// Refuses a command that would write over a file that it reads, over another
/// of its outputs, over part of a checkpoint or a SavedModel, or over a header
/// that hloc did not write. `model` holds the files of the model or the
/// artifact.
absl::Status refuseOverwrites(const Options &options,
                              const std::vector<std::string> &model);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_COMMANDS_OVERWRITES_H
