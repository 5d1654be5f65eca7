// Collects what a run asks of a GPU, so that it can go there as one graph.

#ifndef HLOC_RUNTIME_EXECUTION_RECORDER_H
#define HLOC_RUNTIME_EXECUTION_RECORDER_H

#include "runtime/execution/Devices.h"

namespace hloc::runtime {

class Recorder {
public:
  explicit Recorder(const Devices &devices) : devices(devices) {}

  /// Drops what a failed run has left.
  void begin(void *const *buffers) {
    table = buffers;
    commands.clear();
    open.clear();
  }

  /// Control flow holds what is added until it is closed.
  Status add(BoundDevice &bound, Executable &executable, Command command);
  void close();
  bool isOpen() const { return !open.empty(); }
  /// Whether a loop or a switch is open, which only the GPU can decide.
  bool isGpuDeciding() const;

  /// Queues all that was added. It comes before any other use of that GPU. Open
  /// repeats are given up, so what they hold so far is their first trip.
  Status flush() { return commands.empty() ? Status() : submit(); }

private:
  Status submit();

  const Devices &devices;
  void *const *table = nullptr;
  BoundDevice *device = nullptr;
  Executable *receiver = nullptr;
  std::vector<Command> commands;
  /// The places of the commands that are not closed yet.
  std::vector<size_t> open;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_RECORDER_H
