// One entry point of a session: fills its program's table of buffers, and moves
// the caller's tensors to where the program can use them.

#ifndef HLOC_RUNTIME_ENTRY_H
#define HLOC_RUNTIME_ENTRY_H

#include "runtime/BufferChecker.h"
#include "runtime/Runner.h"
#include "runtime/Variables.h"

namespace hloc::runtime {

/// What the entry points of a session share.
struct SessionState {
  SessionState(const Model &model, Binding binding,
               const hloc_session_options &options)
      : target(*binding.target), redzones(options.redzones),
        devices(std::move(binding), options),
        variables(devices, model.getVariables()) {}

  const hloc_abi_target &target;
  uint32_t redzones;
  Devices devices;
  Variables variables;
  /// For each logical device. Entry points never run together.
  std::vector<std::byte *> arenas;
};

struct SolverFailure {
  hloc_solver_failure facts;
  std::string message;
};

class Entry {
public:
  Entry(SessionState &state, const Signature &signature,
        const hloc_abi_program &program);

  Status prepare();
  std::string describeCalls() const { return runner.describeCalls(); }
  /// Refuses buffers that the run could not use. Queues nothing.
  Status accept(Buffers inputs, Buffers outputs);
  Status queueRun(Buffers inputs, Buffers outputs);
  /// Of the last run, which it waits for.
  Result<std::vector<SolverFailure>> findSolverFailures() const;

private:
  /// An input or an output.
  struct Port {
    /// Null if the program does not use it.
    BoundDevice *on = nullptr;
    /// Stands in for a caller's buffer that the program cannot use directly.
    void *staging = nullptr;
    /// What the program uses in this run.
    void *address = nullptr;
    /// The caller's last device address that proved to be one.
    const void *verified = nullptr;
  };

  Place getPlace(const hloc_buffer &buffer) const;
  Port &getPort(const hloc_abi_buffer &buffer);
  Status placeBuffers();
  Status placeConstants(BoundDevice &bound);
  Status placeScratch();
  Status addStaging(std::vector<Port> &ports,
                    const std::vector<hloc_tensor_info> &tensors,
                    const char *role);
  Status choosePortAddresses(std::vector<Port> &ports,
                             const std::vector<hloc_tensor_info> &tensors,
                             Buffers given);

  SessionState &state;
  const Devices &devices;
  const Signature &signature;
  const hloc_abi_program &program;
  std::span<const hloc_abi_buffer> buffers;
  BufferChecker checker;
  Runner runner;
  std::vector<void *> table;
  std::vector<Port> inputPorts, outputPorts;
  /// The indices of the buffers that are inputs and outputs.
  std::vector<size_t> portBuffers;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_ENTRY_H
