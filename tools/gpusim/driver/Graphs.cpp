// Building, updating and launching graphs. A launch queues the graph's work,
// with each branch on a stream of its own, so races between branches still
// show.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/driver/GraphNodes.h"
#include "tools/gpusim/driver/Operations.h"

#include <algorithm>
#include <bit>

using namespace hloc::gpusim;

namespace {

using Nodes = std::vector<Capture::Node>;

struct ExecutableGraph : Object {
  static constexpr std::string_view kKind = "executable graph";
  void copyFrom(const Graph &graph) {
    parts[&graph] = graph.nodes;
    for (const Capture::Node &node : graph.nodes)
      for (const Graph *body : node.bodies)
        copyFrom(*body);
  }

  Graph *root = nullptr;
  /// Its own copy of the nodes of the root, and of the bodies within it.
  std::map<const Graph *, Nodes> parts;
  /// What a launch queues. Empty when a node has changed.
  Nodes frozen;
  std::vector<Stream *> lanes;
  /// Launches of one graph never overlap.
  Clock lastLaunch;
};

uint32_t takeDecision(Condition &condition) {
  require(condition.value || condition.initial, CUDA_ERROR_LAUNCH_FAILED,
          "no kernel has set the condition since it was last read");
  uint32_t value = condition.value.value_or(condition.initial.value_or(0));
  if (!condition.initial)
    condition.value.reset();
  return value;
}

void runInTurn(const Nodes &nodes) {
  for (const Capture::Node &node : nodes) {
    Activity activity(node.work.name);
    if (node.work.run && !hasFaulted())
      node.work.run();
    runInTurn(node.children);
  }
}

bool hasConditionals(const Graph &graph) {
  return std::ranges::any_of(graph.nodes, &Capture::Node::condition);
}

bool hasMeeting(const Capture::Node &node) {
  return node.work.meet || std::ranges::any_of(node.children, hasMeeting);
}

/// A copy that later changes do not reach, in which conditionals are plain
/// work.
Nodes freeze(const ExecutableGraph &executable, const Graph &graph) {
  Nodes nodes = executable.parts.at(&graph);
  for (size_t i = 0; i < nodes.size(); ++i) {
    Capture::Node &node = nodes[i];
    // The nodes of a body run in turn, which would hide a missing edge.
    requireValue(!graph.isBody || i == 0 || node.dependencies.contains(i - 1),
                 "only a chain of nodes is simulated in a conditional's body");
    require(!graph.isBody || !hasMeeting(node), CUDA_ERROR_NOT_SUPPORTED,
            "a conditional node's body has NCCL work, whose event and host "
            "nodes it may not hold; loop or branch on the host");
    if (!node.condition)
      continue;
    std::vector<Nodes> bodies;
    for (const Graph *body : node.bodies)
      bodies.push_back(freeze(executable, *body));
    auto run = [bodies, condition = node.condition, type = node.type] {
      do {
        uint32_t value = takeDecision(*condition);
        size_t chosen = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value == 0;
        if (chosen >= bodies.size())
          break;
        runInTurn(bodies[chosen]);
      } while (type == CU_GRAPH_COND_TYPE_WHILE && !hasFaulted());
      condition->value.reset();
    };
    node.work = {"a conditional node", run};
  }
  return nodes;
}

/// Whether the stream's work up to `position` comes before `clock`.
bool isCovered(Stream *stream, uint64_t position, const Clock &clock) {
  auto known = clock.find(stream);
  return stream->finished >= position ||
         (known != clock.end() && known->second >= position);
}

/// A stream on which work that comes after `clock` would wait for nothing else.
Stream &findFreeLane(ExecutableGraph &graph, const Clock &clock) {
  for (Stream *lane : graph.lanes)
    if (isCovered(lane, lane->finished + lane->queue.size(), clock))
      return *lane;
  return *graph.lanes.emplace_back(
      &createStream(*graph.context, /*blocking=*/false));
}

/// Returns the clock at which all of `nodes` have finished.
Clock queueNodes(ExecutableGraph &graph, const Nodes &nodes, const Clock &start,
                 std::optional<WorkOrder> &lastMeeting) {
  Clock end = start;
  std::vector<Clock> clocks;
  for (const Capture::Node &node : nodes) {
    Clock clock = start;
    for (size_t dependency : node.dependencies)
      mergeClock(clock, clocks[dependency]);
    if (node.work.run || node.work.meet) {
      Stream &lane = findFreeLane(graph, clock);
      mergeClock(lane.clock, clock);
      enqueue(lane, node.work);
      clock = lane.clock;
      if (node.work.meet) {
        requireValue(!lastMeeting ||
                         isCovered(lastMeeting->stream,
                                   lastMeeting->clock[lastMeeting->stream],
                                   clock),
                     "nothing in the graph orders ", node.work.name,
                     " after the NCCL work before it, so ranks may start them "
                     "in different orders and deadlock; add a dependency");
        lastMeeting = {&lane, clock};
      }
    } else {
      clock = queueNodes(graph, node.children, clock, lastMeeting);
    }
    mergeClock(end, clocks.emplace_back(std::move(clock)));
  }
  return end;
}

void launchGraph(ExecutableGraph &graph, Stream &stream) {
  count(HostCall::GraphLaunch);
  mergeClock(stream.clock, graph.lastLaunch);
  if (graph.frozen.empty())
    graph.frozen = freeze(graph, *graph.root);
  std::optional<WorkOrder> lastMeeting;
  graph.lastLaunch = stream.clock =
      queueNodes(graph, graph.frozen, updateClock(stream), lastMeeting);
}

Capture::Node describeConditional(const Graph &graph,
                                  CUDA_CONDITIONAL_NODE_PARAMS &given,
                                  GraphNode &made) {
  auto *condition = lookUpIn<Condition>(
      *graph.context, std::bit_cast<const void *>(given.handle));
  unsigned most = given.type == CU_GRAPH_COND_TYPE_WHILE ? 1
                  : given.type == CU_GRAPH_COND_TYPE_IF  ? 2
                                                         : UINT32_MAX;
  if (!condition ||
      !requireValue(condition->graph == &graph && !condition->hasNode &&
                        lookUp<Context>(given.ctx) == graph.context,
                    "the handle is in use, or of another graph or context") ||
      !requireValue(given.size >= 1 && given.size <= most,
                    "such a node cannot have ", given.size, " bodies"))
    return {};
  condition->hasNode = true;
  Capture::Node node = {.condition = condition, .type = given.type};
  for (unsigned i = 0; i < given.size; ++i) {
    Graph &body =
        *node.bodies.emplace_back(&createObject<Graph>(graph.context));
    body.isBody = true;
    giveHandle(&made.bodies.emplace_back(), body);
  }
  given.phGraph_out = made.bodies.data();
  return node;
}

void describeCopy(Stream &stream, const CUDA_MEMCPY_NODE_PARAMS &given) {
  const CUDA_MEMCPY3D &copy = given.copyParams;
  if (requireValue(
          lookUp<Context>(given.copyCtx) == stream.context &&
              copy.srcMemoryType == CU_MEMORYTYPE_DEVICE &&
              copy.dstMemoryType == CU_MEMORYTYPE_DEVICE &&
              copy.WidthInBytes > 0 && copy.Height == 1 && copy.Depth == 1,
          "only a copy of one row within the graph's GPU is simulated"))
    copyOnDevice(stream, copy.dstDevice + copy.dstXInBytes,
                 copy.srcDevice + copy.srcXInBytes, copy.WidthInBytes);
}

/// A kernel, a copy, nothing, or a child graph, which is cloned.
Capture::Node describeWork(Context &context, const CUgraphNodeParams &given) {
  Stream recorder;
  recorder.context = &context;
  recorder.capture = std::make_shared<Capture>();
  Nodes &nodes = recorder.capture->nodes;
  if (given.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    launchKernel(recorder, given.kernel);
  } else if (given.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    describeCopy(recorder, given.memcpy);
  } else if (given.type == CU_GRAPH_NODE_TYPE_EMPTY) {
    nodes.emplace_back();
  } else if (requireValue(given.type == CU_GRAPH_NODE_TYPE_GRAPH,
                          "nodes of type ", given.type, " are not simulated")) {
    auto *child = lookUpIn<Graph>(context, given.graph.graph);
    if (child && requireValue(!hasConditionals(*child),
                              "a child graph may have no conditional node"))
      nodes.push_back({.children = child->nodes});
  }
  if (nodes.empty())
    return {};
  return {.work = std::move(nodes[0].work),
          .kind = given.type,
          .children = std::move(nodes[0].children)};
}

} // namespace

