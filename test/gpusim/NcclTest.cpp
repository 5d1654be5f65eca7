// NCCL, with ranks in threads, in processes, or all in one thread.

#include "test/gpusim/Scenario.h"

#include <nccl.h>

#include <cmath>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace hloc::gpusim {
namespace {

using namespace std::chrono_literals;

struct Rank {
  /// Opens the GPU of that number, and has four words: `number` + 1, 0, 0, 0.
  Rank(int number, int size, ncclUniqueId id) : number(number) {
    openGpu(number);
    stream = createStream();
    words = upload<int>({number + 1, 0, 0, 0});
    ncclCommInitRank(&all, size, id, number);
  }

  void *getWord(int index) const { return asPointer(words + 4 * index); }
  /// Of the first word, in place.
  ncclResult_t sum(ncclComm_t communicator = nullptr) const {
    return ncclAllReduce(getWord(0), getWord(0), 1, ncclInt32, ncclSum,
                         communicator ? communicator : all, stream);
  }
  /// Waits, and checks the word unless there has been a fault.
  void expectWord(int index, int expected) const {
    int word = 0;
    if (cuStreamSynchronize(stream) == CUDA_SUCCESS &&
        cuMemcpyDtoH(&word, words + 4 * index, 4) == CUDA_SUCCESS)
      EXPECT_EQ(word, expected) << "on rank " << number;
  }
  CUgraph capture(const std::function<void()> &calls) const {
    CUgraph graph = nullptr;
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    calls();
    cuStreamEndCapture(stream, &graph);
    return graph;
  }
  CUgraph captureSum() const {
    return capture([&] { sum(); });
  }
  CUgraphExec launch(CUgraph graph) const {
    CUgraphExec executable = nullptr;
    cuGraphInstantiate(&executable, graph, 0);
    cuGraphLaunch(executable, stream);
    return executable;
  }

  int number;
  ncclComm_t all = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr words = 0;
};

using RankBody = std::function<void(Rank &)>;

void inThreads(int size, const RankBody &body) {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int number = 0; number < size; ++number)
    threads.emplace_back([=] {
      Rank rank(number, size, id);
      body(rank);
    });
}

