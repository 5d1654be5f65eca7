#include "runtime/Binding.h"

#include "runtime/Text.h"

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

/// The physical GPU for the target's one logical GPU. Without a map, that is
/// the GPU of the same number.
static Result<int> mapGpu(const hloc_abi_target &target, const char *map) {
  const char *logical = target.devices[0];
  std::optional<int> wanted = parseNumbered(logical, "gpu:");
  std::optional<int> physical;
  for (std::string_view rest = map ? map : ""; !rest.empty();) {
    std::string_view pair = takeUntil(rest, ',');
    std::optional<int> from = parseNumbered(takeUntil(pair, '='), "gpu:");
    std::optional<int> to = parseNumbered(pair, "");
    if (!from || !to || (from == wanted && physical))
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "bad device map '%s'; write it as gpu:0=2,gpu:1=3, naming "
                  "each logical GPU once",
                  map);
    if (from != wanted)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "the device map binds gpu:%d, but the model uses only %s",
                  *from, logical);
    physical = to;
  }
  return physical.value_or(wanted.value_or(0));
}

Result<Binding> bindDevice(const Model &model,
                           const hloc_session_options &options) {
  if (options.device && options.device_map)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "give a device or a device map, not both");
  std::optional<int> ordinal;
  bool onGpu =
      options.device_map || findTargets(model, HLOC_TARGET_CPU).empty();
  if (options.device) {
    ordinal = parseNumbered(options.device, "gpu:");
    onGpu = ordinal.has_value();
    if (!onGpu && std::strcmp(options.device, "cpu") != 0)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "unknown device '%s'; use cpu or gpu:N", options.device);
  }

  std::vector<const hloc_abi_target *> targets =
      findTargets(model, onGpu ? HLOC_TARGET_CUDA : HLOC_TARGET_CPU);
  if (targets.empty())
    return failNoTarget(model, onGpu);
  for (const hloc_abi_target *target : targets)
    if (target->num_devices != 1)
      return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                  "target %s spans several devices, which runtime "
                  "%s cannot run; upgrade the runtime",
                  target->name, HLOC_VERSION_STRING);

  Result<int> mapped = mapGpu(*targets[0], options.device_map);
  HLOC_TRY(mapped);
  Result<std::unique_ptr<Device>> device =
      onGpu ? openGpu(ordinal.value_or(*mapped), options.deterministic != 0)
            : openCpu(options.num_threads);
  HLOC_TRY(device);
  Result<const hloc_abi_target *> target = (*device)->chooseTarget(targets);
  HLOC_TRY(target);
  return Binding{std::move(*device), *target};
}

} // namespace hloc::runtime
