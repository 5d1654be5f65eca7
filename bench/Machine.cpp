// Prints this machine's limits on all its processors, as JSON: the peak of f32
// FMAs, and the bandwidth of a copy too large for the caches.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

#ifdef __AVX512F__
using Vector = float __attribute__((vector_size(64)));
#else
using Vector = float __attribute__((vector_size(32)));
#endif

constexpr int kChains = 12;
constexpr long kSteps = 20'000'000;
constexpr size_t kCopiedBytes = 256 << 20;

/// The best of a few tries, in seconds, of `work(thread)` on every processor.
template <typename Work>
static double timeOnAll(unsigned count, Work work) {
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int attempt = 0; attempt < 7; ++attempt) {
    auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> threads(count);
    for (unsigned i = 0; i < count; ++i)
      threads[i] = std::jthread(work, i);
    threads.clear();
    best = std::min<decltype(best)>(best,
                                    std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

static void multiply(unsigned) {
  Vector sums[kChains] = {}, factor = Vector{} + 0.5F;
  for (long step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector &sum : sums) {
      sum = sum * factor + factor;
      // So that the chains are neither merged nor dropped.
      asm volatile("" : "+v"(sum));
    }
  }
}

int main() {
  unsigned count = std::thread::hardware_concurrency();
  double flops =
      2.0 * kSteps * kChains * sizeof(Vector) / sizeof(float) * count;
  std::vector<char> from(kCopiedBytes, 1), to(kCopiedBytes, 2);
  size_t share = kCopiedBytes / count;
  double copying = timeOnAll(count, [&](unsigned i) {
    std::memcpy(&to[i * share], &from[i * share], share);
  });
  std::printf("{\"threads\": %u, \"gflops\": %.1f, \"gbytes\": %.1f}\n", count,
              flops / timeOnAll(count, multiply) / 1e9,
              2 * kCopiedBytes / copying / 1e9);
}
