#include "runtime/sharding/Member.h"

namespace hloc::runtime {

Member::Member(std::shared_ptr<const LocalModel> model, int64_t device,
               bool isOnGpu)
    : model(std::move(model)), isOnGpu(isOnGpu) {
  number = device;
}

void Member::plan(Session &session) {
  device = session.getPrimary().device.get();
  const hloc_artifact &artifact = model->local->getArtifact();
  auto add = [&](const hloc_abi_program &program) {
    for (const auto &call :
         std::span(program.library_calls, program.num_library_calls))
      if (call.routine == HLOC_ROUTINE_COLLECTIVE)
        plans.try_emplace(&call, program, call, number, artifact.num_devices,
                          uint32_t(plans.size() + 1));
  };
  const hloc_abi_debug_target *debugging =
      model->local->getDebugging(session.getTarget());
  for (int64_t i = 0; i < artifact.num_entries; ++i) {
    add(session.getTarget().programs[i]);
    if (debugging && debugging->entries[i].probed)
      add(*debugging->entries[i].probed);
  }
}

void Member::prepareHost() {
  host.emplace(plans, number);
  for (const auto &[call, plan] : plans)
    if (isOnGpu) {
      sent.resize(std::max(sent.size(), plan.operandBytes));
      received.resize(std::max(received.size(), plan.resultBytes));
    }
}

Status Member::run(const hloc_abi_library_call &call, void *const *buffers) {
  if (!link)
    return fail(
        HLOC_ERROR_INVALID_ARGUMENT,
        "one device of a sharded model cannot run alone; run its session");
  if (call.routine == HLOC_ROUTINE_COLLECTIVE_WAIT)
    return join();
  const Plan &plan = plans.at(&call);
  auto *operand = static_cast<std::byte *>(buffers[call.buffers[0]]);
  auto *result =
      static_cast<std::byte *>(buffers[call.buffers[call.num_buffers - 1]]);
  if (gpu) {
    HLOC_TRY(gpu->start(plan, operand, result));
    ++numQueued;
    return {};
  }
  if (!isOnGpu)
    return host->run(*link, plan, operand, result);
  HLOC_TRY(
      device->copy(sent.data(), operand, plan.operandBytes, Direction::ToHost));
  HLOC_TRY(device->synchronize());
  HLOC_TRY(host->run(*link, plan, sent.data(), received.data()));
  return device->copy(result, received.data(), plan.resultBytes,
                      Direction::ToDevice);
}

/// A collective is captured once, with the addresses that it has then.
bool Member::pins(const hloc_abi_program &program, int64_t buffer) const {
  return isOnGpu &&
         std::ranges::any_of(
             std::span(program.library_calls, program.num_library_calls),
             [&](const hloc_abi_library_call &call) {
               return isCollective(call) &&
                      (call.buffers[0] == buffer ||
                       call.buffers[call.num_buffers - 1] == buffer);
             });
}

size_t Member::getOffset(const hloc_abi_buffer &constant) const {
  constexpr size_t kAlignment = HLOC_ABI_CPU_ALIGNMENT;
  return Cuts(constant.cuts).findShard(number) *
         ((constant.size + kAlignment - 1) / kAlignment * kAlignment);
}

} // namespace hloc::runtime
