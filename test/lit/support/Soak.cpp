// hloc-soak ARTIFACT RUNS LOADS
// Runs examples/cmake/layer.mlir, then loads and unloads it, and prints by how
// much each made the process grow.

#include "hloc/hloc.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <malloc.h>

namespace {
struct Footprint {
  long heapBytes, mappedPages, openFiles;
};

Footprint measure() {
  Footprint now = {};
  std::ifstream("/proc/self/statm") >> now.mappedPages;
  now.openFiles =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  now.heapBytes = static_cast<long>(mallinfo2().uordblks);
  return now;
}

void require(bool holds, const char *otherwise) {
  if (holds)
    return;
  std::puts(otherwise);
  std::exit(1);
}

hloc::Session open(const char *path) {
  auto model = hloc::Model::load(path);
  require(model.ok(), model.error().message());
  hloc::SessionOptions options;
  options.num_threads = 2;
  auto session = hloc::Session::create(*model, options);
  require(session.ok(), session.error().message());
  return std::move(*session);
}

void run(hloc::Session &session) {
  std::array<float, 3> x = {1, 2, 3};
  std::array<float, 2> y = {};
  hloc::Status status = session.run({hloc::input(x)}, {hloc::output(y)});
  require(status.ok() && y[0] == 14, status.message());
}

/// The first steps fill the caches of malloc and of the loader.
template <typename Step>
void soak(const char *what, const char *count, Step step) {
  for (int i = 0; i < 100; ++i) {
    step();
    measure();
  }
  Footprint before = measure();
  for (long i = std::strtol(count, nullptr, 10); i > 0; --i)
    step();
  Footprint after = measure();
  std::printf("%s %s: %ld bytes, %ld pages, %ld files\n", count, what,
              after.heapBytes - before.heapBytes,
              after.mappedPages - before.mappedPages,
              after.openFiles - before.openFiles);
}
} // namespace

int main(int, char **argv) {
  {
    hloc::Session session = open(argv[1]);
    soak("runs", argv[2], [&] { run(session); });
  }
  soak("loads", argv[3], [&] {
    hloc::Session session = open(argv[1]);
    run(session);
  });
}
