// Stream capture.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/driver/GraphNodes.h"

#include <utility>

using namespace hloc::gpusim;

namespace {

bool isJoined(const Capture &capture, std::set<size_t> reached) {
  for (size_t node = capture.nodes.size(); node-- > capture.numEarlierNodes;) {
    if (!reached.contains(node))
      return false;
    const std::set<size_t> &dependencies = capture.nodes[node].dependencies;
    reached.insert(dependencies.begin(), dependencies.end());
  }
  return true;
}

void beginCapture(Stream &stream, CUstreamCaptureMode mode) {
  if (require(&stream != stream.context->legacyStream,
              CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              "the legacy stream cannot be captured") &&
      requireNotCapturing(stream)) {
    count(HostCall::Capture);
    stream.capture = std::make_shared<Capture>(
        Capture{.lanes = {&stream},
                .mode = mode,
                .thread = std::this_thread::get_id()});
  }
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
      capture->nodes.clear();
      if (capture->target) {
        capture->target->alive = false;
        capture->target->nodes.clear();
      }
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
