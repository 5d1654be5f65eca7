#include "runtime/api/Session.h"

#include "runtime/debug/Profiler.h"

namespace hloc::runtime {

Result<std::shared_ptr<Session>>
Session::create(std::shared_ptr<const Model> model,
                const hloc_session_options &options,
                std::shared_ptr<Peers> peers) {
  ForkDelay delay;
  Result<Binding> binding = bindDevices(*model, options);
  HLOC_TRY(binding);
  // An orphan's destructors would call the driver.
  std::shared_ptr<Session> session(new Session(std::move(model),
                                               std::move(*binding), options,
                                               std::move(peers)),
                                   [](Session *ended) {
                                     if (!ended->isOrphaned())
                                       delete ended;
                                   });
  if (openHandlers) {
    auto handlers = openHandlers(options);
    HLOC_TRY(handlers);
    session->state.handlers = std::move(*handlers);
  }
  HLOC_TRY(session->afterRuns([&](auto &) { return session->initialize(); }));
  return session;
}

Session::Session(std::shared_ptr<const Model> model, Binding binding,
                 const hloc_session_options &options,
                 std::shared_ptr<Peers> peers)
    : model(std::move(model)),
      state(*this->model, std::move(binding), options, std::move(peers)) {}

Session::~Session() { std::ignore = wait(); }

Status Session::checkProcess() const {
  return isOrphaned() ? Status(failGpuAfterFork()) : Status();
}

/// Gives back what it needs before the entry points take theirs.
Status Session::runInitializer(const hloc_abi_program &program) {
  std::vector<size_t> kept = state.devices.countBlocks();
  Result<Arenas> arenas = state.reserveArenas({&program, 1});
  HLOC_TRY(arenas);
  Signature signature = {.variableUses =
                             model->getArtifact().initializer->variable_uses};
  Entry entry(state, signature, program);
  HLOC_TRY(state.devices.doAndWait([&]() -> Status {
    HLOC_TRY(entry.prepare(*arenas));
    HLOC_TRY(entry.accept({}, {}));
    return entry.queueRun({}, {}, nullptr);
  }));
  state.variables.noteWrites(signature.variableUses);
  state.devices.keepBlocks(kept);
  return {};
}

Status Session::initialize() {
  HLOC_TRY(state.devices.onEach(
      [&](BoundDevice &bound) { return bound.device->load(state.target); }));
  HLOC_TRY(state.variables.allocate(state.target));
  const std::vector<Signature> &signatures = model->getSignatures();
  if (state.initializer)
    HLOC_TRY(runInitializer(*state.initializer));

  Result<Arenas> arenas =
      state.reserveArenas({state.target.programs, signatures.size()});
  HLOC_TRY(arenas);
  const hloc_abi_debug_target *debugging = model->getDebugging(state.target);
  for (size_t i = 0; i < signatures.size(); ++i) {
    entries.push_back(std::make_unique<Entry>(state, signatures[i],
                                              state.target.programs[i]));
    HLOC_TRY(entries[i]->prepare(*arenas));
    algorithms += entries[i]->getProgram().describeCalls();
    if (createWatcher && debugging && debugging->entries[i].probed)
      watchers.push_back(createWatcher(state, signatures[i], *debugging, i));
  }
  return {};
}

const ProbeTable *Session::getProbes(size_t entry) const {
  return entry < watchers.size() ? &watchers[entry]->getProbes() : nullptr;
}

const char *Session::describeLaunches() {
  std::lock_guard lock(turn);
  return catchHeapFull([&]() -> Result<const char *> {
           launchLog.clear();
           for (const auto &bound : state.devices.getAll())
             launchLog += bound->device->describeLaunches();
           return launchLog.c_str();
         })
      .value_or(nullptr);
}

size_t Session::getMemorySize(std::string_view device) const {
  for (const auto &bound : state.devices.getAll())
    if (bound->device->getName() == device)
      return bound->heldBytes + bound->device->getWeightsSize();
  return 0;
}

Status Session::run(const hloc_run_options &options, Buffers inputs,
                    Buffers outputs) {
  HLOC_TRY(checkEntry(options.entry, entries.size()));
  HLOC_TRY(checkProcess());
  std::lock_guard lock(turn);
  HLOC_TRY(state.stopper.begin(options));
  bool writes = state.variables.isAnyWritten(
      model->getSignatures()[options.entry].variableUses);
  // A program of version 2 does not say when it begins to.
  state.stopper.isWriting = writes && model->getArtifact().abi_version == 2;
  std::optional<ForkDelay> delay;
  if (options.num_watches != 0 || writes)
    delay.emplace();
  DeviceScope scope(*getPrimary().device);
  if (options.on_step)
    return runProfiled(options, inputs, outputs);
  if (options.num_watches != 0)
    return runWatched(options, inputs, outputs);
  return runEntry(*entries[options.entry], options, inputs, outputs, nullptr);
}

Status Session::runProfiled(const hloc_run_options &options, Buffers inputs,
                            Buffers outputs) {
  const hloc_abi_debug_target *debugging = model->getDebugging(state.target);
  if (options.num_watches != 0)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "a run can be watched or profiled, but not both");
  if (!debugging)
    return fail(
        HLOC_ERROR_INVALID_ARGUMENT,
        "the artifact has no names for its steps, so it cannot be profiled");
  Profiler profiler(state.devices, state.target.programs[options.entry],
                    debugging->entries[options.entry], options);
  return runEntry(*entries[options.entry], options, inputs, outputs, &profiler);
}

