// Replays lists of commands as CUDA graphs.
//
// A list is queued one by one the first time, which lets libraries warm up, and
// becomes a graph the second. Whatever goes wrong with that, the list goes on
// being queued one by one, and the launch log says so.

#ifndef HLOC_RUNTIME_CUDA_GRAPHS_H
#define HLOC_RUNTIME_CUDA_GRAPHS_H

#include "runtime/cuda/Graph.h"

namespace hloc::runtime {

class Graphs {
public:
  Graphs(CudaDevice &device, const hloc_abi_program &program,
         GraphSteps &steps);

  Status submit(Commands commands, void *const *buffers);

private:
  struct List {
    std::vector<Command> commands;
    /// Null if there can be none.
    std::unique_ptr<Graph> graph;
  };

  void remember(Commands commands);
  Status queueStep(Command step);
  /// The host takes every decision, and waits for each.
  Status queueOneByOne(Commands commands);
  Result<uint32_t> read(int64_t buffer);

  GraphSource source;
  std::vector<List> lists;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_GRAPHS_H
