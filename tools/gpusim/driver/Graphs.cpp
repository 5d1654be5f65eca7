// Stream capture and graph launch. A launch queues the captured work again,
// with each lane on a stream of its own, so races between lanes still show.

#include "tools/gpusim/driver/Api.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

using namespace hloc::gpusim;

namespace {

struct GraphNode : Object {
  static constexpr std::string_view kKind = "graph node";
  const Graph *graph = nullptr;
  size_t index = 0;
  /// Of a conditional node, for its creator to fill.
  std::vector<CUgraph> bodies;
};

struct ExecutableGraph : Object {
  static constexpr std::string_view kKind = "executable graph";
  std::vector<Capture::Node> nodes;
  std::map<size_t, Stream *> lanes;
  /// Launches of one graph never overlap.
  Clock lastLaunch;
};

bool isJoined(const Capture &capture, std::set<size_t> reached) {
  for (size_t node = capture.nodes.size(); node-- > capture.numEarlierNodes;) {
    if (!reached.contains(node))
      return false;
    const std::set<size_t> &dependencies = capture.nodes[node].dependencies;
    reached.insert(dependencies.begin(), dependencies.end());
  }
  return true;
}

GraphNode &createNodeHandle(const Graph &graph, size_t index) {
  auto &node = createObject<GraphNode>(graph.context);
  node.graph = &graph;
  node.index = index;
  return node;
}

std::set<size_t> findNodes(const Graph &graph, const CUgraphNode *handles,
                           const CUgraphEdgeData *edges, size_t count) {
  std::set<size_t> indices;
  requireValue(!edges, "edge data is not simulated");
  for (CUgraphNode handle : std::span(handles, count))
    if (auto *node = lookUp<GraphNode>(handle))
      if (requireValue(node->graph == &graph,
                       "a dependency is a node of another graph"))
        indices.insert(node->index);
  return indices;
}

uint32_t takeDecision(Condition &condition) {
  require(condition.value || condition.initial, CUDA_ERROR_LAUNCH_FAILED,
          "no kernel has set the condition since it was last read");
  uint32_t value = condition.value.value_or(condition.initial.value_or(0));
  if (!condition.initial)
    condition.value.reset();
  return value;
}

/// A copy that later changes do not reach, in which conditionals are plain
/// work.
std::vector<Capture::Node> freeze(const Graph &graph) {
  std::vector<Capture::Node> nodes = graph.nodes;
  for (size_t i = 0; i < nodes.size(); ++i) {
    Capture::Node &node = nodes[i];
    // The nodes of a body run in turn, which would hide a missing edge.
    requireValue(!graph.isBody || i == 0 || node.dependencies.contains(i - 1),
                 "only a chain of nodes is simulated in a conditional's body");
    if (!node.condition)
      continue;
    std::vector<std::vector<Capture::Node>> bodies;
    for (const Graph *body : node.bodies)
      bodies.push_back(freeze(*body));
    auto run = [bodies, condition = node.condition, type = node.type] {
      do {
        uint32_t value = takeDecision(*condition);
        size_t chosen = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value == 0;
        if (chosen >= bodies.size())
          break;
        for (const Capture::Node &inner : bodies[chosen]) {
          Activity activity(inner.work.name);
          if (!hasFaulted())
            inner.work.run();
        }
      } while (type == CU_GRAPH_COND_TYPE_WHILE && !hasFaulted());
      condition->value.reset();
    };
    node.work = {"a conditional node", run};
  }
  return nodes;
}

void beginCapture(Stream &stream, CUstreamCaptureMode mode) {
  if (require(&stream != stream.context->legacyStream,
              CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              "the legacy stream cannot be captured") &&
      requireNotCapturing(stream))
    stream.capture = std::make_shared<Capture>(
        Capture{{}, {&stream}, mode, std::this_thread::get_id()});
}

void launchGraph(ExecutableGraph &graph, Stream &stream) {
  count(HostCall::GraphLaunch);
  mergeClock(stream.clock, graph.lastLaunch);
  Clock start = updateClock(stream);
  std::vector<Clock> clocks;
  for (const Capture::Node &node : graph.nodes) {
    Stream *&lane = graph.lanes[node.lane];
    if (!lane)
      lane = &createStream(*graph.context, /*blocking=*/false);
    mergeClock(lane->clock, start);
    for (size_t dependency : node.dependencies)
      mergeClock(lane->clock, clocks[dependency]);
    enqueue(*lane, node.work);
    clocks.push_back(lane->clock);
    mergeClock(stream.clock, lane->clock);
  }
  graph.lastLaunch = stream.clock;
}

} // namespace

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return onStream(__func__, handle,
                  [&](Stream &stream) { beginCapture(stream, mode); });
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graphHandle,
                                     const CUgraphNode *dependencies,
                                     const CUgraphEdgeData *edges, size_t count,
                                     CUstreamCaptureMode mode) {
  return onStream(__func__, handle, [&](Stream &stream) {
    auto *graph = lookUpIn<Graph>(*stream.context, graphHandle);
    beginCapture(stream, mode);
    if (hasFaulted())
      return;
    stream.capture->target = graph;
    stream.capture->nodes = graph->nodes;
    stream.capture->numEarlierNodes = graph->nodes.size();
    stream.captureFrontier = findNodes(*graph, dependencies, edges, count);
  });
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status,
                                cuuint64_t *id, CUgraph *graph,
                                const CUgraphNode **dependencies,
                                const CUgraphEdgeData **edges, size_t *count) {
  return onStream(__func__, handle, [&](Stream &stream) {
    if (!requireValue(stream.capture && stream.capture->target && !id && !graph,
                      "only the dependencies of a capture into a graph are "
                      "simulated"))
      return;
    thread_local std::vector<CUgraphNode> nodes;
    thread_local std::vector<CUgraphEdgeData> plainEdges;
    nodes.clear();
    for (size_t index : stream.captureFrontier)
      giveHandle(&nodes.emplace_back(),
                 createNodeHandle(*stream.capture->target, index));
    plainEdges.resize(nodes.size());
    giveResult(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    giveResult(dependencies, nodes.data());
    giveResult(count, nodes.size());
    if (edges)
      *edges = plainEdges.data();
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return inContext(__func__, [&](Context &context) {
    if (Stream *stream = lookUpStream(context, handle))
      giveResult(status, !stream->capture ? CU_STREAM_CAPTURE_STATUS_NONE
                         : stream->capture->isInvalidated
                             ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                             : CU_STREAM_CAPTURE_STATUS_ACTIVE);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graphHandle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    std::shared_ptr<Capture> capture = stream.capture;
    if (!capture || capture->lanes.front() != &stream) {
      refuseInCapture(capture.get(), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                      "no capture began on this stream");
      return getFault();
    }
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        capture->thread != std::this_thread::get_id())
      refuseInCapture(capture.get(), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                      "the capture began on another thread");
    else if (!capture->isInvalidated &&
             !isJoined(*capture, stream.captureFrontier))
      refuseInCapture(
          capture.get(), CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
          "a stream that forked from the capture has not joined it again");
    for (Stream *lane : std::exchange(capture->lanes, {})) {
      lane->capture = nullptr;
      lane->captureFrontier.clear();
    }
    if (capture->isInvalidated) {
      if (capture->target)
        capture->target->alive = false;
      giveResult(graphHandle, nullptr);
      return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    }
    Graph &graph = capture->target ? *capture->target
                                   : createObject<Graph>(stream.context);
    graph.nodes = std::move(capture->nodes);
    giveHandle(graphHandle, graph);
    return CUDA_SUCCESS;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return inDriver(__func__, [&] {
    if (requireValue(mode != nullptr, "the mode is null"))
      std::swap(*mode, getThreadCaptureMode());
  });
}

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
    if (!requireValue(parameters &&
                          parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL,
                      "only conditional nodes are simulated"))
      return;
    CUDA_CONDITIONAL_NODE_PARAMS &given = parameters->conditional;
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
      return;
    condition->hasNode = true;
    GraphNode &made = createNodeHandle(graph, graph.nodes.size());
    Capture::Node node = {{},
                          0,
                          findNodes(graph, dependencies, edges, count),
                          condition,
                          given.type};
    for (unsigned i = 0; i < given.size; ++i) {
      Graph &body =
          *node.bodies.emplace_back(&createObject<Graph>(graph.context));
      body.isBody = true;
      giveHandle(&made.bodies.emplace_back(), body);
    }
    graph.nodes.push_back(std::move(node));
    given.phGraph_out = made.bodies.data();
    giveHandle(out, made);
  });
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graphHandle,
                           CUgraphExecUpdateResultInfo *outcome) {
  return onObject<Graph>(__func__, graphHandle, [&](Graph &graph) {
    auto *executable = lookUpIn<ExecutableGraph>(*graph.context, handle);
    if (!executable || !requireValue(outcome, "there is no room for results"))
      return getFault();
    *outcome = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    if (!std::ranges::equal(executable->nodes, graph.nodes, {},
                            &Capture::Node::dependencies,
                            &Capture::Node::dependencies))
      return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    outcome->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    executable->nodes = freeze(graph);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph handle,
                                     unsigned long long) {
  return onObject<Graph>(__func__, handle, [&](Graph &graph) {
    auto &executable = createObject<ExecutableGraph>(graph.context);
    executable.nodes = freeze(graph);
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
                                     graph.nodes.clear();
                                     for (auto [index, lane] : graph.lanes)
                                       lane->alive = false;
                                   });
}
