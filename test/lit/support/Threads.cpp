// hloc-threads ARTIFACT DEVICE...
// Runs e2e/Inputs/power.pbtxt on all the devices at once, from one model.

#include "hloc/hloc.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {
using Matrix = std::array<int32_t, 9>;

void check(const hloc::Status &status) {
  if (status.ok())
    return;
  std::puts(status.message());
  std::exit(1);
}

/// Each step adds `stride` to the top right corner of the session's variable.
void walk(const hloc::Model &model, const char *device, int32_t stride) {
  auto session = hloc::Session::create(model, device);
  check(session.error());
  Matrix power = {1, 0, 0, 0, 1, 0, 0, 0, 1}, shear = power;
  shear[2] = stride;
  check(session->setVariable("power", power));
  for (int step = 0; step < 50; ++step)
    check(session->run({hloc::input(shear)}, {}));
  check(session->getVariable("power", power));
  std::printf("%s: %d\n", session->device(), power[2]);
}
} // namespace

int main(int argc, char **argv) {
  auto model = hloc::Model::load(argv[1]);
  check(model.error());
  std::vector<std::thread> threads;
  for (int i = 2; i < argc; ++i)
    threads.emplace_back(walk, std::cref(*model), argv[i], i - 1);
  for (std::thread &thread : threads)
    thread.join();
}
