#include "runtime/Session.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

Result<std::shared_ptr<Session>>
Session::create(std::shared_ptr<const Model> model,
                const hloc_session_options &options) {
  Result<Binding> binding = bindDevice(*model, options);
  HLOC_TRY(binding);
  auto session =
      std::make_shared<Session>(std::move(model), std::move(*binding), options);
  HLOC_TRY(session->initialize());
  return session;
}

Session::Session(std::shared_ptr<const Model> model, Binding binding,
                 const hloc_session_options &options)
    : model(std::move(model)), device(std::move(binding.device)),
      target(*binding.target), redzones(options.redzones != 0) {
  if (options.allocator)
    allocator = wrapAllocator(*options.allocator, device->getName());
  // On a GPU the allocations are exact instead, for the simulator and
  // compute-sanitizer, which see stray reads as well.
  storage.emplace(getAllocator(), redzones && device->isHost());
}

Session::~Session() {
  std::ignore = wait();
  DeviceScope scope(*device);
  entries.clear();
  storage.reset();
}

Status Session::initialize() {
  DeviceScope scope(*device);
  HLOC_TRY(device->load(target));
  const std::vector<Signature> &signatures = model->getSignatures();
  std::span programs(target.programs, signatures.size());

  // Entry points never run together, so they share the arena.
  Result<std::byte *> arena = nullptr;
  Result<void *> constants = nullptr;
  if (!redzones) {
    int64_t arenaSize = 0;
    for (const hloc_abi_program &program : programs)
      arenaSize = std::max(arenaSize, program.arena_sizes[0]);
    arena = storage->add(arenaSize, "temporaries");
    HLOC_TRY(arena);
    constants = placeConstants(0, target.constants_size);
    HLOC_TRY(constants);
  }

  for (size_t i = 0; i < programs.size(); ++i) {
    const Signature &signature = signatures[i];
    auto executable = device->prepare(programs[i], getAllocator());
    HLOC_TRY(executable);
    entries.push_back(
        {.signature = &signature,
         .buffers = std::span(programs[i].buffers, programs[i].num_buffers),
         .checker = BufferChecker(signature),
         .executable = std::move(*executable),
         .table = std::vector<void *>(programs[i].num_buffers),
         .inputs = std::vector<Port>(signature.inputs.size()),
         .outputs = std::vector<Port>(signature.outputs.size(), {true})});
    Entry &entry = entries.back();
    HLOC_TRY(placeBuffers(entry, *arena, static_cast<std::byte *>(*constants)));
    HLOC_TRY(placeScratch(entry));
    HLOC_TRY(addStaging(entry.inputs, signature.inputs, "input"));
    HLOC_TRY(addStaging(entry.outputs, signature.outputs, "output"));
  }
  return device->endWork(/*wait=*/true);
}

Result<void *> Session::placeConstants(int64_t offset, size_t size) {
  const void *source =
      static_cast<const std::byte *>(target.constants) + offset;
  if (device->isHost() && !redzones)
    return const_cast<void *>(source);
  Result<std::byte *> address = storage->add(size, "constants");
  HLOC_TRY(address);
  HLOC_TRY(device->copy(*address, source, size, Direction::ToDevice));
  return *address;
}

Status Session::placeBuffers(Entry &entry, std::byte *arena,
                             std::byte *constants) {
  for (size_t i = 0; i < entry.buffers.size(); ++i) {
    const hloc_abi_buffer &buffer = entry.buffers[i];
    Result<void *> address = nullptr;
    switch (buffer.kind) {
    case HLOC_BUFFER_INPUT:
      entry.inputs[buffer.place].isUsed = true;
      [[fallthrough]];
    case HLOC_BUFFER_OUTPUT:
      entry.portBuffers.push_back(i);
      break;
    case HLOC_BUFFER_CONSTANT:
      address = redzones ? placeConstants(buffer.place, buffer.size)
                         : constants + buffer.place;
      break;
    case HLOC_BUFFER_TEMPORARY:
      address = redzones ? storage->add(buffer.size, format("temporary %zu", i))
                         : arena + buffer.place;
      break;
    case HLOC_BUFFER_SCRATCH:
      break;
    default:
      return fail(HLOC_ERROR_BAD_ARTIFACT,
                  "buffer %zu has the unknown kind %" PRId64, i, buffer.kind);
    }
    HLOC_TRY(address);
    entry.table[i] = *address;
  }
  return {};
}

Status Session::placeScratch(Entry &entry) {
  for (size_t i = 0; i < entry.buffers.size(); ++i) {
    if (entry.buffers[i].kind != HLOC_BUFFER_SCRATCH || entry.table[i])
      continue;
    std::vector<size_t> sharers;
    size_t size = 0;
    for (size_t j = i; j < (redzones ? i + 1 : entry.buffers.size()); ++j) {
      if (entry.buffers[j].kind == HLOC_BUFFER_SCRATCH &&
          entry.buffers[j].place == entry.buffers[i].place) {
        sharers.push_back(j);
        size = std::max(size, entry.executable->getScratchSize(j));
      }
    }
    Result<std::byte *> address = storage->add(size, "a library's workspace");
    HLOC_TRY(address);
    for (size_t j : sharers)
      entry.table[j] = *address;
  }
  return {};
}

