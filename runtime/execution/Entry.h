// One entry point of a session: moves the caller's tensors to where its program
// can use them.

#ifndef HLOC_RUNTIME_EXECUTION_ENTRY_H
#define HLOC_RUNTIME_EXECUTION_ENTRY_H

#include "runtime/execution/LoadedProgram.h"
#include "runtime/model/BufferChecker.h"

namespace hloc::runtime {

class Entry {
public:
  Entry(SessionState &state, const Signature &signature,
        const hloc_abi_program &program);

  Status prepare(const Arenas &arenas);
  const LoadedProgram &getProgram() const { return program; }
  const Signature &getSignature() const { return signature; }
  /// Of the buffers that were accepted last. Null if those were refused.
  const Shapes *getShapes() const {
    return hasAccepted ? &checker.getShapes() : nullptr;
  }
  /// Refuses buffers that the run could not use. Queues nothing.
  Status accept(Buffers inputs, Buffers outputs);
  Status queueRun(Buffers inputs, Buffers outputs, Observer *observer);

private:
  /// An input or an output.
  struct Port {
    /// Null if the program does not use it.
    BoundDevice *on = nullptr;
    /// Stands in for a caller's buffer that the program cannot use directly.
    /// Null until there is one.
    void *staging = nullptr;
    /// What the program uses in this run.
    void *address = nullptr;
    /// The caller's last device address that proved to be one.
    const void *verified = nullptr;
    bool isAlwaysStaged = false;
  };

  Place getPlace(const hloc_buffer &buffer) const;
  Port &getPort(const hloc_abi_buffer &buffer);
  Status addStaging(Port &port, const hloc_tensor_info &tensor,
                    const char *role);
  Status addLastingStaging(std::vector<Port> &ports,
                           const std::vector<hloc_tensor_info> &tensors,
                           size_t numCallers, const char *role);
  Status choosePortAddresses(std::vector<Port> &ports,
                             const std::vector<hloc_tensor_info> &tensors,
                             Buffers given, const char *role);

  SessionState &state;
  const Devices &devices;
  const Signature &signature;
  LoadedProgram program;
  BufferChecker checker;
  std::vector<Port> inputPorts, outputPorts;
  /// What the ports are set up for, if `hasAccepted`.
  std::vector<hloc_buffer> acceptedInputs, acceptedOutputs;
  bool hasAccepted = false;
  /// The indices of the buffers that are inputs and outputs.
  std::vector<size_t> portBuffers;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_ENTRY_H
