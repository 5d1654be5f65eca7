// Where the time of a run goes, step by step.

#ifndef HLOC_TOOLS_CLI_DEBUG_PROFILE_H
#define HLOC_TOOLS_CLI_DEBUG_PROFILE_H

#include "hloc/debug.h"
#include "tools/cli/io/Tables.h"

#include <map>

namespace hloc::cli {

/// The texts of an hloc_step. Steps that agree in them share a row.
struct StepKey {
  auto operator<=>(const StepKey &) const = default;

  std::string kind, name, location, kernel, device;
};

class Profile {
public:
  /// Has the runs that take `options` report to this. Call endRun after each.
  void attach(hloc_run_options &options);
  void endRun();

  /// A row for each kernel under each name, the slowest first, with its median
  /// time in a run.
  std::string toTable() const;
  std::string toJson() const;
  /// The fastest run, in the JSON format of Chrome's traces, which Perfetto
  /// opens.
  std::string toTrace() const;

private:
  struct Account {
    StepKey key;
    int64_t calls = 0;
    /// For each run.
    std::vector<int64_t> nanoseconds;
  };
  struct Event {
    size_t account;
    int64_t start, duration;
  };
  struct Total {
    const StepKey *key;
    double calls, microseconds;
  };

  void add(const hloc_step &step);
  std::vector<Total> getTotals() const;

  std::map<StepKey, size_t> numbers;
  std::vector<Account> accounts;
  size_t numRuns = 0;
  std::vector<Event> events, fastestEvents;
  int64_t elapsed = 0, fastest = INT64_MAX;
};

/// The JSON array of rows that a trace carries, for the page of `hloc explain`.
absl::StatusOr<std::string> readProfile(const std::string &path);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_DEBUG_PROFILE_H
