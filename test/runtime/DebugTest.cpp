#include "test/runtime/TestArtifact.h"
#include "test/runtime/TestFiles.h"

#include <cmath>
#include <cstring>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace hloc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kCount = 4;

/// y = x, with a probe on it; and then y is overwritten with zeros.
template <bool IsProbed>
int64_t copyAndClear(const hloc_services *services, hloc_abi_run *run,
                     void *const *buffers) {
  std::memcpy(buffers[1], buffers[0], kCount * sizeof(float));
  if (services->finish_work && services->finish_work(run, "copy", "layer/y", 1))
    return 1;
  if (IsProbed && services->probe(run, 0, 1))
    return 1;
  std::memset(buffers[1], 0, kCount * sizeof(float));
  return 0;
}

int64_t countNans(const hloc_services *, hloc_abi_run *, void *const *buffers) {
  const auto *x = static_cast<const float *>(buffers[0]);
  *static_cast<double *>(buffers[1]) = static_cast<double>(
      std::count_if(x, x + kCount, [](float v) { return std::isnan(v); }));
  return 0;
}

class DebugTest : public FolderTest {
protected:
  DebugTest() {
    model.addInput("x", HLOC_F32, kCount);
    model.addOutput("y", HLOC_F32, kCount);
    artifact = model.finish();
    probed = artifact->targets[0].programs[0];
    probed.run = copyAndClear<true>;
    statistics.addInput("tensor", HLOC_F32, kCount);
    statistics.addOutput("count", HLOC_F64, 1);
    debugging.statistics = statistics.finish()->targets[0].programs;
    artifact->debug_targets = &debugging;
  }

  Session open() {
    return orDie(Session::create(orDie(Model::fromArtifact(artifact))));
  }

  Status run(Session &session, std::vector<hloc_watch> watches) {
    options.num_watches = watches.size();
    options.watches = watches.data();
    return session.run({input(x)}, {output(y)}, options);
  }

  static Sink collectInto(std::vector<std::string> &lines) {
    SinkOptions settings;
    settings.state = &lines;
    settings.callback = [](void *state, const hloc_record *record) {
      static_cast<std::vector<std::string> *>(state)->push_back(
          std::to_string(record->run) + " " + record->tensor->name + " " +
          std::to_string(record->data
                             ? static_cast<int64_t>(
                                   *static_cast<const float *>(record->data))
                             : record->summary.nan_count));
    };
    return orDie(Sink::create(settings));
  }

  static hloc_watch watch(const char *glob, uint32_t debugOps,
                          const std::vector<hloc_sink *> &sinks) {
    return {sizeof(hloc_watch), debugOps, glob, sinks.size(), sinks.data()};
  }

  TestArtifact model{HLOC_TARGET_CPU, copyAndClear<false>};
  TestArtifact statistics{HLOC_TARGET_CPU, countNans};
  hloc_artifact *artifact;
  hloc_abi_program probed;
  const char *name = "layer/y";
  hloc_abi_probe probe = {{name, 0, HLOC_F32, 1, &kCount, -1},
                          "copy",
                          "f.py:1",
                          1,
                          &name,
                          HLOC_ORIGIN_COMPUTED};
  hloc_abi_probe_site site = {0, 1, 0, -1};
  hloc_abi_debug_entry entry = {nullptr, nullptr, &probed, 1,
                                1,       &probe,  1,       &site};
  hloc_abi_debug_target debugging = {
      &entry, HLOC_DEBUG_IDENTITY | HLOC_DEBUG_NAN_COUNT, 1};
  std::vector<float> x = {7, NAN, NAN, 1}, y = {1, 1, 1, 1};
  RunOptions options;
};

TEST_F(DebugTest, EachSinkGetsWhatItsWatchesAskOnce) {
  Session session = open();
  std::vector<std::string> first, second;
  Sink a = collectInto(first), b = collectInto(second);
  ASSERT_THAT(run(session, {}), IsOk());
  EXPECT_EQ(session.memorySize("cpu"), 0u);
  ASSERT_THAT(
      run(session, {watch("*", HLOC_DEBUG_NAN_COUNT, {a.get(), b.get()}),
                    watch("layer/?", HLOC_DEBUG_IDENTITY | HLOC_DEBUG_NAN_COUNT,
                          {b.get()})}),
      IsOk());
  ASSERT_THAT(run(session, {}), IsOk());
  EXPECT_THAT(first, ElementsAre("1 layer/y 2"));
  EXPECT_THAT(second, ElementsAre("1 layer/y 7", "1 layer/y 2"));
  EXPECT_THAT(y, ElementsAre(0, 0, 0, 0));
}

