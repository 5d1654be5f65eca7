// Missing synchronisation, and stream capture.

#include "test/gpusim/Scenario.h"

namespace hloc::gpusim {
namespace {

void waitFor(CUstream waiter, CUstream stream) {
  CUevent event = nullptr;
  cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  cuEventRecord(event, stream);
  cuStreamWaitEvent(waiter, event, 0);
  cuEventDestroy(event);
}

CUfunction loadIncrement() {
  return loadKernel(
      wrapKernel("ld.b32 %r1, [own]; add.u32 %r1, %r1, 1; st.b32 [own], %r1;"));
}

TEST(Stream, WorkRunsAsLateAsIsLegal) {
  expectClean("", [] {
    openGpu();
    CUstream stream = createStream();
    int word = 0;
    cuMemcpyDtoHAsync(&word, upload<int>({7}), 4, stream);
    cuStreamSynchronize(nullptr);
    EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    EXPECT_EQ(word, 0);
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
      continue;
    EXPECT_OK(cuStreamQuery(stream));
    EXPECT_EQ(word, 7);
  });
}

TEST(Stream, UnorderedAccess) {
  for (bool throughHost : {false, true})
    expectCaught("unordered access from two streams", [&](bool planted) {
      CUstream first = createStream();
      CUstream second = createStream();
      CUdeviceptr words = upload<int>({0, 0});
      CUfunction increment = loadIncrement();
      launch(increment, {.stream = first}, words);
      cuMemsetD32Async(words + 4, 1, 1, second);
      if (!planted && throughHost)
        cuStreamSynchronize(first);
      else if (!planted)
        waitFor(second, first);
      launch(increment, {.stream = second}, words);
      cuStreamSynchronize(first);
    });
}

TEST(Stream, NonBlockingStreamsIgnoreTheLegacyOne) {
  expectCaught("unordered access", [](bool planted) {
    CUstream stream = nullptr;
    cuStreamCreate(&stream,
                   planted ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    CUdeviceptr word = upload<int>({0});
    int value = 1;
    cuMemcpyHtoD(word, &value, 4);
    launch(loadIncrement(), {.stream = stream}, word);
  });
}

TEST(Stream, EarlyFree) {
  expectCaught("was freed before", [](bool planted) {
    CUstream stream = createStream();
    CUdeviceptr word = upload<int>({0});
    launch(loadIncrement(), {.stream = stream}, word);
    if (!planted)
      cuStreamSynchronize(stream);
    cuMemFree(word);
  });
}

TEST(Stream, EarlyReuseOrFreeOfPinnedMemory) {
  for (bool frees : {false, true})
    expectCaught(frees ? "pinned allocation" : "changed the pinned source",
                 [&](bool planted) {
                   CUstream stream = createStream();
                   void *pinned = nullptr;
                   cuMemAllocHost(&pinned, 4);
                   cuMemcpyHtoDAsync(allocate(4), pinned, 4, stream);
                   if (!planted)
                     cuStreamSynchronize(stream);
                   if (frees)
                     cuMemFreeHost(pinned);
                   else
                     ++*static_cast<int *>(pinned);
                   cuStreamSynchronize(stream);
                 });
}

TEST(Capture, ReplaysForksAndJoins) {
  expectCaught("unordered access", [](bool planted) {
    CUstream stream = createStream();
    CUstream side = createStream();
    CUdeviceptr words = upload<int>({0, 10});
    CUfunction increment = loadIncrement();
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    waitFor(side, stream);
    launch(increment, {.stream = stream}, words);
    launch(increment, {.stream = side}, planted ? words : words + 4);
    waitFor(stream, side);
    launch(increment, {1, 2, 0, stream}, words);
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    EXPECT_OK(cuStreamEndCapture(stream, &graph));
    EXPECT_OK(cuGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 3; ++i)
      cuGraphLaunch(executable, stream);
    if (cuStreamSynchronize(stream) == CUDA_SUCCESS)
      EXPECT_EQ(download<int>(words, 2), std::vector({6, 16}));
  });
}

TEST(Capture, BranchesRunInAnOrderThatTheSeedChooses) {
  expectVariesWithSeed([] {
    static uint64_t order = 0;
    CUstream stream = createStream();
    CUstream side = createStream();
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    waitFor(side, stream);
    for (int i = 0; i < 3; ++i) {
      cuLaunchHostFunc(stream, [](void *) { order = 10 * order + 1; }, nullptr);
      cuLaunchHostFunc(side, [](void *) { order = 10 * order + 2; }, nullptr);
    }
    waitFor(stream, side);
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    cuStreamEndCapture(stream, &graph);
    cuGraphInstantiate(&executable, graph, 0);
    cuGraphLaunch(executable, stream);
    EXPECT_OK(cuStreamSynchronize(stream));
    return order;
  });
}

TEST(Capture, AddsToAGraphThatUpdatesAnother) {
  expectClean("", [] {
    openGpu();
    CUstream stream = createStream();
    CUdeviceptr words = upload<int>({0, 10});
    CUfunction increment = loadIncrement();
    auto captureTwo = [&](CUdeviceptr word) {
      CUgraph graph = nullptr;
      CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
      const CUgraphNode *last = nullptr;
      size_t count = 0;
      cuGraphCreate(&graph, 0);
      for (int part = 0; part < 2; ++part) {
        cuStreamBeginCaptureToGraph(stream, graph, last, nullptr, count,
                                    CU_STREAM_CAPTURE_MODE_GLOBAL);
        launch(increment, {.stream = stream}, word);
        cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last,
                               nullptr, &count);
        cuStreamEndCapture(stream, &graph);
      }
      return graph;
    };
    CUgraphExec executable = nullptr;
    CUgraphExecUpdateResultInfo outcome;
    EXPECT_OK(cuGraphInstantiate(&executable, captureTwo(words), 0));
    cuGraphLaunch(executable, stream);
    EXPECT_OK(cuGraphExecUpdate(executable, captureTwo(words + 4), &outcome));
    cuGraphLaunch(executable, stream);
    cuStreamSynchronize(stream);
    EXPECT_EQ(download<int>(words, 2), std::vector({2, 12}));
  });
}

void expectIllegalInCapture(const std::string &message,
                            const std::function<void(CUstream)> &call) {
  expectCaught(message, [&](bool planted) {
    CUstream stream = nullptr;
    CUgraph graph = nullptr;
    cuStreamCreate(&stream, CU_STREAM_DEFAULT);
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    if (planted)
      call(stream);
    cuStreamEndCapture(stream, &graph);
    call(stream);
  });
}

TEST(Capture, IllegalCalls) {
  expectIllegalInCapture("cuMemAlloc_v2: not allowed",
                         [](CUstream) { allocate(4); });
  expectIllegalInCapture("cuStreamSynchronize: not allowed",
                         cuStreamSynchronize);
  expectIllegalInCapture("the legacy stream is used",
                         [](CUstream) { waitFor(nullptr, nullptr); });
  expectIllegalInCapture("recorded during a capture", [](CUstream stream) {
    CUevent event = nullptr;
    cuEventCreate(&event, 0);
    cuEventRecord(event, stream);
    cuEventQuery(event);
  });
  expectIllegalInCapture("has not joined", [](CUstream stream) {
    CUstream side = createStream();
    waitFor(side, stream);
    cuLaunchHostFunc(side, [](void *) {}, nullptr);
  });
}

TEST(Capture, AnIllegalCallSpoilsOnlyTheCapture) {
  runScenario(
      "",
      [] {
        openGpu();
        CUstream stream = createStream();
        CUdeviceptr word = upload<int>({0});
        CUfunction increment = loadIncrement();
        CUgraph graph = nullptr;
        CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
        cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
        EXPECT_OK(launch(increment, {.stream = stream}, word));
        EXPECT_EQ(cuStreamSynchronize(stream),
                  CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        EXPECT_OK(cuStreamIsCapturing(stream, &status));
        EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
        EXPECT_EQ(launch(increment, {.stream = stream}, word),
                  CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        EXPECT_EQ(cuStreamEndCapture(stream, &graph),
                  CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        EXPECT_EQ(graph, nullptr);
        EXPECT_OK(launch(increment, {.stream = stream}, word));
        EXPECT_OK(cuStreamSynchronize(stream));
        EXPECT_EQ(download<int>(word, 1)[0], 1);
      },
      // A failed expectation would give 3.
      [](const Outcome &outcome) {
        EXPECT_EQ(outcome.status, 1) << outcome.output;
      });
}

} // namespace
} // namespace hloc::gpusim
