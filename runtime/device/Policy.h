// How a session chooses among a library's algorithms, queues its work, takes
// its memory, and seeds its random numbers.

#ifndef HLOC_RUNTIME_DEVICE_POLICY_H
#define HLOC_RUNTIME_DEVICE_POLICY_H

#include "hloc/abi.h"
#include "hloc/hloc.h"

#include <optional>
#include <string>

namespace hloc::runtime {

struct Policy {
  /// Also follows the environment, which is read once in a process.
  Policy(const hloc_artifact &artifact, const hloc_session_options &options);

  bool isDeterministic;
  /// False if `isDeterministic`: timings differ from run to run.
  bool autotunes;
  bool usesGraphs;
  /// Nothing if the system is to give one.
  std::optional<uint64_t> seed;
  /// Empty if there is none, or if it does not autotune.
  std::string tuningFile;
  /// As in hloc_session_options.
  std::string pythonPath;
  std::optional<hloc_allocator> allocator;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_POLICY_H
