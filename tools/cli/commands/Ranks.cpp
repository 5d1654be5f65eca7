#include "tools/cli/commands/Ranks.h"

#include "runtime/sharding/StartMpi.h"

namespace hloc::cli {

/// Ranks that timed themselves would not make the same number of runs.
constexpr uint32_t kBenchCalls = 20;

absl::Status joinRanks(Options &options) {
  if (std::string problem = runtime::startMpi(options.rank); !problem.empty())
    return fault(problem);
  for (std::string &url : options.debugUrls)
    if (url.starts_with("file://"))
      url += concat("/rank", options.rank);
  if (options.command == Command::Bench && options.calls == 0)
    options.calls = kBenchCalls;
  // All make the profile's runs, and the first writes it.
  if (options.rank != 0)
    options.profile |= !std::exchange(options.trace, {}).empty();
  return absl::OkStatus();
}

} // namespace hloc::cli
