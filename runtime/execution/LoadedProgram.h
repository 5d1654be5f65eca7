// A program with its kernels found, its library calls planned, and its table of
// buffers filled, but for the inputs and the outputs.

#ifndef HLOC_RUNTIME_EXECUTION_LOADEDPROGRAM_H
#define HLOC_RUNTIME_EXECUTION_LOADEDPROGRAM_H

#include "runtime/execution/Runner.h"
#include "runtime/execution/Variables.h"
#include "runtime/model/SizeTable.h"

#include <array>

namespace hloc::runtime {

/// For each logical device.
using Arenas = std::vector<std::byte *>;

/// What the programs of a session share.
struct SessionState {
  SessionState(const Model &model, Binding binding,
               const hloc_session_options &options,
               std::shared_ptr<Peers> peers)
      : peers(std::move(peers)), target(*binding.target),
        initializer(model.getArtifact().initializer
                        ? &target.programs[model.getArtifact().num_entries]
                        : nullptr),
        redzones(options.redzones), devices(std::move(binding), options),
        variables(devices, model),
        seed(Policy(model.getArtifact(), options).seed) {}

  /// For programs that never run together.
  Result<Arenas> reserveArenas(std::span<const hloc_abi_program> programs);

  /// Null unless the model is sharded. It outlasts the graphs that it has a
  /// part in.
  std::shared_ptr<Peers> peers;
  const hloc_abi_target &target;
  /// May be null.
  const hloc_abi_program *initializer;
  uint32_t redzones;
  Devices devices;
  std::unique_ptr<HandlerSource> handlers;
  Variables variables;
  Stopper stopper;
  std::optional<uint64_t> seed;
  uint64_t numSeededRuns = 0;
  /// The content of a HLOC_BUFFER_SEED, once a program of this run needs it.
  std::optional<std::array<uint64_t, 2>> runSeed;
};

struct SolverFailure {
  hloc_solver_failure facts;
  std::string message;
};

class LoadedProgram {
public:
  LoadedProgram(SessionState &state, const hloc_abi_program &program);

  Status prepare(const Arenas &arenas);
  std::string describeCalls() const { return runner.describeCalls(); }

  std::span<const hloc_abi_buffer> getBuffers() const { return buffers; }
  Place getPlace(int64_t buffer) const {
    return {&devices.getLogical(buffers[buffer].device), table[buffer]};
  }
  bool isPinned(int64_t buffer) const {
    return state.peers && state.peers->pins(program, buffer);
  }
  /// Of an input or an output.
  void setAddress(size_t buffer, void *address) { table[buffer] = address; }
  /// For the next runs, from inputs that have been checked.
  void chooseSizes(Buffers inputs) {
    // Set first, for the child of a fork that comes in between.
    bool wereStale = std::exchange(areSizesStale, true);
    areSizesStale =
        evaluateSizes(program.size_table, inputs, runner.sizes) || wereStale;
  }
  /// Where a run leaves the sizes that depend on data.
  int64_t getFoundBuffer() const { return program.found_buffer; }
  Status run(Observer *observer) {
    if (sizesBuffer >= 0)
      HLOC_TRY(sendSizes());
    if (seedBuffer >= 0)
      HLOC_TRY(sendSeed());
    return runner.run(table.data(), observer);
  }
  Status awaitLoops() const { return runner.awaitLoops(); }

  /// Of the last run, which it waits for.
  Result<std::vector<SolverFailure>> findSolverFailures() const;

private:
  Status placeBuffers(const Arenas &arenas);
  Status placeConstants(BoundDevice &bound);
  Status placeScratch();
  Status sendSeed();
  Status sendSizes();

  SessionState &state;
  const Devices &devices;
  const hloc_abi_program &program;
  std::span<const hloc_abi_buffer> buffers;
  Runner runner;
  std::vector<void *> table;
  int64_t seedBuffer = -1, sizesBuffer = -1;
  /// Whether that buffer lacks the values of the size table.
  bool areSizesStale = true;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_LOADEDPROGRAM_H
