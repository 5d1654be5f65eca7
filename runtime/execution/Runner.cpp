#include "runtime/execution/Runner.h"

#include "runtime/cpu/FloatMode.h"
#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <utility>

namespace hloc::runtime {

[[gnu::noinline]] int64_t Runner::attempt(Status (*work)(void *), void *state) {
  Status result = catchHeapFull([&] { return work(state); });
  if (result)
    return 0;
  status = std::move(result);
  return 1;
}

template <auto Service, typename... Arguments>
int64_t Runner::serve(hloc_abi_run *run, Arguments... arguments) {
  auto *self = static_cast<Runner *>(run);
  auto call = [=] { return (self->*Service)(arguments...); };
  return self->attempt(
      [](void *state) { return (*static_cast<decltype(call) *>(state))(); },
      &call);
}

Runner::Runner(const Devices &devices, const HandlerSource *handlers,
               Stopper &stopper, Peers *peers, const hloc_abi_program &program,
               bool isGuarded)
    : sizes(program.num_size_rows), devices(devices), stopper(stopper),
      peers(peers), program(program), isGuarded(isGuarded),
      services{.parallel_for = parallelFor,
               .launch = serve<&Runner::launch>,
               .call_library = serve<&Runner::callLibrary>,
               .copy = serve<&Runner::copy>,
               .read = serve<&Runner::read>,
               .wait_for_copies = serve<&Runner::waitForCopies>,
               .refuse = serve<&Runner::refuse>,
               .probe = serve<&Runner::probe>,
               .count_trip = serve<&Runner::countTrip>,
               .decide = serve<&Runner::decide>,
               .repeat = serve<&Runner::repeat>,
               .call_handler = serve<&Runner::callHandler>,
               .poll = serve<&Runner::poll>,
               .begin_writes = serve<&Runner::beginWrites>} {
  if (program.num_handler_calls != 0 && handlers)
    handlerCalls = handlers->createCalls(devices, program);
  for (const auto &bound : devices.getAll()) {
    executables.push_back(bound->device->createExecutable(program));
    executables.back()->sizes = sizes;
    executables.back()->peers = peers;
    if (bound->device->isHost())
      threads = bound->device->getThreads();
  }
}

Runner::~Runner() {
  for (const auto &bound : devices.getAll()) {
    DeviceScope scope(*bound->device);
    executables[bound->index].reset();
  }
}

Status Runner::prepare() {
  for (int64_t i = 0; i < program.num_launches; ++i) {
    BoundDevice &bound = devices.getLogical(program.launches[i].device);
    HLOC_TRY(devices.on(
        bound, [&] { return executables[bound.index]->addLaunch(i); }));
  }
  for (int64_t i = 0; i < program.num_library_calls; ++i) {
    if (isForPeers(program.library_calls[i]))
      continue;
    BoundDevice &bound = devices.getLogical(program.library_calls[i].device);
    HLOC_TRY(devices.on(
        bound, [&] { return executables[bound.index]->addCall(i, bound); }));
  }
  if (program.num_handler_calls != 0 && !handlerCalls)
    return fail(
        HLOC_ERROR_UNSUPPORTED,
        "the model prints or calls handlers, but that code is not linked "
        "in; include the model's header");
  return handlerCalls ? handlerCalls->prepare() : Status();
}

std::string Runner::describeCalls() const {
  std::string lines;
  for (int64_t i = 0; i < program.num_library_calls; ++i) {
    const hloc_abi_library_call &call = program.library_calls[i];
    if (isForPeers(call))
      continue;
    BoundDevice &bound = devices.getLogical(call.device);
    lines +=
        format("'%s' on %s: %s\n", call.name, bound.device->getName().c_str(),
               executables[bound.index]->describeCall(i).c_str());
  }
  return lines;
}

size_t Runner::getScratchSize(int64_t buffer) const {
  return executables[devices.getLogical(program.buffers[buffer].device).index]
      ->getScratchSize(buffer);
}

Status Runner::run(void *const *buffers, Observer *follower) {
  table = buffers;
  observer = follower;
  hasGpuLoops = false;
  recorder.begin(buffers);
  if (handlerCalls)
    handlerCalls->beginRun();
  services.finish_kernel = nullptr;
  services.finish_work = nullptr;
  if (isGuarded || observer)
    services.finish_kernel = serve<&Runner::finishKernel>;
  if (observer)
    services.finish_work = serve<&Runner::finishWork>;
  if (observer)
    HLOC_TRY(observer->begin());
  IeeeFloatMode mode;
  bool hasFailed = program.run(&services, this, buffers) != 0;
  Status ended = observer    ? observer->end()
                 : hasFailed ? Status()
                             : recorder.flush();
  if (hasFailed)
    return std::exchange(status, {});
  return ended;
}

void Runner::parallelFor(hloc_abi_run *run, hloc_abi_task_fn task,
                         void *const *arguments, int64_t count) {
  if (ThreadPool *pool = static_cast<Runner *>(run)->threads)
    pool->parallelFor(task, arguments, count);
  else if (count > 0)
    task(arguments, 0, count);
}

Place Runner::getPlace(int64_t buffer) const {
  return {&devices.getLogical(program.buffers[buffer].device), table[buffer]};
}

Status Runner::checkGuards(const char *kind, const char *name,
                           std::span<const int64_t> touched) {
  for (size_t i = 0; isGuarded && i < touched.size(); ++i) {
    Place place = getPlace(touched[i]);
    HLOC_TRY(devices.on(*place.on, [&] {
      return place.on->storage.checkGuards(place.address, kind, name);
    }));
  }
  return {};
}

Status Runner::record(BoundDevice &bound, Command::Kind kind, int64_t index,
                      int64_t other) {
  hasGpuLoops |= kind == Command::Loop || kind == Command::Repeat;
  return recorder.add(bound, *executables[bound.index],
                      {kind, int32_t(index), int32_t(other)});
}

Status Runner::launch(int64_t index) {
  bool isKnown = index < program.num_launches;
  if (int64_t row = isKnown ? program.launches[index].blocks_row : 0;
      row && sizes[row] <= 0)
    return {};
  BoundDevice &bound =
      devices.getLogical(isKnown ? program.launches[index].device : 0);
  hasGpuLoops |= isKnown && program.launches[index].is_stoppable;
  if (isRecorded(bound))
    return record(bound, Command::Launch, index);
  HLOC_TRY(devices.on(
      bound, [&] { return executables[bound.index]->launch(index, table); }));
  return finishKernel(index);
}

Status Runner::finishKernel(int64_t index) {
  const hloc_abi_launch &launch = program.launches[index];
  if (observer)
    HLOC_TRY(observer->finishStep(
        {"kernel", index, nullptr, &devices.getLogical(launch.device)}));
  return checkGuards("kernel", launch.kernel,
                     std::span(launch.buffers, launch.num_buffers));
}

Status Runner::callLibrary(int64_t index) {
  const hloc_abi_library_call &call = program.library_calls[index];
  BoundDevice &bound = devices.getLogical(call.device);
  bool isShared = isForPeers(call);
  if (isRecorded(bound) && isShared && peers->isQueued)
    return record(bound,
                  call.routine == HLOC_ROUTINE_COLLECTIVE ? Command::Collective
                                                          : Command::Join,
                  index);
  if (isRecorded(bound) && !isShared &&
      (recorder.isGpuDeciding() ||
       executables[bound.index]->isCapturable(index)))
    return record(bound, Command::Call, index,
                  executables[bound.index]->getVariant(index));
  HLOC_TRY(recorder.flush());
  HLOC_TRY(devices.on(bound, [&] {
    return isShared ? peers->run(call, table)
                    : executables[bound.index]->callLibrary(index, table);
  }));
  if (observer)
    HLOC_TRY(observer->finishStep(
        {"library call", program.num_launches + index, call.name, &bound}));
  return checkGuards("library call", call.name,
                     std::span(call.buffers, call.num_buffers));
}

Status Runner::callHandler(int64_t index) {
  const hloc_abi_handler_call &call = program.handler_calls[index];
  HLOC_TRY(recorder.flush());
  HLOC_TRY(awaitLoops());
  HLOC_TRY(handlerCalls->run(index, table));
  if (observer)
    HLOC_TRY(observer->finishStep(
        {"handler", -1, call.name, &devices.getLogical(call.device)}));
  for (const hloc_abi_argument &argument :
       std::span(call.arguments, call.num_operands + call.num_results))
    if (argument.buffer >= 0)
      HLOC_TRY(checkGuards("handler of", call.name, {&argument.buffer, 1}));
  return {};
}

Status Runner::copy(int64_t from, int64_t to) {
  BoundDevice &bound = *getPlace(to).on;
  if (&bound == getPlace(from).on && isRecorded(bound))
    return record(bound, Command::Copy, from, to);
  HLOC_TRY(recorder.flush());
  return devices.copy(getPlace(to), getPlace(from), program.buffers[from].size);
}

Status Runner::read(int64_t buffer, void *to) {
  HLOC_TRY(recorder.flush());
  HLOC_TRY(devices.copy({nullptr, to}, getPlace(buffer),
                        program.buffers[buffer].size));
  return devices.waitForCopies();
}

Status Runner::waitForCopies() {
  HLOC_TRY(recorder.flush());
  return devices.waitForCopies();
}

Status Runner::decide(int64_t buffer, int64_t branches, int64_t round,
                      int64_t *choice) {
  BoundDevice &bound = *getPlace(buffer).on;
  if (!isRecorded(bound)) {
    uint32_t value = 0;
    *choice = branches;
    if (branches != 0 && round != 0)
      return {};
    HLOC_TRY(read(buffer, &value));
    *choice = branches ? std::min<int64_t>(value, branches - 1) : value != 0;
    return {};
  }
  *choice = branches ? round : round == 0;
  if (round == 0)
    HLOC_TRY(record(bound, branches ? Command::Switch : Command::Loop, buffer));
  else
    recorder.close();
  if (round < branches)
    return record(bound, Command::Branch, 0);
  if (branches != 0)
    recorder.close();
  return {};
}

Status Runner::repeat(int64_t buffer, int64_t trips, int64_t round,
                      int64_t *goesOn) {
  BoundDevice &bound = *getPlace(buffer).on;
  *goesOn = round < trips;
  if (round == 0 && isRecorded(bound))
    return record(bound, Command::Repeat, trips);
  // If a flush has given the repeat up, nothing around it is open either.
  if (recorder.isOpen()) {
    recorder.close();
    *goesOn = 0;
  }
  return {};
}

/// A stop in a loop that comes before leaves the variables whole.
Status Runner::beginWrites() {
  if (hasGpuLoops && stopper.awaitsLoops) {
    HLOC_TRY(recorder.flush());
    HLOC_TRY(awaitLoops());
  }
  stopper.isWriting = true;
  return {};
}

Status Runner::refuse(const char *message) {
  return fail(HLOC_ERROR_CHECK_FAILED, "%s", message);
}

Status Runner::finishWork(const char *kind, const char *name, int64_t buffer) {
  return observer->finishStep(
      {kind, -1, name, buffer < 0 ? nullptr : getPlace(buffer).on});
}

Status Runner::probe(int64_t site, int64_t isLive) {
  return observer ? observer->probe(site, isLive != 0) : Status();
}

Status Runner::countTrip(int64_t depth, int64_t isFirst) {
  if (observer)
    observer->countTrip(depth, isFirst != 0);
  return {};
}

} // namespace hloc::runtime
