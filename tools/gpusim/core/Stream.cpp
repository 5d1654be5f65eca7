#include "tools/gpusim/core/Stream.h"

#include <algorithm>
#include <cfenv>
#include <cstdlib>
#include <utility>

namespace hloc::gpusim {
namespace {

bool exiting = false;

void finishAtExit() {
  ApiCall call("exit");
  exiting = true;
  synchronizeAll(nullptr);
}

std::vector<Stream *> &getStreams() {
  static std::vector<Stream *> &streams = []() -> std::vector<Stream *> & {
    std::atexit(finishAtExit);
    return *new std::vector<Stream *>;
  }();
  return streams;
}

std::deque<WorkOrder> &getMeetingQueue(int ordinal) {
  static auto &queues = *new std::array<std::deque<WorkOrder>, kMaxGpus>;
  return queues[ordinal];
}

/// False if the work is a meeting that must wait.
bool runNext(Stream &stream) {
  auto &[work, order] = stream.queue.front();

  // The caller's rounding and flush modes must not reach the GPU.
  std::fenv_t callerEnvironment;
  std::fegetenv(&callerEnvironment);
  std::fesetenv(FE_DFL_ENV);
  Activity activity(work.name);
  noteStarted(order);
  if (!work.meet)
    work.run();
  else if (!stream.resume)
    stream.resume = work.meet();
  bool hasFinished = !work.meet || (!hasFaulted() && stream.resume());
  std::fesetenv(&callerEnvironment);
  if (!hasFinished)
    return false;

  if (work.meet)
    getMeetingQueue(stream.context->ordinal).pop_front();
  noteFinished();
  ++stream.finished;
  stream.resume = nullptr;
  stream.queue.pop_front();
  return true;
}

/// Whether the stream's next work may run. If that waits for its GPU's earlier
/// meetings, `needed` grows by the first of them.
bool isReady(const Stream &stream, Clock &needed) {
  const auto &[work, order] = stream.queue.front();
  for (auto [other, position] : order.clock)
    if (other != &stream && other->finished < position)
      return false;
  if (!work.meet)
    return true;
  const WorkOrder &first = getMeetings(stream.context->ordinal).front();
  mergeClock(needed, first.clock);
  return first.stream == &stream;
}

/// Of the streams that `needed` names and that can go on, the one that the
/// seed prefers. Null if there is none.
Stream *chooseStream(Clock &needed, const std::set<const Stream *> &waiting) {
  auto getRank = [](const Stream *stream) {
    uint64_t identity =
        stream->serialNumber * kMaxGpus + stream->context->ordinal;
    return mixBits(mixBits(mixBits(getSettings().seed + 1) + identity) +
                   stream->finished);
  };
  Stream *chosen = nullptr;
  for (Clock seen; !chosen && seen != needed;) {
    seen = needed;
    for (auto [stream, position] : seen)
      if (stream->finished < position && !waiting.contains(stream) &&
          isReady(*stream, needed) &&
          (!chosen || getRank(stream) < getRank(chosen)))
        chosen = stream;
  }
  return chosen;
}

} // namespace

Stream &createStream(Context &context, bool blocking) {
  auto &stream = createObject<Stream>(&context);
  stream.blocking = blocking;
  stream.serialNumber = context.numStreams++;
  std::erase_if(getStreams(), [](const Stream *old) {
    return (!old->alive || !old->context->alive) && old->queue.empty();
  });
  getStreams().push_back(&stream);
  return stream;
}

Stream *lookUpStream(Context &context, CUstream handle) {
  if (!handle || handle == CU_STREAM_LEGACY)
    return context.legacyStream;
  if (handle != CU_STREAM_PER_THREAD)
    return lookUpIn<Stream>(context, handle);
  thread_local std::map<const Context *, Stream *> perThread;
  Stream *&stream = perThread[&context];
  if (!stream)
    stream = &createStream(context, /*blocking=*/true);
  return stream;
}

void mergeClock(Clock &into, const Clock &from) {
  for (auto [stream, position] : from)
    into[stream] = std::max(into[stream], position);
}

const Clock &updateClock(Stream &stream) {
  Stream *legacy = stream.context->legacyStream;
  if (&stream == legacy) {
    for (Stream *other : getStreams()) {
      if (other == legacy || other->context != stream.context ||
          !other->blocking)
        continue;
      if (other->capture)
        refuseInCapture(
            other->capture.get(), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
            "the legacy stream is used while a blocking stream is in capture");
      mergeClock(stream.clock, other->clock);
    }
  } else if (stream.blocking) {
    mergeClock(stream.clock, legacy->clock);
  }
  std::erase_if(stream.clock, [](const auto &entry) {
    return entry.first->finished >= entry.second;
  });
  return stream.clock;
}

void enqueue(Stream &stream, Work work) {
  if (hasFaulted())
    return;
  if (Capture *capture = stream.capture.get()) {
    if (work.meet)
      if (auto last =
              std::exchange(capture->lastMeeting, capture->nodes.size()))
        stream.captureFrontier.insert(*last);
    capture->nodes.push_back({std::move(work), stream.captureFrontier});
    stream.captureFrontier = {capture->nodes.size() - 1};
    return;
  }
  updateClock(stream);
  if (hasFaulted())
    return;
  stream.clock[&stream] = stream.finished + stream.queue.size() + 1;
  WorkOrder order{&stream, stream.clock};
  noteEnqueued(order);
  if (work.meet)
    getMeetingQueue(stream.context->ordinal).push_back(order);
  work.heldByGraphs = nullptr;
  stream.queue.emplace_back(std::move(work), std::move(order));
}

void enqueue(Stream &stream, std::function<void()> run) {
  if (!stream.capture)
    count(HostCall::DirectWork);
  enqueue(stream, Work{std::string(Activity::getCurrent()), std::move(run)});
}

bool hasReached(const Clock &clock) {
  return std::ranges::all_of(clock, [](const auto &entry) {
    return entry.first->finished >= entry.second;
  });
}

bool advanceTo(Clock clock) {
  std::set<const Stream *> waiting;
  for (Clock needed = clock; !hasFaulted();) {
    Stream *stream = chooseStream(needed, waiting);
    if (!stream)
      break;
    if (!runNext(*stream))
      waiting.insert(stream);
  }
  return hasReached(clock);
}

void runUntil(Clock clock) {
  for (unsigned round = 0; !hasFaulted(); ++round) {
    uint64_t finishedBefore = countFinishedWork();
    if (advanceTo(clock) || hasFaulted())
      return;
    if (countFinishedWork() != finishedBefore)
      round = 0;
    letOthersRun(round);
  }
}

const std::deque<WorkOrder> &getMeetings(int ordinal) {
  return getMeetingQueue(ordinal);
}

void synchronize(Stream &stream) {
  count(HostCall::Synchronization);
  if (requireNotCapturing(stream))
    runUntil(updateClock(stream));
}

void synchronizeAll(const Context *context) {
  Clock all;
  for (Stream *stream : getStreams())
    if ((!context || stream->context == context) &&
        (exiting || requireNotCapturing(*stream)))
      mergeClock(all, stream->clock);
  runUntil(all);
}

bool isExiting() { return exiting; }

CUstreamCaptureMode &getThreadCaptureMode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

bool invalidateCaptures(const Context &context) {
  bool hasAny = false;
  for (Stream *stream : getStreams())
    if (stream->context == &context && stream->capture)
      hasAny = stream->capture->isInvalidated = true;
  return hasAny;
}

void refuseInCapture(Capture *capture, CUresult code, const std::string &why) {
  if (capture)
    capture->isInvalidated = true;
  reportPassingFault(code, why);
}

bool requireNotCapturing(const Stream &stream) {
  if (stream.capture)
    refuseInCapture(stream.capture.get(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                    "not allowed on a stream that is in capture");
  return !stream.capture;
}

bool requireNoCaptureInProgress() {
  auto forbids = [](const Stream *stream) {
    const Capture *capture = stream->capture.get();
    CUstreamCaptureMode own = getThreadCaptureMode();
    return capture && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
           own != CU_STREAM_CAPTURE_MODE_RELAXED &&
           ((capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
             own == CU_STREAM_CAPTURE_MODE_GLOBAL) ||
            capture->thread == std::this_thread::get_id());
  };
  for (Stream *stream : getStreams())
    if (forbids(stream))
      refuseInCapture(stream->capture.get(),
                      CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "not allowed while a stream is in capture");
  return std::ranges::none_of(getStreams(), forbids);
}

} // namespace hloc::gpusim
