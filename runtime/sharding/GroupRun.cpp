// Runs a group's devices, on shards or on whole tensors.

#include "runtime/sharding/Group.h"

#include <cinttypes>
#include <set>

namespace hloc::runtime {

Status Group::run(const hloc_run_options &options, Buffers inputs,
                  Buffers outputs) {
  lastEntry.reset();
  if (isNcclAborted)
    return fail(HLOC_ERROR_PEER_FAILED,
                "an earlier failure has parted the GPUs; make a new session");
  int64_t way = int64_t(options.entry) << 2 | (options.shards != 0) << 1 |
                (options.num_watches != 0);
  for (Local &local : locals) {
    local.hasRun = false;
    local.watches.reset();
  }
  Status ready = stopper.begin(options);
  if (ready)
    ready = checkRun(options, inputs, outputs);
  // Telling the other ranks must not be stopped in turn.
  if (!ready)
    stopper.forget();
  Status status = together(Call::Run, way, std::move(ready), [&] {
    return options.shards
               ? runDevices(options, inputs, outputs)
               : runWhole(options, inputs, isRoot() ? outputs : Buffers());
  });
  // Later calls have no deadline, and nothing to ask.
  stopper.forget();
  if (status)
    lastEntry = options.entry;
  // Some devices may have the next values, and others not.
  for (Local &local : locals)
    if (!status && local.hasRun)
      services.forgetWrites(*local.handle.session,
                            signatures[options.entry].variableUses);
  return status;
}

Status Group::checkRun(const hloc_run_options &options, Buffers inputs,
                       Buffers outputs) {
  HLOC_TRY(checkEntry(options.entry, signatures.size()));
  if (!options.shards)
    return checkers[options.entry].check(inputs,
                                         isRoot() ? outputs : Buffers());
  const Signature &signature = model->whole->getSignatures()[options.entry];
  if (inputs.size() != locals.size() * signature.numInputs ||
      outputs.size() != locals.size() * signature.numOutputs)
    return fail(
        HLOC_ERROR_INVALID_ARGUMENT,
        "each of %zu devices needs %zu inputs and %zu outputs, but there are "
        "%zu and %zu in all",
        locals.size(), signature.numInputs, signature.numOutputs, inputs.size(),
        outputs.size());
  return {};
}

Status Group::runLocal(Local &local, hloc_run_options options, Buffers inputs,
                       Buffers outputs) {
  size_t index = ranks ? 0 : local.member->number;
  if (options.shards) {
    size_t numInputs = inputs.size() / locals.size(),
           numOutputs = outputs.size() / locals.size();
    inputs = inputs.subspan(index * numInputs, numInputs);
    outputs = outputs.subspan(index * numOutputs, numOutputs);
  } else {
    WholeTensors &tensors = local.tensors[options.entry];
    tensors.take(inputs, outputs);
    inputs = tensors.inputs;
    outputs = tensors.outputs;
  }
  if (index != 0 || !options.shards)
    options.stream = nullptr;
  if (index != 0)
    options.on_step = nullptr;
  if (options.num_watches != 0)
    options.watches =
        local.watches
            .emplace(std::span(options.watches, options.num_watches),
                     local.member->number)
            .watches.data();
  options.struct_size = sizeof(options);
  options.async = options.timeout_ns = 0;
  options.stop_state = &local;
  options.should_stop = [](void *state) -> int {
    auto &local = *static_cast<Local *>(state);
    Group &group = *local.group;
    return group.hasFailed
               ? group.mayStop(local)
               : std::this_thread::get_id() == group.caller && !group.poll();
  };
  local.member->link = ranks ? ranks.get() : &threads->get(index);
  local.hasRun = true;
  hloc_status *status =
      hloc_session_run(&local.handle, &options, inputs.data(), inputs.size(),
                       outputs.data(), outputs.size());
  local.member->link = nullptr;
  return adopt(status);
}

Status Group::runDevices(const hloc_run_options &options, Buffers inputs,
                         Buffers outputs) {
  auto task = [&](Local &local) {
    return runLocal(local, options, inputs, outputs);
  };
  Status status = onEach(std::ref(task));
  // What was seen may be why the run failed.
  Status delivered = options.num_watches != 0 && (status || !ranks)
                         ? deliverFindings(options.entry)
                         : Status();
  HLOC_TRY(status);
  return delivered;
}

Status Group::deliverFindings(size_t entry) {
  std::vector<Packet> own;
  for (Local &local : locals)
    own.push_back(local.watches ? std::move(local.watches->findings)
                                : Packet());
  auto all = share(std::move(own));
  HLOC_TRY(all);
  const hloc_abi_debug_target *debugging =
      model->local->getDebugging(locals[0].handle.session->getTarget());
  if (isRoot() && debugging && locals[0].watches)
    locals[0].watches->deliver(std::move(*all), debugging->entries[entry]);
  return {};
}

Status Group::runWhole(const hloc_run_options &options, Buffers inputs,
                       Buffers outputs) {
  Session &first = *locals[0].handle.session;
  Device &device = *first.getPrimary().device;
  if (options.stream && device.isHost())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "a stream was given, but the session is on the CPU");
  // What the caller has on a GPU reaches the others through the host.
  hostBuffers.assign(inputs.begin(), inputs.end());
  hostBuffers.insert(hostBuffers.end(), outputs.begin(), outputs.end());
  mirrors.resize(std::max(mirrors.size(), hostBuffers.size()));
  for (size_t i = 0; i < hostBuffers.size() && !device.isHost(); ++i) {
    hloc_buffer &buffer = hostBuffers[i];
    if (buffer.location != HLOC_LOCATION_DEVICE || buffer.size == 0)
      continue;
    if (DeviceScope scope(device); !device.canAddress(buffer.data))
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "a buffer is marked as device memory, but it is not on %s",
                  device.getName().c_str());
    mirrors[i].resize(buffer.size);
    buffer.data = mirrors[i].data();
    if (i < inputs.size())
      HLOC_TRY(services.copy(first, options.stream, buffer.data, inputs[i].data,
                             buffer.size, Direction::ToHost));
  }
  Buffers hostOutputs = Buffers(hostBuffers).last(outputs.size());
  HLOC_TRY(runDevices(options, Buffers(hostBuffers).first(inputs.size()),
                      hostOutputs));
  HLOC_TRY(gatherOutputs(options.entry, hostOutputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (outputs[i].data != hostOutputs[i].data)
      HLOC_TRY(services.copy(first, options.stream, outputs[i].data,
                             hostOutputs[i].data, outputs[i].size,
                             Direction::ToDevice));
  return {};
}

Status Group::gatherOutputs(size_t entry, Buffers outputs) {
  for (Local &local : locals)
    local.tensors[entry].put(outputs);
  const Signature &signature = model->whole->getSignatures()[entry];
  for (size_t i = 0; ranks && i < signature.numOutputs; ++i) {
    auto read = [&](Local &local) -> Result<const void *> {
      return isRoot() ? nullptr : local.tensors[entry].outputs[i].data;
    };
    auto visit = [&](const Shard &shard, const void *bytes) {
      if (bytes)
        shard.put(outputs[i].data, bytes);
    };
    HLOC_TRY(collect(signature.outputs[i], std::ref(read), std::ref(visit)));
  }
  return {};
}

Status Group::getOutputDims(size_t entry, std::span<int64_t *const> dims) {
  // That checks the arguments.
  HLOC_TRY(adopt(hloc_session_output_dims(&locals[0].handle,
                                          lastEntry ? entry : SIZE_MAX,
                                          dims.data(), dims.size())));
  for (size_t i = 0; i < dims.size(); ++i)
    if (const hloc_tensor_info &output =
            model->whole->getSignatures()[entry].outputs[i];
        dims[i])
      std::copy_n(output.dims, output.rank, dims[i]);
  return {};
}

/// What all devices find is told once, and the rest with its device.
Result<size_t> Group::countSolverFailures() {
  solverFailures.clear();
  const hloc_abi_program *program =
      lastEntry ? &locals[0].handle.session->getTarget().programs[*lastEntry]
                : nullptr;
  if (!program || program->num_solvers == 0)
    return 0;
  std::span solvers(program->solvers, program->num_solvers);
  std::map<std::tuple<size_t, int64_t, int32_t, std::string>, std::set<int64_t>>
      found;
  HLOC_TRY(together(Call::CountFailures, 0, {}, [&]() -> Status {
    std::vector<Packet> own(locals.size());
    for (size_t i = 0; i < locals.size(); ++i) {
      size_t count = 0;
      HLOC_TRY(
          adopt(hloc_session_count_solver_failures(&locals[i].handle, &count)));
      for (size_t k = 0; k < count; ++k) {
        const hloc_solver_failure &one =
            *hloc_session_solver_failure(&locals[i].handle, k);
        own[i].put(size_t(
            std::ranges::find(solvers, one.name, &hloc_abi_solver::name) -
            solvers.begin()));
        own[i].put(one.matrix);
        own[i].put(one.info);
        own[i].putText(one.message);
      }
    }
    auto all = share(std::move(own));
    HLOC_TRY(all);
    for (int64_t device = 0; device < numDevices; ++device)
      for (Packet &packet = (*all)[device]; packet.hasMore();)
        found[{packet.take<size_t>(), packet.take<int64_t>(),
               packet.take<int32_t>(), packet.takeText()}]
            .insert(device);
    return {};
  }));
  for (const auto &[facts, devices] : found) {
    const auto &[solver, matrix, info, message] = facts;
    SolverFailure &added = solverFailures.emplace_back(
        hloc_solver_failure{sizeof(hloc_solver_failure), info,
                            solvers[solver].name, matrix},
        message);
    if (std::ssize(devices) != numDevices)
      added.message += format(" (on device %" PRId64 ")", *devices.begin());
    added.facts.message = added.message.c_str();
  }
  return solverFailures.size();
}

const hloc_solver_failure *Group::getSolverFailure(size_t index) const {
  return index < solverFailures.size() ? &solverFailures[index].facts : nullptr;
}

} // namespace hloc::runtime
