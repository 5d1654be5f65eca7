// Replays lists of commands as CUDA graphs.
//
// A list is queued one by one the first time, which lets libraries warm up, and
// captured the second. Whatever goes wrong in a capture, that list goes on
// being queued one by one, and the launch log says so.

#ifndef HLOC_RUNTIME_CUDA_GRAPHS_H
#define HLOC_RUNTIME_CUDA_GRAPHS_H

#include "runtime/cuda/CudaDevice.h"

#include <vector>

namespace hloc::runtime {

class Graphs {
public:
  using Commands = std::span<const Command>;

  Graphs(CudaDevice &device, const hloc_abi_program &program,
         Executable &steps);

  Status submit(Commands commands, void *const *buffers);

private:
  /// A graph has the addresses of the caller's buffers built in.
  struct Instance {
    std::vector<void *> addresses;
    Owned<CUgraphExec, CUresult> graph = {nullptr, nullptr};
  };
  struct List {
    std::vector<Command> commands;
    bool isCapturable, hasControlFlow;
    /// The one used last comes first.
    std::vector<Instance> instances;
  };

  Status queueStep(Command step);
  /// The host takes every decision, and waits for each.
  Status queueOneByOne(Commands commands);
  Result<uint32_t> read(int64_t buffer);

  /// Null if the list cannot be captured.
  CUgraphExec findGraph(List &list);
  /// Keeps a failure for the log.
  bool isDone(CUresult result);
  bool capture(List &list, Instance &instance);
  bool loadDecider();
  /// Afterwards, a `loop` that is given has its next decision.
  bool fill(CUgraph graph, Commands commands, const Command *loop = nullptr,
            CUgraphConditionalHandle loopHandle = 0);
  /// Adds steps and then, if `control` is given, the kernel that decides it.
  /// `last` are the nodes that the next must follow.
  bool captureSteps(CUgraph graph, std::vector<CUgraphNode> &last,
                    Commands steps, const Command *control,
                    CUgraphConditionalHandle handle);
  bool queueDecision(const Command *control, CUgraphConditionalHandle handle);
  bool findLastNodes(std::vector<CUgraphNode> &last);

  CudaDevice &device;
  const GraphApi *api;
  const hloc_abi_program &program;
  Executable &executable;
  void *const *table = nullptr;
  /// The indices of the caller's buffers.
  std::vector<int64_t> ports;
  Owned<CUmodule, CUresult> deciderModule = {nullptr, nullptr};
  CUfunction decider = nullptr;
  /// The driver frees the graph of a capture that was invalidated.
  bool isGraphLost = false;
  CUresult failure = CUDA_SUCCESS;
  std::vector<List> lists;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_GRAPHS_H
