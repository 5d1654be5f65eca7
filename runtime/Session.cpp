#include "runtime/Session.h"

#include <algorithm>

namespace hloc::runtime {

Result<std::shared_ptr<Session>>
Session::create(std::shared_ptr<const Model> model,
                const hloc_session_options &options) {
  Result<Binding> binding = bindDevices(*model, options);
  HLOC_TRY(binding);
  auto session =
      std::make_shared<Session>(std::move(model), std::move(*binding), options);
  HLOC_TRY(session->afterRuns([&](auto &) { return session->initialize(); }));
  return session;
}

Session::Session(std::shared_ptr<const Model> model, Binding binding,
                 const hloc_session_options &options)
    : model(std::move(model)),
      state(*this->model, std::move(binding), options) {}

Session::~Session() { std::ignore = wait(); }

Status Session::reserveArenas(std::span<const hloc_abi_program> programs) {
  state.arenas.clear();
  for (int64_t i = 0; i < state.target.num_devices && !state.redzones; ++i) {
    int64_t size = 0;
    for (const hloc_abi_program &program : programs)
      size = std::max(size, program.arena_sizes[i]);
    Result<std::byte *> arena =
        state.devices.reserve(state.devices.getLogical(i), size, "temporaries");
    HLOC_TRY(arena);
    state.arenas.push_back(*arena);
  }
  return {};
}

/// Gives back what it needs before the entry points take theirs.
Status Session::runInitializer(const hloc_abi_program &program) {
  std::vector<size_t> kept;
  for (const auto &bound : state.devices.getAll())
    kept.push_back(bound->storage.getNumBlocks());
  HLOC_TRY(reserveArenas({&program, 1}));
  Signature signature = {
      {}, {}, model->getArtifact().initializer->variable_uses};
  Entry entry(state, signature, program);
  Status status = entry.prepare();
  if (status)
    status = entry.accept({}, {});
  if (status)
    status = entry.queueRun({}, {});
  HLOC_TRY(state.devices.endWork(/*wait=*/true));
  HLOC_TRY(status);
  return state.devices.onEach([&](BoundDevice &bound) {
    bound.storage.truncate(kept[bound.index]);
    return Status();
  });
}

Status Session::initialize() {
  HLOC_TRY(state.devices.onEach(
      [&](BoundDevice &bound) { return bound.device->load(state.target); }));
  HLOC_TRY(state.variables.allocate(state.target));
  const std::vector<Signature> &signatures = model->getSignatures();
  if (model->getArtifact().initializer)
    HLOC_TRY(runInitializer(state.target.programs[signatures.size()]));

  HLOC_TRY(reserveArenas({state.target.programs, signatures.size()}));
  for (const Signature &signature : signatures) {
    entries.push_back(std::make_unique<Entry>(
        state, signature, state.target.programs[entries.size()]));
    HLOC_TRY(entries.back()->prepare());
    algorithms += entries.back()->describeCalls();
  }
  return {};
}

size_t Session::getMemorySize(std::string_view device) const {
  for (const auto &bound : state.devices.getAll())
    if (bound->device->getName() == device)
      return bound->heldBytes;
  return 0;
}

Status Session::run(const hloc_run_options &options, Buffers inputs,
                    Buffers outputs) {
  if (options.entry >= entries.size())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "there is no entry point %zu: the model has %zu", options.entry,
                entries.size());
  Entry &entry = *entries[options.entry];
  const Devices &devices = state.devices;
  std::lock_guard lock(mutex);
  DeviceScope scope(*getPrimary().device);
  HLOC_TRY(entry.accept(inputs, outputs));
  HLOC_TRY(devices.beginWork(options.stream));
  Status queued = entry.queueRun(inputs, outputs);
  lastEntry = queued ? &entry : nullptr;
  if (queued && state.redzones == HLOC_REDZONES_GUARDED)
    queued = devices.onEach([&](BoundDevice &bound) {
      return bound.storage.checkGuards(nullptr, "model",
                                       model->getArtifact().name);
    });
  // After a failure the caller may free its buffers at once.
  Status ended = devices.endWork(/*wait=*/!options.async || !queued);
  HLOC_TRY(queued);
  return ended;
}

Status Session::wait() {
  return afterRuns([](auto &) { return Status(); });
}

Result<size_t> Session::countSolverFailures() {
  size_t count = 0;
  HLOC_TRY(afterRuns([&](auto &) -> Status {
    failures.clear();
    if (!lastEntry)
      return {};
    Result<std::vector<SolverFailure>> found = lastEntry->findSolverFailures();
    HLOC_TRY(found);
    failures = std::move(*found);
    count = failures.size();
    return {};
  }));
  return count;
}

const hloc_solver_failure *Session::getSolverFailure(size_t index) const {
  return index < failures.size() ? &failures[index].facts : nullptr;
}

Result<Allocation> Session::allocate(size_t size) {
  std::lock_guard lock(mutex);
  DeviceScope scope(*getPrimary().device);
  return Allocation::create(getPrimary().getUncountedAllocator(), size);
}

void Session::release(Allocation &allocation) {
  std::ignore = wait();
  std::lock_guard lock(mutex);
  DeviceScope scope(*getPrimary().device);
  allocation = {};
}

} // namespace hloc::runtime
