// hloc-overheads TINY.so LARGE.so
//
// Prints what the runtime itself costs, as JSON: one call of the tiny model,
// the time from loading it to its first result, and the throughput of eight
// sessions of the large one as a share of one session's.

#include "hloc/hloc.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {
using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void require(const hloc::Status &status) {
  if (status.ok())
    return;
  std::fprintf(stderr, "hloc-overheads: %s\n", status.message());
  std::exit(1);
}

template <typename T>
T require(hloc::Result<T> result) {
  require(result.error());
  return std::move(*result);
}

/// A session, with zeros for its inputs.
struct Caller {
  explicit Caller(const hloc::Model &model)
      : session(require(hloc::Session::create(model))),
        inputs(allocate(model.inputs())), outputs(allocate(model.outputs())) {}

  std::vector<hloc_buffer>
  allocate(const std::vector<hloc_tensor_info> &tensors) {
    std::vector<hloc_buffer> buffers;
    for (const hloc_tensor_info &tensor : tensors) {
      hloc::Memory &block =
          memory.emplace_back(require(session.allocate(tensor.size)));
      require(block.write(std::vector<char>(tensor.size).data()));
      buffers.push_back(block.buffer());
    }
    return buffers;
  }

  void call() { require(session.run(inputs, outputs)); }

  hloc::Session session;
  std::vector<hloc::Memory> memory;
  std::vector<hloc_buffer> inputs, outputs;
};

double countCallsPerSecond(const hloc::Model &model, int sessions) {
  std::atomic<int> calls = 0;
  std::vector<std::jthread> threads(sessions);
  Clock::time_point start = Clock::now();
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (Caller caller(model); secondsSince(start) < 2; ++calls)
        caller.call();
    });
  threads.clear();
  return calls / secondsSince(start);
}
} // namespace

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  Clock::time_point start = Clock::now();
  Caller tiny(require(hloc::Model::load(argv[1])));
  tiny.call();
  double first = secondsSince(start);

  constexpr int kCalls = 3'000'000;
  start = Clock::now();
  for (int i = 0; i < kCalls; ++i)
    tiny.call();
  double each = secondsSince(start) / kCalls;

  hloc::Model large = require(hloc::Model::load(argv[2]));
  double alone = countCallsPerSecond(large, 1);
  std::printf(
      "{\"call_ns\": %.0f, \"first_result_ms\": %.2f, \"shared\": %.2f}\n",
      each * 1e9, first * 1e3, countCallsPerSecond(large, 8) / alone);
}
