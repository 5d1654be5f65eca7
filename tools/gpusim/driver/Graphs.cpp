// Stream capture and graph launch. A launch queues the captured work again,
// with each lane on a stream of its own, so races between lanes still show.

#include "tools/gpusim/driver/Api.h"

#include <utility>

using namespace hloc::gpusim;

namespace {

struct Graph : Object {
  static constexpr std::string_view kKind = "graph";
  std::vector<Capture::Node> nodes;
};

struct ExecutableGraph : Object {
  static constexpr std::string_view kKind = "executable graph";
  std::vector<Capture::Node> nodes;
  std::map<size_t, Stream *> lanes;
  /// Launches of one graph never overlap.
  Clock lastLaunch;
};

bool isJoined(const Capture &capture, std::set<size_t> reached) {
  for (size_t node = capture.nodes.size(); node-- > 0;) {
    if (!reached.contains(node))
      return false;
    const std::set<size_t> &dependencies = capture.nodes[node].dependencies;
    reached.insert(dependencies.begin(), dependencies.end());
  }
  return true;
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
  return onStream(__func__, handle, [&](Stream &stream) {
    if (require(&stream != stream.context->legacyStream,
                CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                "the legacy stream cannot be captured") &&
        requireNotCapturing(stream))
      stream.capture = std::make_shared<Capture>(
          Capture{{}, {&stream}, mode, std::this_thread::get_id()});
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return onStream(__func__, handle, [&](Stream &stream) {
    giveResult(status, stream.capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                      : CU_STREAM_CAPTURE_STATUS_NONE);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graphHandle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    std::shared_ptr<Capture> capture = stream.capture;
    if (!require(capture && capture->lanes.front() == &stream,
                 CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                 "no capture began on this stream") ||
        !require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                     capture->thread == std::this_thread::get_id(),
                 CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                 "the capture began on another thread") ||
        !require(
            isJoined(*capture, stream.captureFrontier),
            CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
            "a stream that forked from the capture has not joined it again"))
      return;
    for (Stream *lane : std::exchange(capture->lanes, {})) {
      lane->capture = nullptr;
      lane->captureFrontier.clear();
    }
    auto &graph = createObject<Graph>(stream.context);
    graph.nodes = std::move(capture->nodes);
    giveHandle(graphHandle, graph);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph handle,
                                     unsigned long long) {
  return onObject<Graph>(__func__, handle, [&](Graph &graph) {
    auto &executable = createObject<ExecutableGraph>(graph.context);
    executable.nodes = graph.nodes;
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