CUresult cuGraphCreate(CUgraph *out, unsigned) {
  return inContext(__func__, [&](Context &context) {
    giveHandle(out, createObject<Graph>(&context));
  });
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *out,
                                        CUgraph handle, CUcontext context,
                                        unsigned initial, unsigned flags) {
  return onObject<Graph>(__func__, handle, [&](Graph &graph) {
    if (getSettings().noConditionals)
      return CUDA_ERROR_NOT_SUPPORTED;
    auto &condition = createObject<Condition>(lookUp<Context>(context));
    condition.graph = &graph;
    if (flags & CU_GRAPH_COND_ASSIGN_DEFAULT)
      condition.initial = initial;
    giveHandle(out, condition);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphAddNode(CUgraphNode *out, CUgraph handle,
                        const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t count,
                        CUgraphNodeParams *parameters) {
  return onObject<Graph>(__func__, handle, [&](Graph &graph) {
    if (!requireValue(parameters, "the parameters are null"))
      return;
    GraphNode &made = createNodeHandle(graph, graph.nodes.size());
    Capture::Node node =
        parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL
            ? describeConditional(graph, parameters->conditional, made)
            : describeWork(*graph.context, *parameters);
    node.dependencies = findNodes(graph, dependencies, edges, count);
    graph.nodes.push_back(std::move(node));
    giveHandle(out, made);
  });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode nodeHandle,
                                  CUgraphNodeParams *parameters) {
  return onObject<ExecutableGraph>(
      __func__, handle, [&](ExecutableGraph &executable) {
        auto *node = lookUp<GraphNode>(nodeHandle);
        if (!node ||
            !requireValue(parameters && executable.root->alive &&
                              executable.parts.contains(node->graph) &&
                              node->index <
                                  executable.parts.at(node->graph).size(),
                          "the node is not in the graph that was instantiated, "
                          "or that was destroyed"))
          return;
        Capture::Node &old = executable.parts.at(node->graph)[node->index];
        Capture::Node given = describeWork(*executable.context, *parameters);
        if (!requireValue(
                old.kind == given.kind &&
                    old.children.size() == given.children.size(),
                "the node's type, or the topology of its child graph, differs"))
          return;
        count(HostCall::NodeUpdate);
        old.work = std::move(given.work);
        old.children = std::move(given.children);
        executable.frozen.clear();
      });
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graphHandle,
                           CUgraphExecUpdateResultInfo *outcome) {
  return onObject<Graph>(__func__, graphHandle, [&](Graph &graph) {
    auto *executable = lookUpIn<ExecutableGraph>(*graph.context, handle);
    if (!executable || !requireValue(outcome, "there is no room for results"))
      return getFault();
    *outcome = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    Nodes &nodes = executable->parts.at(executable->root);
    if (!std::ranges::equal(nodes, graph.nodes, {},
                            &Capture::Node::dependencies,
                            &Capture::Node::dependencies))
      return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    outcome->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    executable->copyFrom(graph);
    nodes = graph.nodes;
    executable->frozen.clear();
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph handle,
                                     unsigned long long) {
  return onObject<Graph>(__func__, handle, [&](Graph &graph) {
    requireValue(graph.numInstances++ == 0 || !hasConditionals(graph),
                 "a graph with conditional nodes may have only one instance");
    auto &executable = createObject<ExecutableGraph>(graph.context);
    executable.root = &graph;
    executable.copyFrom(graph);
    executable.frozen = freeze(executable, graph);
    giveHandle(out, executable);
  });
}

CUresult cuGraphLaunch(CUgraphExec graphHandle, CUstream streamHandle) {
  return onStream(__func__, streamHandle, [&](Stream &stream) {
    auto *graph = lookUpIn<ExecutableGraph>(*stream.context, graphHandle);
    if (graph && requireNotCapturing(stream))
      launchGraph(*graph, stream);
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return onObject<Graph>(__func__, handle, [](Graph &graph) {
    requireValue(!graph.isBody, "the graph belongs to a conditional node");
    graph.alive = false;
    graph.nodes.clear();
  });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
  return onObject<ExecutableGraph>(__func__, handle,
                                   [](ExecutableGraph &graph) {
                                     graph.alive = false;
                                     --graph.root->numInstances;
                                     graph.parts.clear();
                                     graph.frozen.clear();
                                     for (Stream *lane : graph.lanes)
                                       lane->alive = false;
                                   });
}
