// Receives the records of tcp:// sinks.

#ifndef HLOC_TOOLS_CLI_DEBUG_LISTENER_H
#define HLOC_TOOLS_CLI_DEBUG_LISTENER_H

#include "tools/cli/options/Options.h"

#include <ostream>

namespace hloc::cli {

/// Prints each record, and adds it to the dump that `options` name, if any.
absl::Status listenForRecords(const Options &options, std::ostream &out,
                              std::ostream &notes);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_DEBUG_LISTENER_H
