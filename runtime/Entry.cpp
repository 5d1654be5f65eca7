#include "runtime/Entry.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

Entry::Entry(SessionState &state, const Signature &signature,
             const hloc_abi_program &program)
    : state(state), devices(state.devices), signature(signature),
      program(program), buffers(program.buffers, program.num_buffers),
      checker(signature),
      runner(devices, program, state.redzones == HLOC_REDZONES_GUARDED),
      table(buffers.size()), inputPorts(signature.inputs.size()),
      outputPorts(signature.outputs.size()) {}

Status Entry::prepare() {
  HLOC_TRY(runner.prepare());
  HLOC_TRY(placeBuffers());
  for (const auto &bound : devices.getAll())
    HLOC_TRY(placeConstants(*bound));
  HLOC_TRY(placeScratch());
  HLOC_TRY(addStaging(inputPorts, signature.inputs, "input"));
  return addStaging(outputPorts, signature.outputs, "output");
}

Entry::Port &Entry::getPort(const hloc_abi_buffer &buffer) {
  return (buffer.kind == HLOC_BUFFER_INPUT ? inputPorts
                                           : outputPorts)[buffer.place];
}

Status Entry::placeBuffers() {
  for (size_t i = 0; i < buffers.size(); ++i) {
    const hloc_abi_buffer &buffer = buffers[i];
    BoundDevice &bound = devices.getLogical(buffer.device);
    Result<void *> address = nullptr;
    switch (buffer.kind) {
    case HLOC_BUFFER_INPUT:
    case HLOC_BUFFER_OUTPUT:
      getPort(buffer).on = &bound;
      portBuffers.push_back(i);
      break;
    case HLOC_BUFFER_TEMPORARY:
      address = state.redzones ? devices.reserve(bound, buffer.size,
                                                 format("temporary %zu", i))
                               : state.arenas[buffer.device] + buffer.place;
      break;
    case HLOC_BUFFER_VARIABLE:
      address = state.variables.getAddress(buffer.place);
      break;
    case HLOC_BUFFER_CONSTANT:
    case HLOC_BUFFER_SCRATCH:
      break;
    default:
      return fail(HLOC_ERROR_BAD_ARTIFACT,
                  "buffer %zu has the unknown kind %" PRId64, i, buffer.kind);
    }
    HLOC_TRY(address);
    table[i] = *address;
  }
  return {};
}

/// The host uses them where they are mapped, and a GPU gets one block for all.
Status Entry::placeConstants(BoundDevice &bound) {
  auto isHere = [&](const hloc_abi_buffer &buffer) {
    return buffer.kind == HLOC_BUFFER_CONSTANT &&
           &devices.getLogical(buffer.device) == &bound;
  };
  auto pad = [](size_t size) { return size + -size % HLOC_ABI_GPU_ALIGNMENT; };
  bool isMapped = bound.device->isHost() && !state.redzones;
  size_t total = 0;
  for (const hloc_abi_buffer &buffer : buffers)
    total += isHere(buffer) ? pad(buffer.size) : 0;
  Result<std::byte *> next = nullptr;
  if (!isMapped && !state.redzones)
    next = devices.reserve(bound, total, "constants");

  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!isHere(buffers[i]))
      continue;
    const char *source =
        static_cast<const char *>(state.target.constants) + buffers[i].place;
    table[i] = const_cast<char *>(source);
    if (isMapped)
      continue;
    if (state.redzones)
      next = devices.reserve(bound, buffers[i].size, "constants");
    HLOC_TRY(next);
    table[i] = *next;
    *next += pad(buffers[i].size);
    HLOC_TRY(
        devices.copy({&bound, table[i]}, {nullptr, source}, buffers[i].size));
  }
  return {};
}

Status Entry::placeScratch() {
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].kind != HLOC_BUFFER_SCRATCH || table[i])
      continue;
    std::vector<size_t> sharers;
    size_t size = 0;
    for (size_t j = i; j < (state.redzones ? i + 1 : buffers.size()); ++j) {
      if (buffers[j].kind == HLOC_BUFFER_SCRATCH &&
          buffers[j].place == buffers[i].place &&
          buffers[j].device == buffers[i].device) {
        sharers.push_back(j);
        size = std::max(size, runner.getScratchSize(j));
      }
    }
    Result<std::byte *> address = devices.reserve(
        devices.getLogical(buffers[i].device), size, "a library's workspace");
    HLOC_TRY(address);
    for (size_t j : sharers)
      table[j] = *address;
  }
  return {};
}

