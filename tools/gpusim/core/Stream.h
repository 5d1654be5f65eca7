// Streams run their work as late as is legal: only when the host waits for it,
// or for something that depends on it. Work that meets other GPUs may stop
// halfway, and the host then waits without the machine's lock.

#ifndef HLOC_TOOLS_GPUSIM_CORE_STREAM_H
#define HLOC_TOOLS_GPUSIM_CORE_STREAM_H

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/core/Ordering.h"

#include <deque>
#include <functional>
#include <optional>
#include <thread>

namespace hloc::gpusim {

/// Carries work on as far as it can go now, and says whether it has finished.
using Resume = std::function<bool()>;

struct Work {
  /// Begins the message of any fault in `run`.
  std::string name;
  /// A graph runs this many times.
  std::function<void()> run;
  /// A meeting, which is work that waits for other GPUs, has this in place of
  /// `run`. A GPU holds its meetings one at a time, in the order of queueing.
  std::function<Resume()> meet;
  /// Held by the graphs that contain the work, and by no stream.
  std::shared_ptr<void> heldByGraphs;
};

struct Graph;

/// What a kernel sets, and a conditional node reads.
struct Condition : Object {
  static constexpr std::string_view kKind = "conditional handle";
  const Graph *graph = nullptr;
  std::optional<uint32_t> initial, value;
  bool hasNode = false;
};

/// A graph in the making. Each stream that joins is a lane of it.
struct Capture {
  struct Node {
    /// Does nothing in an empty node.
    Work work;
    std::set<size_t> dependencies;
    /// A conditional node has these instead of work.
    Condition *condition = nullptr;
    CUgraphConditionalNodeType type = CU_GRAPH_COND_TYPE_IF;
    std::vector<Graph *> bodies;
    /// Of a node that was added by itself, for checking updates.
    CUgraphNodeType kind = CU_GRAPH_NODE_TYPE_EMPTY;
    /// The nodes of a child graph.
    std::vector<Node> children;
  };
  std::vector<Node> nodes;
  /// The node that the next meeting will come after.
  std::optional<size_t> lastMeeting;
  /// The first is the stream that began the capture.
  std::vector<Stream *> lanes;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  /// The graph that it adds to, if any, and how many nodes that had.
  Graph *target = nullptr;
  size_t numEarlierNodes = 0;
  bool isInvalidated = false;
};

struct Graph : Object {
  static constexpr std::string_view kKind = "graph";
  std::vector<Capture::Node> nodes;
  /// Such a graph belongs to its conditional node.
  bool isBody = false;
  size_t numInstances = 0;
};

struct Stream : Object {
  static constexpr std::string_view kKind = "stream";

  /// Whether it waits for the legacy stream, and that for it.
  bool blocking = true;
  /// What the next piece of work will come after.
  Clock clock;
  uint64_t finished = 0;
  std::deque<std::pair<Work, WorkOrder>> queue;
  /// Set while the first of the queue is a meeting that has begun.
  Resume resume;
  /// With the seed, decides which of several streams goes first.
  uint64_t serialNumber = 0;
  bool polled = false;

  std::shared_ptr<Capture> capture;
  /// The nodes that the next captured one will come after.
  std::set<size_t> captureFrontier;
};

Stream &createStream(Context &context, bool blocking);
/// Null after a fault. Resolves the handles of the default streams too.
Stream *lookUpStream(Context &context, CUstream handle);

void enqueue(Stream &stream, Work work);
/// Names the work after the current call, and counts it.
void enqueue(Stream &stream, std::function<void()> run);

/// All that work queued on `stream` now would have to wait for.
const Clock &updateClock(Stream &stream);
void mergeClock(Clock &into, const Clock &from);
bool hasReached(const Clock &clock);
/// Runs the work up to `clock`, but for what waits for another GPU. Says
/// whether that was all of it.
bool advanceTo(Clock clock);
/// Other threads may use the machine before this returns.
void runUntil(Clock clock);
/// The meetings that the GPU has yet to finish, in their order.
const std::deque<WorkOrder> &getMeetings(int ordinal);
void synchronize(Stream &stream);
/// Every context when `context` is null.
void synchronizeAll(const Context *context);

/// True while work that nobody waited for runs, when the process ends. Its
/// faults still count, but the host memory that it names may be gone.
bool isExiting();

/// What cuThreadExchangeStreamCaptureMode sets.
CUstreamCaptureMode &getThreadCaptureMode();
/// Spoils every capture in the context, and says whether there was any.
bool invalidateCaptures(const Context &context);

/// Fails the current call, and spoils `capture` if there is one.
void refuseInCapture(Capture *capture, CUresult code, const std::string &why);
/// Both do that and return false if a capture forbids the current call.
bool requireNotCapturing(const Stream &stream);
bool requireNoCaptureInProgress();

} // namespace hloc::gpusim

#endif
