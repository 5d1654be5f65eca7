#include "runtime/execution/Entry.h"

#include "runtime/base/Forks.h"

#include <algorithm>
#include <cstring>

namespace hloc::runtime {

Entry::Entry(SessionState &state, const Signature &signature,
             const hloc_abi_program &program)
    : state(state), devices(state.devices), signature(signature),
      program(state, program), checker(signature),
      inputPorts(signature.inputs.size()),
      outputPorts(signature.outputs.size()), acceptedInputs(inputPorts.size()),
      acceptedOutputs(outputPorts.size()) {}

Status Entry::prepare(const Arenas &arenas) {
  HLOC_TRY(program.prepare(arenas));
  for (const hloc_abi_buffer &buffer : program.getBuffers()) {
    if (buffer.kind != HLOC_BUFFER_INPUT && buffer.kind != HLOC_BUFFER_OUTPUT)
      continue;
    getPort(buffer).on = &devices.getLogical(buffer.device);
    portBuffers.push_back(&buffer - program.getBuffers().data());
    getPort(buffer).isAlwaysStaged =
        state.redzones || program.isPinned(int64_t(portBuffers.back()));
  }
  HLOC_TRY(addLastingStaging(inputPorts, signature.inputs, signature.numInputs,
                             "input"));
  return addLastingStaging(outputPorts, signature.outputs, signature.numOutputs,
                           "output");
}

/// For the tensors that most runs will need it for.
Status Entry::addLastingStaging(std::vector<Port> &ports,
                                const std::vector<hloc_tensor_info> &tensors,
                                size_t numCallers, const char *role) {
  for (size_t i = 0; i < ports.size(); ++i)
    if (ports[i].isAlwaysStaged || (tensors[i].dim_texts && i < numCallers))
      HLOC_TRY(addStaging(ports[i], tensors[i], role));
  return {};
}

Status Entry::addStaging(Port &port, const hloc_tensor_info &tensor,
                         const char *role) {
  if (!port.on || port.staging)
    return {};
  Result<std::byte *> staging = devices.reserve(
      *port.on, tensor.size, format("%s '%s'", role, tensor.name),
      /*isCleared=*/tensor.dim_texts != nullptr);
  HLOC_TRY(staging);
  port.staging = *staging;
  return {};
}

Entry::Port &Entry::getPort(const hloc_abi_buffer &buffer) {
  return (buffer.kind == HLOC_BUFFER_INPUT ? inputPorts
                                           : outputPorts)[buffer.place];
}

Place Entry::getPlace(const hloc_buffer &buffer) const {
  return {buffer.location == HLOC_LOCATION_DEVICE ? &devices.getPrimary()
                                                  : nullptr,
          buffer.data};
}

Status Entry::choosePortAddresses(std::vector<Port> &ports,
                                  const std::vector<hloc_tensor_info> &tensors,
                                  Buffers given, const char *role) {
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
    bool isDirect = !port.on || tensors[i].size == 0 ||
                    (!port.isAlwaysStaged && buffer.size >= tensors[i].size &&
                     (place.isHost() ? port.on->device->isHost()
                                     : place.on == port.on && isAligned));
    // A caller who keeps its tensors on the device never pays for this.
    if (!isDirect && !port.staging) {
      ForkDelay delay;
      HLOC_TRY(addStaging(port, tensors[i], role));
    }
    port.address = isDirect ? buffer.data : port.staging;
  }
  return {};
}

static bool isSameAndShapeless(const hloc_buffer &a, const hloc_buffer &b) {
  return !a.dims && std::memcmp(&a, &b, sizeof(a)) == 0;
}

Status Entry::accept(Buffers inputs, Buffers outputs) {
  // The checks take as long as a tiny model, and callers reuse their buffers.
  if (!hasAccepted ||
      !std::ranges::equal(inputs, acceptedInputs, isSameAndShapeless) ||
      !std::ranges::equal(outputs, acceptedOutputs, isSameAndShapeless)) {
    hasAccepted = false;
    HLOC_TRY(checker.check(inputs, outputs));
    HLOC_TRY(
        choosePortAddresses(inputPorts, signature.inputs, inputs, "input"));
    HLOC_TRY(
        choosePortAddresses(outputPorts, signature.outputs, outputs, "output"));
    program.chooseSizes(inputs);
    std::ranges::copy(inputs, acceptedInputs.begin());
    std::ranges::copy(outputs, acceptedOutputs.begin());
    hasAccepted = true;
  }
  return state.variables.checkReads(signature.variableUses);
}

Status Entry::queueRun(Buffers inputs, Buffers outputs, Observer *observer) {
  const Shapes &shapes = checker.getShapes();
  auto fill = [&](const Port &port, size_t input) {
    if (port.address == inputs[input].data)
      return Status();
    return devices.copy({port.on, port.address}, getPlace(inputs[input]),
                        shapes.inputs[input].size);
  };
  for (size_t i = 0; i < inputs.size(); ++i)
    HLOC_TRY(fill(inputPorts[i], i));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (int64_t donor = signature.outputs[i].donated_input; donor >= 0)
      HLOC_TRY(fill(outputPorts[i], donor));

  for (size_t i : portBuffers)
    program.setAddress(i, getPort(program.getBuffers()[i]).address);
  HLOC_TRY(program.run(observer));

  for (size_t i = 0; i < outputs.size(); ++i)
    if (const Port &port = outputPorts[i]; port.address != outputs[i].data)
      HLOC_TRY(devices.copy(getPlace(outputs[i]), {port.on, port.address},
                            shapes.outputs[i].size));
  return program.awaitLoops();
}

} // namespace hloc::runtime
