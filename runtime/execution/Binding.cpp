#include "runtime/execution/Binding.h"

#include "runtime/base/Forks.h"
#include "runtime/base/Text.h"
#include "runtime/execution/DeviceMap.h"

#include <algorithm>
#include <cstring>

namespace hloc::runtime {

static std::vector<const hloc_abi_target *>
findTargets(const Model &model, hloc_abi_target_kind kind) {
  std::vector<const hloc_abi_target *> found;
  for (const hloc_abi_target &target : model.getTargets())
    if (target.kind == kind)
      found.push_back(&target);
  return found;
}

static std::unexpected<Error> failNoTarget(const Model &model, bool onGpu) {
  std::string names;
  for (const hloc_abi_target &target : model.getTargets())
    names += format("%s%s", names.empty() ? "" : ", ", target.name);
  return fail(HLOC_ERROR_NO_TARGET,
              "model '%s' has no code for a %s, only for %s; compile it with "
              "--target %s",
              model.getArtifact().name, onGpu ? "GPU" : "CPU", names.c_str(),
              onGpu ? "cuda" : "cpu");
}

std::unexpected<Error> failGpuAfterFork() {
  return fail(HLOC_ERROR_DEVICE_FAILURE,
              "this process was forked from one that had used a GPU, and CUDA "
              "does not work in such a process; make the first GPU session "
              "after the fork, or start workers with exec (in Python, the "
              "start method 'spawn')");
}

/// Null in a static link that has left out Loading.cpp.
[[gnu::weak]] Result<std::unique_ptr<Device>> openGpu(int, const Policy &);

static Result<std::unique_ptr<Device>> openLinkedGpu(int ordinal,
                                                     const Policy &policy) {
  if (!openGpu)
    return fail(HLOC_ERROR_UNSUPPORTED,
                "this program was linked without the runtime's GPU support; "
                "include the model's header, or call hloc_link_gpu_support()");
  // Threads of one process can only store the same number.
  static std::atomic<int64_t> forksAtFirstUse = -1;
  if (forksAtFirstUse >= 0 && forksAtFirstUse != countForks())
    return failGpuAfterFork();
  Result<std::unique_ptr<Device>> gpu = openGpu(ordinal, policy);
  if (gpu)
    forksAtFirstUse = countForks();
  return gpu;
}

static Status openDevices(Binding &binding, const hloc_abi_target &target,
                          const hloc_session_options &options,
                          const Policy &policy) {
  Result<std::vector<int>> ordinals = mapGpus(
      std::span(target.devices, target.num_devices), options.device_map);
  HLOC_TRY(ordinals);
  for (int ordinal : *ordinals) {
    const char *logical = target.devices[binding.indices.size()];
    if (ordinal != kHost && options.device)
      ordinal = parseNumbered(options.device, "gpu:").value_or(0);
    std::string name = ordinal == kHost ? "cpu" : format("gpu:%d", ordinal);
    auto known = std::ranges::find(binding.devices, name, &Device::getName);
    binding.indices.push_back(known - binding.devices.begin());
    if (known != binding.devices.end())
      continue;
    Result<std::unique_ptr<Device>> device =
        ordinal == kHost ? openCpu(options.num_threads)
                         : openLinkedGpu(ordinal, policy);
    if (!device && device.error().getCode() == HLOC_ERROR_NO_SUCH_DEVICE &&
        !options.device && name == logical)
      return fail(
          HLOC_ERROR_NO_SUCH_DEVICE,
          "%s; the model was placed on %s, so bind that to a GPU that exists "
          "with --device gpu:N or --device-map %s=N, or their session options",
          device.error().getMessage(), logical, logical);
    HLOC_TRY(device);
    binding.devices.push_back(std::move(*device));
  }
  return {};
}

Result<Binding> bindDevices(const Model &model,
                            const hloc_session_options &options) {
  if (options.device && options.device_map)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "give a device or a device map, not both");
  bool onGpu =
      options.device_map || findTargets(model, HLOC_TARGET_CPU).empty();
  if (options.device) {
    onGpu = parseNumbered(options.device, "gpu:").has_value();
    if (!onGpu && std::strcmp(options.device, "cpu") != 0)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "unknown device '%s'; use cpu or gpu:N", options.device);
  }

  std::vector<const hloc_abi_target *> targets =
      findTargets(model, onGpu ? HLOC_TARGET_CUDA : HLOC_TARGET_CPU);
  if (targets.empty())
    return failNoTarget(model, onGpu);

  // Targets of one kind have the same devices.
  Binding binding;
  HLOC_TRY(openDevices(binding, *targets[0], options,
                       Policy(model.getArtifact(), options)));
  auto target = binding.devices[0]->chooseTarget(targets);
  HLOC_TRY(target);
  binding.target = *target;
  return binding;
}

} // namespace hloc::runtime
