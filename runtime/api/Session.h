// A model bound to devices.

#ifndef HLOC_RUNTIME_API_SESSION_H
#define HLOC_RUNTIME_API_SESSION_H

#include "runtime/base/Forks.h"
#include "runtime/debug/WatchedEntry.h"

#include <mutex>

namespace hloc::runtime {

inline Status checkEntry(size_t entry, size_t count) {
  if (entry >= count)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "there is no entry point %zu: the model has %zu", entry, count);
  return {};
}

/// Thread-safe: calls take turns. A fork waits for a call in progress, unless
/// that is a run which leaves nothing in the session that a later call needs.
class Session {
public:
  static Result<std::shared_ptr<Session>>
  create(std::shared_ptr<const Model> model,
         const hloc_session_options &options,
         std::shared_ptr<Peers> peers = nullptr);

  Session(std::shared_ptr<const Model> model, Binding binding,
          const hloc_session_options &options, std::shared_ptr<Peers> peers);
  ~Session();

  BoundDevice &getPrimary() const { return state.devices.getPrimary(); }
  const hloc_abi_target &getTarget() const { return state.target; }
  const std::string &getAlgorithms() const { return algorithms; }
  const char *describeLaunches();
  size_t getMemorySize(std::string_view device) const;

  /// Null if that entry point has no probes.
  const ProbeTable *getProbes(size_t entry) const;

  /// The watches have been checked, and are of this runtime's size.
  Status run(const hloc_run_options &options, Buffers inputs, Buffers outputs);

  /// Calls `work(state)` after all queued work, and waits for what it queues.
  template <typename Work>
  Status afterRuns(Work work) {
    HLOC_TRY(checkProcess());
    std::lock_guard lock(turn);
    ForkDelay delay;
    DeviceScope scope(*getPrimary().device);
    return state.devices.doAndWait([&] { return work(state); });
  }
  Status wait();
  void cancel() { state.stopper.cancel(); }

  Result<size_t> countSolverFailures();
  const hloc_solver_failure *getSolverFailure(size_t index) const;

  /// Of the last run, as in hloc_session_output_dims.
  Status getOutputDims(size_t entry, std::span<int64_t *const> dims);

  /// Memory for the application, which gives it back through release.
  Result<Allocation> allocate(size_t size);
  void release(Allocation &allocation);

private:
  /// Whether its GPU belongs to an ancestor of this process.
  bool isOrphaned() const {
    return numForks != countForks() && !getPrimary().device->isHost();
  }
  Status checkProcess() const;
  Status initialize();
  Status runInitializer(const hloc_abi_program &program);
  /// The observer follows `observed`, which runs first, or else `entry`.
  Status runEntry(Entry &entry, const hloc_run_options &options, Buffers inputs,
                  Buffers outputs, Observer *observer,
                  Entry *observed = nullptr);
  Status runWatched(const hloc_run_options &options, Buffers inputs,
                    Buffers outputs);
  Status runProfiled(const hloc_run_options &options, Buffers inputs,
                     Buffers outputs);

  std::shared_ptr<const Model> model;
  SessionState state;
  std::vector<std::unique_ptr<Entry>> entries;
  /// For each entry point, if the artifact has probes.
  std::vector<std::unique_ptr<WatchedEntry>> watchers;
  int64_t numRuns = 0;
  std::string algorithms, launchLog;
  /// Of the last run, if that succeeded.
  const Entry *lastEntry = nullptr;
  size_t lastEntryIndex = 0;
  /// The last run is done, and has no solvers.
  bool hasNothingToReport = false;
  std::vector<SolverFailure> failures;
  uint32_t numForks = countForks();
  Turn turn;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_API_SESSION_H