Status Entry::addStaging(std::vector<Port> &ports,
                         const std::vector<hloc_tensor_info> &tensors,
                         const char *role) {
  if (devices.getPrimary().device->isHost() && !state.redzones)
    return {};
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i].on)
      continue;
    Result<std::byte *> address =
        devices.reserve(*ports[i].on, tensors[i].size,
                        format("%s '%s'", role, tensors[i].name));
    HLOC_TRY(address);
    ports[i].staging = *address;
  }
  return {};
}

Place Entry::getPlace(const hloc_buffer &buffer) const {
  return {buffer.location == HLOC_LOCATION_DEVICE ? &devices.getPrimary()
                                                  : nullptr,
          buffer.data};
}

Status Entry::choosePortAddresses(std::vector<Port> &ports,
                                  const std::vector<hloc_tensor_info> &tensors,
                                  Buffers given) {
  for (size_t i = 0; i < ports.size(); ++i) {
    Port &port = ports[i];
    const hloc_buffer &buffer = given[i];
    Place place = getPlace(buffer);
    // A fault on a GPU would last as long as the process.
    if (place.on && buffer.size != 0 && buffer.data != port.verified) {
      if (!place.on->device->canAddress(buffer.data))
        return fail(HLOC_ERROR_INVALID_ARGUMENT,
                    "the buffer of '%s' is marked as device memory, but it is "
                    "not on %s",
                    tensors[i].name, place.on->device->getName().c_str());
      port.verified = buffer.data;
    }
    bool isAligned =
        reinterpret_cast<uintptr_t>(buffer.data) % HLOC_ABI_GPU_IO_ALIGNMENT ==
        0;
    bool isDirect =
        !port.staging || (!state.redzones &&
                          (place.isHost() ? port.on->device->isHost()
                                          : place.on == port.on && isAligned));
    port.address = isDirect ? buffer.data : port.staging;
  }
  return {};
}

Status Entry::accept(Buffers inputs, Buffers outputs) {
  HLOC_TRY(checker.check(inputs, outputs));
  HLOC_TRY(state.variables.checkReads(signature.variableUses));
  HLOC_TRY(choosePortAddresses(inputPorts, signature.inputs, inputs));
  return choosePortAddresses(outputPorts, signature.outputs, outputs);
}

Status Entry::queueRun(Buffers inputs, Buffers outputs) {
  auto fill = [&](const Port &port, const hloc_buffer &from) {
    if (port.address == from.data)
      return Status();
    return devices.copy({port.on, port.address}, getPlace(from), from.size);
  };
  for (size_t i = 0; i < inputs.size(); ++i)
    HLOC_TRY(fill(inputPorts[i], inputs[i]));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (int64_t donor = signature.outputs[i].donated_input; donor >= 0)
      HLOC_TRY(fill(outputPorts[i], inputs[donor]));

  for (size_t i : portBuffers)
    table[i] = getPort(buffers[i]).address;
  HLOC_TRY(runner.run(table.data()));
  state.variables.noteWrites(signature.variableUses);

  for (size_t i = 0; i < outputs.size(); ++i)
    if (const Port &port = outputPorts[i]; port.address != outputs[i].data)
      HLOC_TRY(devices.copy(getPlace(outputs[i]), {port.on, port.address},
                            outputs[i].size));
  return {};
}

Result<std::vector<SolverFailure>> Entry::findSolverFailures() const {
  std::vector<SolverFailure> failures;
  for (const auto &solver : std::span(program.solvers, program.num_solvers)) {
    const hloc_abi_buffer &buffer = buffers[solver.buffer];
    std::vector<int32_t> infos(buffer.size / sizeof(int32_t));
    HLOC_TRY(
        devices.copy({nullptr, infos.data()},
                     {&devices.getLogical(buffer.device), table[solver.buffer]},
                     buffer.size));
    HLOC_TRY(devices.settle());
    for (int64_t matrix = 0; matrix < std::ssize(infos); ++matrix)
      if (int32_t info = infos[matrix])
        failures.push_back(
            {{sizeof(hloc_solver_failure), info, solver.name, matrix},
             format("in '%s', matrix %" PRId64 " %s %d", solver.name, matrix,
                    solver.meaning, info)});
  }
  for (SolverFailure &failure : failures)
    failure.facts.message = failure.message.c_str();
  return failures;
}

} // namespace hloc::runtime
