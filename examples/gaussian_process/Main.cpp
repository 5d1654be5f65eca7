// gp_demo [cpu | gpu:N]
//
// Fits a Gaussian process to 256 samples of a sine, and asks it about eight
// points. The model is linked in: nothing is loaded or compiled at run time.

#include "gp.h"
#include "hloc/hloc.hpp"

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>

namespace {
struct Answer {
  double mean, variance;
};

constexpr Answer kJaxAnswers[] = {
#include "jax_answer.inc"
};
constexpr double kTolerance = 1e-4;

int report(const hloc::Status &error) {
  std::fprintf(stderr, "gp_demo: %s\n", error.message());
  return 1;
}
} // namespace

int main(int argc, char **argv) {
  auto model = hloc::Model::fromArtifact(gp_artifact());
  if (!model)
    return report(model.error());
  auto session = hloc::Session::create(*model, argc > 1 ? argv[1] : "cpu");
  if (!session)
    return report(session.error());

  std::array<float, GP_INPUT_0_ELEMENTS> x, y;
  std::array<float, GP_INPUT_2_ELEMENTS> queries, mean, variance;
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = float(i) / 32;
    y[i] = std::sin(x[i]);
  }
  for (size_t i = 0; i < queries.size(); ++i)
    queries[i] = 1.5F * float(i);

  // The first run also warms the caches.
  std::chrono::duration<double, std::micro> elapsed{};
  for (int run = 0; run < 2; ++run) {
    auto start = std::chrono::steady_clock::now();
    hloc::Status status =
        session->run({hloc::input(x), hloc::input(y), hloc::input(queries)},
                     {hloc::output(mean), hloc::output(variance)});
    if (!status.ok())
      return report(status);
    elapsed = std::chrono::steady_clock::now() - start;
  }

  bool agrees = true;
  std::printf("    x      mean  variance   JAX's mean\n");
  for (size_t i = 0; i < queries.size(); ++i) {
    Answer jax = kJaxAnswers[i];
    std::printf("%5.1f %9.5f %9.5f %12.5f\n", queries[i], mean[i], variance[i],
                jax.mean);
    agrees &= std::abs(mean[i] - jax.mean) < kTolerance &&
              std::abs(variance[i] - jax.variance) < kTolerance;
  }
  std::printf("%s JAX, on %s, in %.0f us\n",
              agrees ? "Agrees with" : "DIFFERS from", session->device(),
              elapsed.count());
  return agrees ? 0 : 1;
}
