// The sessions of a sharded model's devices, as one. They are implemented in
// runtime/sharding, which is a library of its own beside the shared runtime.

#ifndef HLOC_RUNTIME_API_SESSIONGROUP_H
#define HLOC_RUNTIME_API_SESSIONGROUP_H

#include "runtime/api/Session.h"

namespace hloc::runtime {

/// What is not marked otherwise is called during a GroupTurn.
class SessionGroup {
public:
  virtual ~SessionGroup() = default;

  /// These three are thread-safe.
  virtual hloc_session *getLocal(size_t index, size_t *device) = 0;
  virtual size_t getMemorySize(const char *device) const = 0;
  virtual void cancel() = 0;

  /// As in Session.
  virtual Status run(const hloc_run_options &options, Buffers inputs,
                     Buffers outputs) = 0;
  virtual const char *describeLaunches() = 0;
  virtual Status getOutputDims(size_t entry,
                               std::span<int64_t *const> dims) = 0;
  virtual Result<size_t> countSolverFailures() = 0;
  virtual const hloc_solver_failure *getSolverFailure(size_t index) const = 0;

  /// As in Variables.
  virtual Status getDims(const char *name, std::span<int64_t> dims) const = 0;
  virtual Status resize(const char *name, std::span<const int64_t> dims) = 0;
  virtual Status set(const char *name, const void *from, size_t size) = 0;
  virtual Status get(const char *name, void *to, size_t size) = 0;
  virtual Status save(const char *path) = 0;
  virtual Status assign(const std::vector<StoredTensor> &tensors,
                        const hloc_checkpoint_options &options) = 0;
  /// Tells the other ranks that this one will not make the call which they do.
  virtual void giveUp(const Error &cause) = 0;

  Turn turn;
};

/// A fork waits for it, since a child could not finish what the devices'
/// threads were doing.
class GroupTurn {
public:
  explicit GroupTurn(SessionGroup &group) : group(group), lock(group.turn) {}
  SessionGroup &operator*() const { return group; }
  SessionGroup *operator->() const { return &group; }

private:
  SessionGroup &group;
  std::lock_guard<Turn> lock;
  ForkDelay delay;
};

/// What that library needs of the runtime besides the C API.
struct GroupServices {
  /// The two must be of one release.
  const char *version;
  Result<std::shared_ptr<Session>> (*createSession)(
      std::shared_ptr<const Model>, const hloc_session_options &,
      std::shared_ptr<Peers>);
  /// Leaves the variables that the last run began to write with no value.
  void (*forgetWrites)(Session &, const int64_t *uses);
  /// Between the host and the session's GPU, after the work on `stream`.
  Status (*copy)(Session &, void *stream, void *to, const void *from,
                 size_t size, Direction);
  void (*borrowForkDelay)();
};

using OpenGroup = Result<std::unique_ptr<SessionGroup>>(
    const GroupServices &, const std::shared_ptr<const Model> &,
    const hloc_session_options &);

/// The static library has the group's code, and the shared one loads it.
Result<OpenGroup *> findGroupOpener();

/// Null in a static link that has left out CApiSharding.cpp.
[[gnu::weak]] Result<hloc_session *>
createGroupSession(const std::shared_ptr<const Model> &model,
                   const hloc_session_options &options);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_API_SESSIONGROUP_H
