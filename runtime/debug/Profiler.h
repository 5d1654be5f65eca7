// Times the steps of one run.

#ifndef HLOC_RUNTIME_DEBUG_PROFILER_H
#define HLOC_RUNTIME_DEBUG_PROFILER_H

#include "hloc/debug.h"
#include "runtime/execution/Runner.h"

#include <chrono>

namespace hloc::runtime {

class Profiler final : public Observer {
public:
  Profiler(const Devices &devices, const hloc_abi_program &program,
           const hloc_abi_debug_entry &debugging,
           const hloc_run_options &options)
      : devices(devices), program(program), debugging(debugging),
        options(options) {}

  Status begin() override {
    HLOC_TRY(waitForDevices());
    resumed = Clock::now();
    return {};
  }

  /// The clock stands still while the application hears of the step.
  Status finishStep(const Step &step) override {
    HLOC_TRY(waitForDevices());
    int64_t duration = (Clock::now() - resumed) / std::chrono::nanoseconds(1);
    bool isKernel = !step.name;
    hloc_step facts = {
        .struct_size = sizeof(hloc_step),
        .kind = step.kind,
        .name = isKernel ? debugging.launch_names[step.number] : step.name,
        .location = step.number < 0 ? "" : debugging.locations[step.number],
        .kernel = isKernel ? program.launches[step.number].kernel : "",
        .device = step.on ? step.on->device->getName().c_str() : "cpu",
        .start_ns = elapsed,
        .duration_ns = duration};
    options.on_step(options.step_state, &facts);
    elapsed += duration;
    resumed = Clock::now();
    return {};
  }

private:
  using Clock = std::chrono::steady_clock;

  Status waitForDevices() const {
    return devices.onEach(
        [](BoundDevice &bound) { return bound.device->synchronize(); });
  }

  const Devices &devices;
  const hloc_abi_program &program;
  const hloc_abi_debug_entry &debugging;
  const hloc_run_options &options;
  Clock::time_point resumed;
  int64_t elapsed = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_PROFILER_H
