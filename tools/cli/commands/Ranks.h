// What --distributed changes in a command.

#ifndef HLOC_TOOLS_CLI_COMMANDS_RANKS_H
#define HLOC_TOOLS_CLI_COMMANDS_RANKS_H

#include "tools/cli/options/Options.h"

namespace hloc::cli {

/// Starts MPI, and leaves to each rank its own part of the output. It comes
/// before all that can fail, since only then does a launcher notice a rank's
/// exit.
absl::Status joinRanks(Options &options);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_COMMANDS_RANKS_H
