// Streams and events.

#include "tools/gpusim/driver/Api.h"

#include <chrono>
#include <future>
#include <utility>

using namespace hloc::gpusim;

namespace {

struct Event : Object {
  static constexpr std::string_view kKind = "event";
  bool keepsTime = true;
  bool polled = false;
  Clock clock;
  /// Set when the stream reaches the latest record.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
  /// Of a record during capture, which waits on no real work.
  std::shared_ptr<Capture> capture;
  std::set<size_t> captureFrontier;
};

/// The work that this thread polls for. It holds the machine's lock.
thread_local std::future<void> polledWork;

bool isPolledWorkRunning() {
  return polledWork.valid() &&
         polledWork.wait_for(std::chrono::milliseconds(1)) !=
             std::future_status::ready;
}

/// The first look at unfinished work finds it so; the second starts it, or
/// polling would never end. It runs beside the host, which it may be waiting
/// for.
CUresult poll(const Clock &clock, bool &polled) {
  if (hasReached(clock)) {
    polled = false;
    return CUDA_SUCCESS;
  }
  if (std::exchange(polled, true))
    polledWork = std::async(std::launch::async, [clock] {
      inDriver("a query", [&] {
        // Spares a thread that spins from starting threads at full speed.
        if (!advanceTo(clock) && !hasFaulted())
          letOthersRun(/*round=*/6);
      });
    });
  return CUDA_ERROR_NOT_READY;
}

/// Events may be waited for from any context.
template <typename Body>
CUresult onRealEvent(const char *name, CUevent handle, Body body) {
  return inDriver(name, [&] {
    auto *event = lookUp<Event>(handle);
    if (event && event->capture)
      refuseInCapture(event->capture.get(), CUDA_ERROR_CAPTURED_EVENT,
                      "the event was last recorded during a capture");
    return hasFaulted() ? getFault() : getStatusOf(body, *event);
  });
}

void waitForCapturedEvent(Stream &stream, const Event &event) {
  if (event.capture->lanes.empty() || &stream == stream.context->legacyStream ||
      (stream.capture && stream.capture != event.capture)) {
    event.capture->isInvalidated = true;
    return refuseInCapture(
        stream.capture.get(), CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
        "the event was recorded in a capture that this stream cannot join");
  }
  if (!stream.capture) {
    stream.capture = event.capture;
    stream.capture->lanes.push_back(&stream);
  }
  stream.captureFrontier.insert(event.captureFrontier.begin(),
                                event.captureFrontier.end());
}

} // namespace

uint64_t &hloc::gpusim::getHostFunctionCount() {
  static uint64_t count = 0;
  return count;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
  return inContext(__func__, [&](Context &context) {
    if (requireValue(flags <= CU_STREAM_NON_BLOCKING, flags,
                     " are no stream flags"))
      giveHandle(handle, createStream(context, flags == CU_STREAM_DEFAULT));
  });
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int) {
  return cuStreamCreate(handle, flags);
}

CUresult cuStreamDestroy(CUstream handle) {
  return onObject<Stream>(__func__, handle, [](Stream &stream) {
    stream.alive = !requireNotCapturing(stream);
  });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
  if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
    return inContext(__func__,
                     [&](Context &current) { giveHandle(context, current); });
  return inDriver(__func__, [&] {
    if (auto *stream = lookUp<Stream>(handle))
      giveHandle(context, *stream->context);
  });
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags) {
  return onStream(__func__, handle, [&](Stream &stream) {
    giveResult(flags,
               stream.blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return onStream(__func__, handle, synchronize);
}

CUresult cuStreamQuery(CUstream handle) {
  if (isPolledWorkRunning())
    return CUDA_ERROR_NOT_READY;
  return onStream(__func__, handle, [](Stream &stream) {
    return requireNotCapturing(stream)
               ? poll(updateClock(stream), stream.polled)
               : getFault();
  });
}

CUresult cuStreamWaitEvent(CUstream streamHandle, CUevent eventHandle,
                           unsigned) {
  return onStream(__func__, streamHandle, [&](Stream &stream) {
    auto *event = lookUp<Event>(eventHandle);
    if (event && event->capture)
      waitForCapturedEvent(stream, *event);
    else if (event && stream.capture && event->time)
      refuseInCapture(
          stream.capture.get(), CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
          "a stream in capture cannot wait for an event from outside it");
    else if (event)
      mergeClock(stream.clock, event->clock);
  });
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *argument) {
  return onStream(__func__, handle, [&](Stream &stream) {
    requireValue(function != nullptr, "the function is null");
    enqueue(stream, [=] {
      ++getHostFunctionCount();
      if (!isExiting())
        function(argument);
    });
  });
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
  return inContext(__func__, [&](Context &context) {
    auto &event = createObject<Event>(&context);
    event.keepsTime = !(flags & CU_EVENT_DISABLE_TIMING);
    giveHandle(handle, event);
  });
}

CUresult cuEventDestroy(CUevent handle) {
  return onObject<Event>(__func__, handle,
                         [](Event &event) { event.alive = false; });
}

CUresult cuEventRecord(CUevent eventHandle, CUstream streamHandle) {
  return onStream(__func__, streamHandle, [&](Stream &stream) {
    auto *event = lookUpIn<Event>(*stream.context, eventHandle);
    if (!event)
      return;
    event->capture = stream.capture;
    event->captureFrontier = stream.captureFrontier;
    if (stream.capture)
      return;
    event->time = std::make_shared<std::chrono::steady_clock::time_point>();
    enqueue(stream, Work{"cuEventRecord", [time = event->time] {
                           *time = std::chrono::steady_clock::now();
                         }});
    event->clock = stream.clock;
    event->polled = false;
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return onRealEvent(__func__, handle, [](Event &event) {
    count(HostCall::Synchronization);
    runUntil(event.clock);
  });
}

CUresult cuEventQuery(CUevent handle) {
  if (isPolledWorkRunning())
    return CUDA_ERROR_NOT_READY;
  return onRealEvent(__func__, handle, [](Event &event) {
    return poll(event.clock, event.polled);
  });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent startHandle,
                            CUevent endHandle) {
  return onRealEvent(__func__, startHandle, [&](Event &start) {
    auto *end = lookUp<Event>(endHandle);
    if (!end ||
        !require(start.keepsTime && end->keepsTime && start.time && end->time,
                 CUDA_ERROR_INVALID_HANDLE,
                 "both events must keep time and be recorded"))
      return getFault();
    if (!hasReached(start.clock) || !hasReached(end->clock))
      return CUDA_ERROR_NOT_READY;
    giveResult(milliseconds, std::chrono::duration<float, std::milli>(
                                 *end->time - *start.time)
                                 .count());
    return CUDA_SUCCESS;
  });
}