TEST_F(DebugTest, ListsItsProbes) {
  Session session = open();
  const hloc_probe_info *info = hloc_session_probe(session.get(), 0, 0);
  ASSERT_TRUE(info);
  EXPECT_STREQ(info->location, "f.py:1");
  EXPECT_EQ(info->size, 16u);
  EXPECT_FALSE(hloc_session_probe(session.get(), 0, 1));
  EXPECT_FALSE(hloc_session_probe(session.get(), 1, 0));
}

TEST_F(DebugTest, RefusesABadWatchBeforeTheRun) {
  Session session = open();
  std::vector<std::string> lines;
  Sink sink = collectInto(lines);
  auto refuses = [](const char *words) {
    return Fails(HLOC_ERROR_INVALID_ARGUMENT, words);
  };
  EXPECT_THAT(run(session, {watch("layre", HLOC_DEBUG_IDENTITY, {sink.get()})}),
              refuses("the nearest are 'layer/y'"));
  EXPECT_THAT(run(session, {watch("*", HLOC_DEBUG_SUMMARY, {sink.get()})}),
              refuses("debug_ops 4"));
  EXPECT_THAT(run(session, {watch("*", HLOC_DEBUG_IDENTITY, {})}),
              refuses("has no sink"));
  EXPECT_THAT(run(session, {watch(nullptr, HLOC_DEBUG_IDENTITY, {sink.get()})}),
              refuses("'glob' is null"));
  EXPECT_THAT(run(session, {hloc_watch()}), refuses("struct_size"));
  EXPECT_THAT(y, ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(Sink::create({}).error(), refuses("either a url or a callback"));
}

TEST_F(DebugTest, AnArtifactWithoutProbesIsNotWatched) {
  artifact->debug_targets = nullptr;
  Session session = open();
  std::vector<std::string> lines;
  Sink sink = collectInto(lines);
  EXPECT_THAT(run(session, {watch("*", HLOC_DEBUG_IDENTITY, {sink.get()})}),
              Fails(HLOC_ERROR_INVALID_ARGUMENT, "compile it with --probe"));
  EXPECT_THAT(run(session, {}), IsOk());
}

TEST_F(DebugTest, AListenerThatStopsReadingDoesNotHangTheRun) {
  int listener = socket(AF_INET, SOCK_STREAM, 0), room = 1024;
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room));
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr *>(&address), size), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  getsockname(listener, reinterpret_cast<sockaddr *>(&address), &size);
  std::string url =
      "tcp://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  SinkOptions settings;
  settings.url = url.c_str();
  settings.timeout_ms = 30;
  Sink sink = orDie(Sink::create(settings));

  // Far more than the kernel will queue.
  std::string longName(1 << 20, 'n');
  probe.tensor.name = longName.c_str();
  Session session = open();
  for (int i = 0; i < 64; ++i)
    ASSERT_THAT(run(session, {watch("*", HLOC_DEBUG_IDENTITY, {sink.get()})}),
                IsOk());
  EXPECT_THAT(sink.check(),
              Fails(HLOC_ERROR_RECORDS_DROPPED,
                    "were dropped: the listener stopped taking them"));
  close(listener);
}

TEST_F(DebugTest, ADumpOverwritesNoFile) {
  std::string kept = write("000000.npy", "kept"), url = "file://" + folder;
  SinkOptions settings;
  settings.url = url.c_str();
  Sink sink = orDie(Sink::create(settings));
  Session session = open();
  ASSERT_THAT(run(session, {watch("*", HLOC_DEBUG_IDENTITY, {sink.get()})}),
              IsOk());
  EXPECT_THAT(sink.check(), IsOk());
  EXPECT_EQ(readWhole(kept), "kept");
  EXPECT_THAT(readWhole(getPath("index.jsonl")), HasSubstr("000001.npy"));
}

TEST_F(DebugTest, ReportsStepsOnlyToARunThatAsks) {
  std::vector<std::string> steps;
  Session session = open();
  options.step_state = &steps;
  options.on_step = [](void *state, const hloc_step *step) {
    static_cast<std::vector<std::string> *>(state)->push_back(
        std::string(step->kind) + " " + step->name + " " + step->device);
  };
  ASSERT_THAT(run(session, {}), IsOk());
  options.on_step = nullptr;
  ASSERT_THAT(run(session, {}), IsOk());
  EXPECT_THAT(steps, ElementsAre("copy layer/y cpu"));
}

} // namespace
} // namespace hloc