Status Session::addStaging(std::vector<Port> &ports,
                           const std::vector<hloc_tensor_info> &tensors,
                           const char *role) {
  if (device->isHost() && !redzones)
    return {};
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i].isUsed)
      continue;
    Result<std::byte *> address =
        storage->add(tensors[i].size, format("%s '%s'", role, tensors[i].name));
    HLOC_TRY(address);
    ports[i].staging = *address;
  }
  return {};
}

Status
Session::choosePortAddresses(std::vector<Port> &ports,
                             const std::vector<hloc_tensor_info> &tensors,
                             Buffers buffers) {
  for (size_t i = 0; i < ports.size(); ++i) {
    Port &port = ports[i];
    const hloc_buffer &buffer = buffers[i];
    bool onDevice = buffer.location == HLOC_LOCATION_DEVICE;
    // A fault on a GPU would last as long as the process.
    if (onDevice && buffer.size != 0 && buffer.data != port.verified) {
      if (!device->canAddress(buffer.data))
        return fail(HLOC_ERROR_INVALID_ARGUMENT,
                    "the buffer of '%s' is marked as device memory, but it is "
                    "not on %s",
                    tensors[i].name, device->getName().c_str());
      port.verified = buffer.data;
    }
    bool isAligned =
        reinterpret_cast<uintptr_t>(buffer.data) % HLOC_ABI_GPU_IO_ALIGNMENT ==
        0;
    bool isDirect = !port.staging || (onDevice && isAligned && !redzones);
    port.address = isDirect ? buffer.data : port.staging;
  }
  return {};
}

Status Session::queueRun(Entry &entry, Buffers inputs, Buffers outputs) {
  auto fill = [&](const Port &port, const hloc_buffer &from) {
    if (port.address == from.data)
      return Status();
    return device->copy(port.address, from.data, from.size,
                        from.location == HLOC_LOCATION_HOST
                            ? Direction::ToDevice
                            : Direction::WithinDevice);
  };
  for (size_t i = 0; i < inputs.size(); ++i)
    HLOC_TRY(fill(entry.inputs[i], inputs[i]));
  for (size_t i = 0; i < outputs.size(); ++i)
    if (int64_t donor = entry.signature->outputs[i].donated_input; donor >= 0)
      HLOC_TRY(fill(entry.outputs[i], inputs[donor]));

  for (size_t i : entry.portBuffers) {
    const hloc_abi_buffer &buffer = entry.buffers[i];
    auto &ports =
        buffer.kind == HLOC_BUFFER_INPUT ? entry.inputs : entry.outputs;
    entry.table[i] = ports[buffer.place].address;
  }
  HLOC_TRY(entry.executable->run(entry.table.data()));

  for (size_t i = 0; i < outputs.size(); ++i) {
    const hloc_buffer &to = outputs[i];
    if (entry.outputs[i].address != to.data)
      HLOC_TRY(device->copy(to.data, entry.outputs[i].address, to.size,
                            to.location == HLOC_LOCATION_HOST
                                ? Direction::ToHost
                                : Direction::WithinDevice));
  }
  return {};
}

Status Session::run(const hloc_run_options &options, Buffers inputs,
                    Buffers outputs) {
  if (options.entry >= entries.size())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "there is no entry point %zu: the model has %zu", options.entry,
                entries.size());
  Entry &entry = entries[options.entry];
  std::lock_guard lock(mutex);
  HLOC_TRY(entry.checker.check(inputs, outputs));

  DeviceScope scope(*device);
  HLOC_TRY(choosePortAddresses(entry.inputs, entry.signature->inputs, inputs));
  HLOC_TRY(
      choosePortAddresses(entry.outputs, entry.signature->outputs, outputs));
  HLOC_TRY(device->beginWork(options.stream));
  Status queued = queueRun(entry, inputs, outputs);
  // After a failure the caller may free its buffers at once.
  Status ended = device->endWork(/*wait=*/!options.async || !queued);
  HLOC_TRY(queued);
  HLOC_TRY(ended);
  return storage->checkGuards();
}

Status Session::wait() {
  return copy(nullptr, nullptr, 0, Direction::WithinDevice);
}

Result<Allocation> Session::allocate(size_t size) {
  std::lock_guard lock(mutex);
  DeviceScope scope(*device);
  return Allocation::create(getAllocator(), size);
}

void Session::release(Allocation &allocation) {
  std::ignore = wait();
  std::lock_guard lock(mutex);
  DeviceScope scope(*device);
  allocation = {};
}

Status Session::copy(void *to, const void *from, size_t size,
                     Direction direction) {
  std::lock_guard lock(mutex);
  DeviceScope scope(*device);
  HLOC_TRY(device->beginWork(nullptr));
  HLOC_TRY(device->copy(to, from, size, direction));
  return device->endWork(/*wait=*/true);
}

} // namespace hloc::runtime
