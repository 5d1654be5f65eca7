// The devices of a sharded model that one process has, each with an ordinary
// session and a thread.

#ifndef HLOC_RUNTIME_SHARDING_GROUP_H
#define HLOC_RUNTIME_SHARDING_GROUP_H

#include "runtime/sharding/Crew.h"
#include "runtime/sharding/Member.h"
#include "runtime/sharding/MpiLink.h"
#include "runtime/sharding/ThreadLinks.h"
#include "runtime/sharding/Waiting.h"
#include "runtime/sharding/Watching.h"
#include "runtime/sharding/WholeTensors.h"

namespace hloc::runtime {

class Group final : public SessionGroup {
public:
  static OpenGroup open;
  Group(const GroupServices &services, std::shared_ptr<const LocalModel> model);
  ~Group() override;

  hloc_session *getLocal(size_t index, size_t *device) override;
  size_t getMemorySize(const char *device) const override;
  void cancel() override { stopper.cancel(); }
  Status run(const hloc_run_options &options, Buffers inputs,
             Buffers outputs) override;
  const char *describeLaunches() override;
  Status getOutputDims(size_t entry, std::span<int64_t *const> dims) override;
  Result<size_t> countSolverFailures() override;
  const hloc_solver_failure *getSolverFailure(size_t index) const override;
  Status getDims(const char *name, std::span<int64_t> dims) const override;
  Status resize(const char *name, std::span<const int64_t> dims) override;
  Status set(const char *name, const void *from, size_t size) override;
  Status get(const char *name, void *to, size_t size) override;
  Status save(const char *path) override;
  Status assign(const std::vector<StoredTensor> &tensors,
                const hloc_checkpoint_options &options) override;
  void giveUp(const Error &cause) override;

private:
  struct Local {
    hloc_session handle;
    Member *member;
    Group *group;
    /// For each entry point.
    std::deque<WholeTensors> tensors;
    std::optional<DeviceWatches> watches;
    /// Whether its session has begun the present run.
    bool hasRun = false;
    /// Whether its task has ended, and whether it waits in mayStop.
    std::atomic<bool> isDone = false, isParked = false;
  };
  /// What all ranks must be about to do.
  enum class Call { Run, Get, Save, Assign, CountFailures, End };

  // GroupOpening.cpp
  Status prepare(hloc_session_options options);
  Result<int64_t> meetRanks(hloc_session_options &options);
  Status addLocal(int64_t device, const hloc_session_options &options,
                  bool isOnGpu);
  Status connect(bool isOnGpu);
  Status connectGpus();
  Status startCrew();

  // Group.cpp
  bool isRoot() const { return locals[0].member->number == 0; }
  /// Calls `work`, which all ranks do if all are `ready`. A failure on one is a
  /// failure on all, and parts them unless `agree` has told of it.
  template <typename Work>
  Status together(Call call, int64_t detail, Status &&ready, Work work) {
    HLOC_TRY(checkUsable());
    isFailureAgreed = false;
    Status status = catchHeapFull([&]() -> Status {
      HLOC_TRY(agree(call, detail, std::move(ready)));
      HLOC_TRY(work());
      return agree(Call::End, 0, {});
    });
    if (!status && !isFailureAgreed)
      giveUp(status.error());
    return status;
  }
  Status checkUsable();
  /// Fails on every rank if `own` does on any.
  Status agree(Call call, int64_t detail, Status &&own);
  /// The packets of all devices, from those of the local ones.
  Result<std::vector<Packet>> share(std::vector<Packet> own);
  /// On each device's thread. The first failure ends the others.
  Status onEach(const std::function<Status(Local &)> &task);
  void noteFailure(Error error);
  /// On the caller's thread alone.
  Status poll();

  // GroupGpus.cpp
  void watchGpus();
  void abortGpus();
  /// For a collective that a device has ended without.
  bool isAnyLeftWaiting() const;
  /// After a failure, on the device's thread.
  bool mayStop(Local &local);

  // GroupRun.cpp
  Status checkRun(const hloc_run_options &options, Buffers inputs,
                  Buffers outputs);
  Status runDevices(const hloc_run_options &options, Buffers inputs,
                    Buffers outputs);
  Status runLocal(Local &local, hloc_run_options options, Buffers inputs,
                  Buffers outputs);
  Status runWhole(const hloc_run_options &options, Buffers inputs,
                  Buffers outputs);
  Status gatherOutputs(size_t entry, Buffers outputs);
  Status deliverFindings(size_t entry);

  // GroupVariables.cpp
  Result<const hloc_tensor_info *>
  findVariable(const char *name, std::optional<size_t> size = {}) const;
  Status setShards(const hloc_tensor_info &variable, const void *whole);
  /// Brings each shard of `tensor` to rank 0 in turn, which calls `visit`.
  Status collect(const hloc_tensor_info &tensor,
                 const std::function<Result<const void *>(Local &)> &read,
                 const std::function<void(const Shard &, const void *)> &visit);
  Status collectVariable(
      const hloc_tensor_info &variable,
      const std::function<void(const Shard &, const void *)> &visit);
  Status writeVariables(const char *path);

  const GroupServices &services;
  std::shared_ptr<const LocalModel> model;
  int64_t numDevices;
  std::deque<Local> locals;
  /// One of these two.
  std::unique_ptr<MpiLink> ranks;
  std::unique_ptr<ThreadLinks> threads;
  std::unique_ptr<Crew> crew;
  bool usesNccl = false, isFailureAgreed = false, isStopAgreed = false;
  std::atomic<bool> isNcclAborted = false;
  Clock::duration peerTimeout = {};
  /// That has the crew's threads.
  pid_t process;

  Stopper stopper;
  std::thread::id caller;
  std::mutex failureMutex, printMutex;
  std::optional<Error> failure;
  std::atomic<bool> hasFailed = false;

  /// The caller's.
  decltype(hloc_session_options::print) print = nullptr;
  void *printState = nullptr;
  /// For each entry point. Only rank 0's have outputs.
  std::deque<Signature> signatures;
  std::deque<BufferChecker> checkers;
  /// Copies of whole tensors that the caller has on a GPU.
  std::vector<std::vector<std::byte>> mirrors;
  std::vector<hloc_buffer> hostBuffers;
  std::vector<std::byte> passing;
  std::optional<size_t> lastEntry;
  std::string launchLog;
  std::deque<SolverFailure> solverFailures;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_GROUP_H