Status Session::runWatched(const hloc_run_options &options, Buffers inputs,
                           Buffers outputs) {
  if (options.entry >= watchers.size())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the model has no probes, so nothing can be watched; compile "
                "it with --probe GLOB, or --probe '*' for every tensor");
  WatchedEntry &watcher = *watchers[options.entry];
  Result<Entry *> entry =
      watcher.prepare({options.watches, options.num_watches}, numRuns);
  HLOC_TRY(entry);
  if (!watcher.onlyObserves())
    return runEntry(**entry, options, inputs, outputs, &watcher);
  return runEntry(*entries[options.entry], options, inputs, outputs, &watcher,
                  *entry);
}

Status Session::runEntry(Entry &entry, const hloc_run_options &options,
                         Buffers inputs, Buffers outputs, Observer *observer,
                         Entry *observed) {
  const Devices &devices = state.devices;
  const Signature &signature = model->getSignatures()[options.entry];
  if (signature.carries())
    HLOC_TRY(state.variables.addCarried(signature, inputs, outputs));
  HLOC_TRY(entry.accept(inputs, outputs));
  if (observed)
    HLOC_TRY(observed->accept(inputs, {}));
  HLOC_TRY(devices.beginWork(options.stream, &state.stopper));
  ++numRuns;
  lastEntry = nullptr;
  state.runSeed.reset();
  Status queued = catchHeapFull([&]() -> Status {
    Status seen =
        observed ? observed->queueRun(inputs, {}, observer) : Status();
    // Only the plain program prints what leads up to a failed check.
    if (!seen && seen.error().getCode() != HLOC_ERROR_CHECK_FAILED)
      return seen;
    HLOC_TRY(entry.queueRun(inputs, outputs, observed ? nullptr : observer));
    state.variables.noteWrites(signature.variableUses);
    for (size_t i = signature.numOutputs; i < outputs.size(); ++i)
      state.variables.advance(entry.getShapes()->outputs[i]);
    return seen;
  });
  lastEntryIndex = options.entry;
  lastEntry = queued ? &entry : nullptr;
  hasNothingToReport =
      !options.async && state.target.programs[options.entry].num_solvers == 0;
  if (queued && state.redzones == HLOC_REDZONES_GUARDED)
    queued = devices.onEach([&](BoundDevice &bound) {
      return bound.storage.checkGuards(nullptr, "model",
                                       model->getArtifact().name);
    });
  // After a failure the caller may free its buffers at once.
  Status ended = devices.endWork(/*wait=*/!options.async || !queued);
  if (state.stopper.hasTorn())
    state.variables.noteWrites(signature.variableUses, /*isWhole=*/false);
  HLOC_TRY(queued);
  return ended;
}

Status Session::wait() {
  return afterRuns([](auto &) { return Status(); });
}

} // namespace hloc::runtime