/// Rank 1 is a child process.
void inTwoProcesses(const RankBody &body) {
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  pid_t child = fork();
  Rank rank(child == 0, 2, id);
  body(rank);
  if (child == 0)
    _exit(testing::Test::HasFailure());
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

/// As expectCaught, on two ranks in threads.
void expectCaughtOnRanks(const std::string &message,
                         const std::function<void(Rank &, bool)> &body) {
  expectCaught(message, [&](bool planted) {
    inThreads(2, [&](Rank &rank) {
      body(rank, planted);
      cuStreamSynchronize(rank.stream);
    });
  });
}

void expectFault(const std::string &options, const std::string &message,
                 const std::function<void()> &body) {
  runScenario(options, body, [&](const Outcome &outcome) {
    EXPECT_EQ(outcome.status, 1) << outcome.output;
    EXPECT_NE(outcome.output.find(message), std::string::npos)
        << outcome.output;
  });
}

CUgraphNode addNode(CUgraph graph, CUgraph child,
                    const std::vector<CUgraphNode> &dependencies) {
  CUgraphNodeParams parameters = {};
  parameters.type = child ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_EMPTY;
  parameters.graph.graph = child;
  CUgraphNode node = nullptr;
  cuGraphAddNode(&node, graph, dependencies.data(), nullptr,
                 dependencies.size(), &parameters);
  return node;
}

CUgraph createGraph() {
  CUgraph graph = nullptr;
  cuGraphCreate(&graph, 0);
  return graph;
}

/// Rank r gives r + 1 and -2 (r + 1), on three ranks.
template <typename T>
void expectReductions(const Rank &rank, ncclDataType_t type) {
  T own = rank.number + 1;
  CUdeviceptr input = upload<T>({own, -2 * own});
  CUdeviceptr output = allocate(2 * sizeof(T));
  const std::pair<ncclRedOp_t, std::vector<T>> cases[] = {{ncclSum, {6, -12}},
                                                          {ncclProd, {6, -48}},
                                                          {ncclMax, {3, -2}},
                                                          {ncclMin, {1, -6}}};
  for (const auto &[reduction, expected] : cases) {
    EXPECT_OK(ncclAllReduce(asPointer(input), asPointer(output), 2, type,
                            reduction, rank.all, nullptr));
    EXPECT_EQ(download<T>(output, 2), expected);
  }
}

TEST(Nccl, Reductions) {
  expectClean("--gpus 3", [] {
    inThreads(3, [](Rank &rank) {
      expectReductions<float>(rank, ncclFloat32);
      expectReductions<double>(rank, ncclFloat64);
      expectReductions<int32_t>(rank, ncclInt32);
      expectReductions<int64_t>(rank, ncclInt64);
      auto reduceOne = [&]<typename T>(std::vector<T> byRank,
                                       ncclDataType_t type,
                                       ncclRedOp_t reduction) {
        CUdeviceptr value = upload<T>({byRank[rank.number]});
        ncclAllReduce(asPointer(value), asPointer(value), 1, type, reduction,
                      rank.all, nullptr);
        return download<T>(value, 1)[0];
      };
      EXPECT_EQ(reduceOne(std::vector{1.0F, NAN, 2.0F}, ncclFloat32, ncclMax),
                2);
      EXPECT_EQ(reduceOne(std::vector{3.0, 6.0, 12.0}, ncclFloat64, ncclAvg),
                7);
      EXPECT_EQ(reduceOne(std::vector{-1, -2, -4}, ncclInt32, ncclAvg), -2);
      // 1 + 2 + 3 in f16 and in bf16.
      EXPECT_EQ(reduceOne(std::vector<uint16_t>{0x3c00, 0x4000, 0x4200},
                          ncclFloat16, ncclSum),
                0x4600);
      EXPECT_EQ(reduceOne(std::vector<uint16_t>{0x3f80, 0x4000, 0x4040},
                          ncclBfloat16, ncclSum),
                0x40c0);
    });
  });
}

TEST(Nccl, MovesEachPartToItsPlace) {
  expectClean("--gpus 3", [] {
    inThreads(3, [](Rank &rank) {
      int own = rank.number;
      void *in = asPointer(upload<int>({10 * own, 10 * own + 1, 10 * own + 2}));
      CUdeviceptr output = allocate(12);
      void *out = asPointer(output);
      auto expect = [&](ncclResult_t status, const std::vector<int> &expected) {
        EXPECT_OK(status);
        EXPECT_EQ(download<int>(output, expected.size()), expected);
      };
      expect(ncclAllGather(in, out, 1, ncclInt, rank.all, nullptr),
             {0, 10, 20});
      expect(ncclReduceScatter(in, out, 1, ncclInt, ncclSum, rank.all, nullptr),
             {30 + 3 * own});
      expect(ncclAlltoAll(in, out, 1, ncclInt, rank.all, nullptr),
             {own, 10 + own, 20 + own});
      expect(ncclScatter(in, out, 1, ncclInt, 2, rank.all, nullptr),
             {20 + own});
      expect(ncclBroadcast(own == 1 ? in : nullptr, out, 2, ncclInt, 1,
                           rank.all, nullptr),
             {10, 11});
      expect(ncclReduce(in, out, 1, ncclInt, ncclSum, 1, rank.all, nullptr),
             {own == 1 ? 30 : 10});
      expect(ncclGather(in, out, 1, ncclInt, 2, rank.all, nullptr),
             {own == 2   ? 0
              : own == 1 ? 30
                         : 10,
              own == 2 ? 10 : 11});

      ncclGroupStart();
      ncclSend(in, 4, ncclUint8, (own + 1) % 3, rank.all, nullptr);
      ncclSend(in, 4, ncclUint8, own, rank.all, rank.stream);
      ncclRecv(out, 4, ncclUint8, (own + 2) % 3, rank.all, rank.stream);
      ncclRecv(asPointer(output + 4), 4, ncclUint8, own, rank.all, nullptr);
      expect(ncclGroupEnd(), {10 * ((own + 2) % 3), 10 * own});
      EXPECT_OK(ncclCommDestroy(rank.all));
    });
  });
}

TEST(Nccl, SplitsByColorAndKey) {
  expectClean("--gpus 5", [] {
    inThreads(5, [](Rank &rank) {
      ncclComm_t part = rank.all;
      int color = rank.number == 4 ? NCCL_SPLIT_NOCOLOR : rank.number % 2;
      EXPECT_OK(ncclCommSplit(rank.all, color, -rank.number, &part, nullptr));
      if (rank.number == 4) {
        EXPECT_EQ(part, nullptr);
        return;
      }
      int size = 0, number = -1;
      EXPECT_OK(ncclCommCount(part, &size));
      EXPECT_OK(ncclCommUserRank(part, &number));
      EXPECT_EQ(size, 2);
      EXPECT_EQ(number, rank.number < 2);
      EXPECT_OK(rank.sum(part));
      rank.expectWord(0, color == 0 ? 1 + 3 : 2 + 4);
    });
  });
}

TEST(Nccl, ProcessesMeetAndAreCountedTogether) {
  runScenario(
      "--gpus 2 --stats /dev/stdout",
      [] {
        int ends[2];
        ASSERT_EQ(pipe(ends), 0);
        inTwoProcesses([&](Rank &rank) {
          char signal = 0;
          EXPECT_OK(rank.sum());
          // Rank 1's work must run while its host waits for rank 0.
          if (rank.number == 1)
            EXPECT_EQ(read(ends[0], &signal, 1), 1);
          rank.expectWord(0, 3);
          EXPECT_EQ(write(ends[1], &signal, 1), 1);
        });
      },
      [](const Outcome &outcome) {
        EXPECT_EQ(outcome.status, 0) << outcome.output;
        EXPECT_NE(outcome.output.find(
                      R"({"ncclAllReduce": 2}, "devices_used": [0, 1])"),
                  std::string::npos)
            << outcome.output;
      });
}

TEST(Nccl, OneThreadNeedsAGroup) {
  expectCaught(
      "one thread calls for rank 0 and then makes rank 1's ncclAllReduce",
      [](bool planted) {
        ncclComm_t ranks[2];
        CUdeviceptr words[2];
        EXPECT_OK(ncclCommInitAll(ranks, 2, nullptr));
        for (int rank : {0, 1}) {
          openGpu(rank);
          words[rank] = upload<int>({rank + 1});
        }
        if (!planted)
          ncclGroupStart();
        for (int rank : {0, 1})
          ncclAllReduce(asPointer(words[rank]), asPointer(words[rank]), 1,
                        ncclInt, ncclSum, ranks[rank], nullptr);
        if (ncclGroupEnd() == ncclSuccess)
          EXPECT_EQ(download<int>(words[1], 1)[0], 3);
      });
}

TEST(Nccl, UnbalancedGroups) {
  for (bool starts : {false, true})
    expectCaught(starts ? "ended with no ncclGroupEnd" : "no ncclGroupStart",
                 [&](bool planted) {
                   if (starts || !planted)
                     ncclGroupStart();
                   if (!starts || !planted)
                     ncclGroupEnd();
                 });
}

TEST(Nccl, MismatchedCalls) {
  auto expectMismatch = [](const char *message, size_t count,
                           ncclDataType_t type, ncclRedOp_t reduction) {
    expectCaughtOnRanks(message, [&](Rank &rank, bool planted) {
      if (planted && rank.number == 1)
        ncclAllReduce(rank.getWord(0), rank.getWord(0), count, type, reduction,
                      rank.all, rank.stream);
      else
        rank.sum();
    });
  };
  expectMismatch("rank 1's ncclAllReduce(2 x ncclInt32, ncclSum)", 2, ncclInt,
                 ncclSum);
  expectMismatch("rank 1's ncclAllReduce(1 x ncclFloat32, ncclSum)", 1,
                 ncclFloat, ncclSum);
  expectMismatch("rank 1's ncclAllReduce(1 x ncclInt32, ncclMax)", 1, ncclInt,
                 ncclMax);
  expectCaughtOnRanks("mismatched calls", [](Rank &rank, bool planted) {
    if (planted && rank.number == 1)
      rank.sum();
    else
      ncclAllGather(rank.getWord(0), rank.getWord(2), 1, ncclInt, rank.all,
                    rank.stream);
  });
  expectCaughtOnRanks(
      "rank 1's ncclRecv(8 x ncclUint8) meets rank 0's ncclSend(4 x ncclUint8)",
      [](Rank &rank, bool planted) {
        if (rank.number == 0)
          ncclSend(rank.getWord(0), 4, ncclUint8, 1, rank.all, rank.stream);
        else
          ncclRecv(rank.getWord(0), planted ? 8 : 4, ncclUint8, 0, rank.all,
                   rank.stream);
        rank.expectWord(0, 1);
      });
}

TEST(Nccl, SendsInACycleNeedAGroup) {
  for (bool toSelf : {false, true})
    expectCaughtOnRanks(
        "; put sends and receives that need each other",
        [&](Rank &rank, bool planted) {
          int peer = toSelf ? rank.number : 1 - rank.number;
          if (!planted)
            ncclGroupStart();
          ncclSend(rank.getWord(0), 1, ncclInt, peer, rank.all, rank.stream);
          ncclRecv(rank.getWord(1), 1, ncclInt, peer, rank.all, rank.stream);
          if (!planted)
            ncclGroupEnd();
          rank.expectWord(1, peer + 1);
        });
}

void sumOnTwoCommunicators(Rank &rank, bool inOtherOrders) {
  ncclComm_t order[] = {rank.all, nullptr};
  ncclCommSplit(rank.all, 0, 0, &order[1], nullptr);
  if (inOtherOrders && rank.number == 1)
    std::swap(order[0], order[1]);
  for (ncclComm_t communicator : order)
    rank.sum(communicator);
  rank.expectWord(0, 6);
}

TEST(Nccl, CommunicatorsInDifferentOrders) {
  const char *message =
      "on communicator 2; all ranks must make their calls in the same order";
  expectCaughtOnRanks(message, sumOnTwoCommunicators);
  expectFault("--gpus 2", message, [] {
    inTwoProcesses([](Rank &rank) { sumOnTwoCommunicators(rank, true); });
  });
}

TEST(Nccl, APeerThatHasGone) {
  expectCaughtOnRanks("waits for rank 1, which has destroyed its communicator",
                      [](Rank &rank, bool planted) {
                        if (!planted || rank.number == 0)
                          rank.sum();
                        ncclCommDestroy(rank.all);
                      });
  auto sumOnRankZero = [](Rank &rank) {
    if (rank.number == 0)
      rank.sum();
  };
  // The work runs when the process ends.
  for (bool forks : {false, true})
    expectFault("--gpus 2", "waits for rank 1, which has exited", [&] {
      forks ? inTwoProcesses(sumOnRankZero) : inThreads(2, sumOnRankZero);
    });
}

TEST(Nccl, APeerThatNeverCalls) {
  const char *options = "--gpus 2 --nccl-timeout 200";
  expectFault(options, "waits for rank 1, which has not joined in 200 ms", [] {
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    Rank rank(0, 2, id);
  });
  expectFault(options,
              "waits for rank 1, which has made no such call in 200 ms", [] {
                inThreads(2, [](Rank &rank) {
                  if (rank.number == 0 && rank.sum() == ncclSuccess)
                    cuStreamSynchronize(rank.stream);
                });
              });
}

TEST(Nccl, ABusyPeerIsNoDeadlock) {
  expectClean("--gpus 2 --nccl-timeout 300", [] {
    inTwoProcesses([](Rank &rank) {
      if (rank.number == 1) {
        cuLaunchHostFunc(
            rank.stream, [](void *) { std::this_thread::sleep_for(600ms); },
            nullptr);
        cuStreamSynchronize(rank.stream);
      }
      EXPECT_OK(rank.sum());
      rank.expectWord(0, 3);
    });
  });
}

TEST(Nccl, AGroupWaitsForItsLastPeer) {
  expectClean("--gpus 3", [] {
    inThreads(3, [](Rank &rank) {
      if (rank.number == 2)
        std::this_thread::sleep_for(50ms);
      ncclGroupStart();
      if (rank.number != 0)
        ncclRecv(rank.getWord(0), 1, ncclInt, 0, rank.all, rank.stream);
      else
        for (int peer : {1, 2})
          ncclSend(rank.getWord(0), 1, ncclInt, peer, rank.all, rank.stream);
      EXPECT_OK(ncclGroupEnd());
      rank.expectWord(0, 1);
    });
  });
}

TEST(Nccl, APeerThatHasFailed) {
  auto failRankOne = [](const std::function<void(Rank &)> &fail) {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    inTwoProcesses([&](Rank &rank) {
      char signal = 0;
      if (rank.number == 1) {
        fail(rank);
        EXPECT_EQ(read(ends[0], &signal, 1), 1);
        return;
      }
      rank.sum();
      EXPECT_NE(cuStreamSynchronize(rank.stream), CUDA_SUCCESS);
      EXPECT_EQ(write(ends[1], &signal, 1), 1);
    });
  };
  expectFault("--gpus 2", "rank 1, which has had a fault",
              [&] { failRankOne([](Rank &) { allocate(0); }); });
  expectFault("--gpus 2 --nccl-timeout 200",
              "rank 1, which has been aborted for 200 ms", [&] {
                failRankOne([](Rank &rank) { ncclCommAbort(rank.all); });
              });
}

TEST(Nccl, AbortReleasesAThread) {
  const std::function<void(Rank &)> waits[] = {
      [](Rank &rank) {
        rank.sum();
        EXPECT_OK(cuStreamSynchronize(rank.stream));
      },
      [](Rank &rank) {
        CUgraph graph = rank.captureSum();
        CUgraphExec executable = rank.launch(graph);
        while (cuStreamQuery(rank.stream) == CUDA_ERROR_NOT_READY)
          std::this_thread::yield();
        EXPECT_OK(cuGraphDestroy(graph));
        EXPECT_OK(cuGraphExecDestroy(executable));
      },
      [](Rank &rank) {
        ncclComm_t part = nullptr;
        EXPECT_NE(ncclCommSplit(rank.all, 0, 0, &part, nullptr), ncclSuccess);
      }};
  for (const auto &wait : waits)
    expectClean("--gpus 2", [&] {
      inThreads(2, [&](Rank &rank) {
        if (rank.number == 1) {
          EXPECT_OK(ncclCommAbort(rank.all));
          return;
        }
        std::jthread watchdog([&] {
          ncclResult_t error = ncclSuccess;
          while (error == ncclSuccess) {
            std::this_thread::sleep_for(1ms);
            ncclCommGetAsyncError(rank.all, &error);
          }
          EXPECT_EQ(error, ncclRemoteError);
          EXPECT_OK(ncclCommAbort(rank.all));
        });
        wait(rank);
      });
    });
}

TEST(Nccl, GraphsMustGoBeforeTheirCommunicator) {
  expectCaughtOnRanks("a graph still has calls of rank",
                      [](Rank &rank, bool planted) {
                        CUgraph graph = rank.captureSum();
                        CUgraphExec executable = rank.launch(graph);
                        cuGraphDestroy(graph);
                        if (!planted)
                          cuGraphExecDestroy(executable);
                        ncclCommDestroy(rank.all);
                        rank.expectWord(0, 3);
                      });
  expectFault("--nccl-timeout 50",
              "ncclCommAbort: deadlock: it returns only when the graphs", [] {
                inThreads(1, [](Rank &rank) {
                  rank.captureSum();
                  ncclCommAbort(rank.all);
                });
              });
}

TEST(Nccl, TwoRanksOnOneGpu) {
  expectCaught("ranks 0 and 1 are both on GPU 1", [](bool planted) {
    ncclComm_t ranks[2];
    int devices[] = {1, planted};
    if (ncclCommInitAll(ranks, 2, devices) != ncclSuccess)
      EXPECT_TRUE(
          std::string(ncclGetLastError(nullptr)).ends_with("a GPU of its own"));
  });
}

TEST(Nccl, BadArguments) {
  auto expectBad =
      [](const char *message,
         const std::function<void(void *&, void *&, CUstream &)> &spoil) {
        expectCaught(message, [&](bool planted) {
          ncclComm_t communicator = nullptr;
          ncclCommInitAll(&communicator, 1, nullptr);
          void *input = asPointer(upload<int>({1, 2, 3}));
          void *output = asPointer(allocate(8));
          CUstream stream = createStream();
          if (planted)
            spoil(input, output, stream);
          ncclAllReduce(input, output, 2, ncclInt, ncclSum, communicator,
                        stream);
        });
      };
  expectBad("or a host pointer", [](void *&input, void *&output, CUstream &) {
    input = static_cast<void *>(&output);
  });
  expectBad("the receive buffer: out of bounds",
            [](void *&, void *&output, CUstream &) {
              output = asPointer(allocate(4));
            });
  expectBad("the send buffer: reads uninitialised",
            [](void *&input, void *&, CUstream &) {
              input = asPointer(allocate(8));
            });
  expectBad("the buffers overlap", [](void *&input, void *&output, CUstream &) {
    output = static_cast<int *>(input) + 1;
  });
  expectBad("the receive buffer is on GPU 1",
            [](void *&, void *&output, CUstream &) {
              openGpu(1);
              output = asPointer(allocate(8));
            });
  expectBad("the stream belongs to a context on GPU 1",
            [](void *&, void *&, CUstream &stream) {
              openGpu(1);
              stream = createStream();
            });
  expectCaught("the id is not from ncclGetUniqueId", [](bool planted) {
    ncclUniqueId id = {};
    if (!planted)
      ncclGetUniqueId(&id);
    Rank rank(0, 1, id);
  });
  expectCaughtOnRanks("uses in the same group", [](Rank &rank, bool planted) {
    ncclGroupStart();
    ncclSend(rank.getWord(0), 1, ncclInt, 1 - rank.number, rank.all,
             rank.stream);
    ncclRecv(rank.getWord(planted ? 0 : 1), 1, ncclInt, 1 - rank.number,
             rank.all, rank.stream);
    ncclGroupEnd();
  });
}

TEST(Nccl, CaptureIsCollective) {
  expectCaughtOnRanks(
      "rank 0's ncclAllReduce(1 x ncclInt32, ncclSum) was captured",
      [](Rank &rank, bool planted) {
        if (planted && rank.number == 1)
          rank.sum();
        else
          rank.launch(rank.captureSum());
      });
  expectCaughtOnRanks(
      "ranks must capture together", [](Rank &rank, bool planted) {
        CUgraph graphs[] = {rank.captureSum(), rank.captureSum()};
        rank.launch(graphs[planted ? rank.number : 1]);
      });
}

TEST(Nccl, ChildGraphsRunBesideKernels) {
  for (bool races : {true, false})
    expectCaughtOnRanks(
        races ? "unordered access"
              : "nothing in the graph orders ncclAllReduce",
        [&](Rank &rank, bool planted) {
          CUfunction increment = loadKernel(wrapKernel(
              "ld.b32 %r1, [own]; add.u32 %r1, %r1, 1; st.b32 [own], %r1;"));
          auto captureIncrement = [&](int word) {
            return rank.capture([&] {
              launch(increment, {.stream = rank.stream}, rank.words + 4 * word);
            });
          };
          CUgraph graph = createGraph(), sum = rank.captureSum();
          CUgraphNode before = addNode(graph, captureIncrement(0), {});
          CUgraphNode first = addNode(graph, sum, {before});
          CUgraphNode beside = addNode(
              graph, captureIncrement(planted && races ? 0 : 1), {before});
          CUgraphNode second =
              addNode(graph, sum,
                      planted && !races ? std::vector{beside}
                                        : std::vector{beside, first});
          beside = addNode(graph, captureIncrement(1), {beside});
          addNode(graph, captureIncrement(0),
                  {addNode(graph, nullptr, {beside, second})});
          cuGraphLaunch(rank.launch(graph), rank.stream);
          // The first launch leaves 2 (2 + 3) + 1.
          rank.expectWord(0, 2 * (12 + 12) + 1);
          rank.expectWord(1, 4);
        });
}

TEST(Nccl, NotInAConditionalsBody) {
  expectCaughtOnRanks(
      "a conditional node's body has NCCL work", [](Rank &rank, bool planted) {
        CUgraph graph = createGraph();
        CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
        CUDA_CONDITIONAL_NODE_PARAMS &conditional = parameters.conditional;
        conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1};
        cuCtxGetCurrent(&conditional.ctx);
        cuGraphConditionalHandleCreate(&conditional.handle, graph,
                                       conditional.ctx, 1,
                                       CU_GRAPH_COND_ASSIGN_DEFAULT);
        CUgraphNode node = nullptr;
        if (cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters) !=
            CUDA_SUCCESS)
          return;
        addNode(planted ? conditional.phGraph_out[0] : graph, rank.captureSum(),
                {});
        rank.launch(graph);
        rank.expectWord(0, 3);
      });
}

} // namespace
} // namespace hloc::gpusim
