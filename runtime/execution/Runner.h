// Runs one program, and does what it asks of the runtime.

#ifndef HLOC_RUNTIME_EXECUTION_RUNNER_H
#define HLOC_RUNTIME_EXECUTION_RUNNER_H

#include "runtime/execution/HandlerCalls.h"
#include "runtime/execution/Recorder.h"

struct hloc_abi_run {};

namespace hloc::runtime {

/// A piece of a run's work, as hloc_step names its kinds.
struct Step {
  const char *kind;
  /// Among the program's launches and then its library calls; else -1.
  int64_t number;
  /// Null of a kernel.
  const char *name;
  /// Null is the host.
  BoundDevice *on;
};

/// Follows a run as it goes. This one wants nothing of it.
class Observer {
public:
  virtual ~Observer() = default;

  /// The program is about to start.
  virtual Status begin() { return {}; }
  /// It has returned, whether or not it failed.
  virtual Status end() { return {}; }
  /// The step is done, or queued.
  virtual Status finishStep(const Step &step) { return {}; }
  /// As in hloc_services.
  virtual Status probe(int64_t site, bool isLive) { return {}; }
  virtual void countTrip(int64_t depth, bool isFirst) {}
};

class Runner : public hloc_abi_run {
public:
  Runner(const Devices &devices, const HandlerSource *handlers,
         Stopper &stopper, Peers *peers, const hloc_abi_program &program,
         bool isGuarded);
  Runner(const Runner &) = delete;
  ~Runner();

  /// Finds each kernel and handler, and plans each library call.
  Status prepare();
  /// A line for each library call.
  std::string describeCalls() const;
  size_t getScratchSize(int64_t buffer) const;
  /// `buffers` holds the address of each. A plain run has no observer; one that
  /// has must do its steps one by one.
  Status run(void *const *buffers, Observer *observer);

  /// For when all of the run's work is queued.
  Status awaitLoops() const {
    return hasGpuLoops ? devices.awaitLoops() : Status();
  }

  /// The values of the program's size table, which its owner fills.
  std::vector<int64_t> sizes;

private:
  /// Keeps the failure of `work`, if any. All services share this one copy.
  int64_t attempt(Status (*work)(void *), void *state);
  template <auto Service, typename... Arguments>
  static int64_t serve(hloc_abi_run *run, Arguments... arguments);
  static void parallelFor(hloc_abi_run *run, hloc_abi_task_fn task,
                          void *const *arguments, int64_t count);

  Status launch(int64_t index);
  Status finishKernel(int64_t index);
  Status callLibrary(int64_t index);
  Status callHandler(int64_t index);
  Status copy(int64_t from, int64_t to);
  Status read(int64_t buffer, void *to);
  Status waitForCopies();
  Status decide(int64_t buffer, int64_t branches, int64_t round,
                int64_t *choice);
  Status repeat(int64_t buffer, int64_t trips, int64_t round, int64_t *goesOn);
  Status poll() { return stopper.poll(); }
  Status beginWrites();
  Status refuse(const char *message);
  Status finishWork(const char *kind, const char *name, int64_t buffer);
  Status probe(int64_t site, int64_t isLive);
  Status countTrip(int64_t depth, int64_t isFirst);

  bool isForPeers(const hloc_abi_library_call &call) const {
    return peers && isCollective(call);
  }
  bool isRecorded(const BoundDevice &bound) const {
    return !isGuarded && !observer && !bound.device->isHost();
  }
  Status record(BoundDevice &bound, Command::Kind kind, int64_t index,
                int64_t other = 0);
  Place getPlace(int64_t buffer) const;
  Status checkGuards(const char *kind, const char *name,
                     std::span<const int64_t> touched);

  const Devices &devices;
  Stopper &stopper;
  Peers *peers;
  const hloc_abi_program &program;
  bool isGuarded;
  hloc_services services;
  ThreadPool *threads = nullptr;
  /// For each physical device.
  std::vector<std::unique_ptr<Executable>> executables;
  /// Null if the program has none.
  std::unique_ptr<HandlerCalls> handlerCalls;
  Recorder recorder{devices};
  void *const *table = nullptr;
  Observer *observer = nullptr;
  Status status;
  /// Whether this run has given a GPU a loop that may be stopped.
  bool hasGpuLoops = false;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_RUNNER_H
