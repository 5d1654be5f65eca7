// A list of commands as a CUDA graph.
//
// Kernels and copies are nodes that are described directly, so a caller's new
// addresses or sizes only change the nodes that use them. A library's kernels
// are known only to it: each call is captured into a small graph of its own,
// and only such a call on a buffer that has moved is captured again.

#ifndef HLOC_RUNTIME_CUDA_GRAPH_H
#define HLOC_RUNTIME_CUDA_GRAPH_H

#include "runtime/cuda/CudaDevice.h"

#include <vector>

namespace hloc::runtime {

using Commands = std::span<const Command>;

inline bool isControlFlow(Command command) {
  return command.kind >= Command::Loop;
}

/// What the control flow that `control` points at holds: a body, or branches.
std::vector<Commands> getBodies(const Command *control);

/// An executable whose kernels can be the nodes of a graph.
class GraphSteps : public Executable {
public:
  /// Those that fill the launch's table of addresses, and then its own.
  virtual size_t countKernels(int64_t launch) const = 0;
  /// Its parameters last until the next call.
  virtual CUDA_KERNEL_NODE_PARAMS_v3 describeKernel(int64_t launch, size_t part,
                                                    void *const *buffers) = 0;
};

/// What the graphs of one program share.
struct GraphSource {
  CudaDevice &device;
  const GraphApi *api;
  const hloc_abi_program &program;
  GraphSteps &steps;
  /// The indices of the caller's buffers.
  std::vector<int64_t> ports;
  /// The addresses of the present run.
  void *const *table = nullptr;
  /// Only a kernel can set a graph's condition. These are loaded on first need.
  Owned<CUmodule, CUresult> deciders = {nullptr, nullptr};
  CUfunction decide = nullptr, countDown = nullptr;
};

class Graph {
public:
  /// `commands` must outlive it.
  Graph(GraphSource &source, Commands commands)
      : source(source), commands(commands) {}

  /// The graph for the present addresses and sizes, which is built on first
  /// use. Null after a failure, which the device's log then has.
  CUgraphExec prepare();

  /// Whether any of its kernels reads the device's stop flag.
  bool hasLoops = false;

private:
  /// A node: a step, or the kernel that decides control flow.
  struct Node {
    const Command *command;
    /// Which kernel of a launch. Of a repeat, its depth among those.
    size_t part = 0;
    CUgraphConditionalHandle condition = 0;
    /// Of a repeat, before its first trip; 0 after each.
    uint32_t trips = 0;
    CUgraphNode handle = nullptr;
  };
  /// Where nodes are added, each after the one before.
  struct Chain {
    CUgraph graph;
    size_t depth = 0;
    CUgraphNode last = nullptr;
    /// The last collective, until it is joined.
    CUgraphNode beside = nullptr;
  };
  struct Instance {
    /// Of the ports.
    std::vector<void *> addresses;
    std::vector<int64_t> sizes;
    Owned<CUgraphExec, CUresult> graph = {nullptr, nullptr};
  };

  /// Keeps a failure for the log.
  bool isDone(CUresult result);
  bool build();
  bool addAll(Chain &chain, Commands list);
  bool addRepeat(Chain &chain, const Command *repeat);
  /// Each body is added `copies` times.
  bool addConditional(Chain &chain, Node decider, size_t copies);
  bool addNode(Chain &chain, Node node);
  bool addCollective(Chain &chain, Command command);
  bool append(Chain &chain, CUgraphNodeParams &parameters);
  bool loadDeciders();

  /// What they point to lasts until the next call.
  bool describe(const Node &node, CUgraphNodeParams &parameters);
  void describeDecider(const Node &node, CUDA_KERNEL_NODE_PARAMS_v3 &kernel);
  CUgraph captureCall(int64_t index);
  bool usesMovedBuffer(const Node &node) const;
  /// The row of its number of blocks, or 0.
  int64_t getBlocksRow(const Node &node) const;

  Instance *chooseInstance();
  bool update();

  GraphSource &source;
  Commands commands;
  Owned<CUgraph, CUresult> graph = {nullptr, nullptr};
  /// Those that the ports had when it was built.
  std::vector<void *> addresses;
  /// And the values of the size table.
  std::vector<int64_t> sizes;
  /// Those that use a port, or whose grid varies.
  std::vector<Node> movable;
  /// The one used last comes first.
  std::vector<Instance> instances;
  size_t numConditionals = 0;
  CUresult failure = CUDA_SUCCESS;

  /// These serve one build or update. For each buffer, whether it has moved;
  /// and for each library call, its capture.
  std::vector<bool> hasMoved;
  std::vector<Owned<CUgraph, CUresult>> calls;
  uint64_t arguments[4] = {};
  void *argumentPointers[4] = {};
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_GRAPH_H
