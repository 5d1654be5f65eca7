#include "runtime/execution/LoadedProgram.h"

#include <algorithm>
#include <cinttypes>
#include <unistd.h>

namespace hloc::runtime {

Result<Arenas>
SessionState::reserveArenas(std::span<const hloc_abi_program> programs) {
  Arenas arenas;
  for (int64_t i = 0; i < target.num_devices && !redzones; ++i) {
    int64_t size = 0;
    bool varies = false;
    for (const hloc_abi_program &program : programs) {
      size = std::max(size, program.arena_sizes[i]);
      varies |= program.num_size_rows != 0;
    }
    Result<std::byte *> arena =
        devices.reserve(devices.getLogical(i), size, "temporaries", varies);
    HLOC_TRY(arena);
    arenas.push_back(*arena);
  }
  return arenas;
}

LoadedProgram::LoadedProgram(SessionState &state,
                             const hloc_abi_program &program)
    : state(state), devices(state.devices), program(program),
      buffers(program.buffers, program.num_buffers),
      runner(devices, state.handlers.get(), state.stopper, state.peers.get(),
             program, state.redzones == HLOC_REDZONES_GUARDED),
      table(buffers.size()) {}

Status LoadedProgram::prepare(const Arenas &arenas) {
  HLOC_TRY(runner.prepare());
  HLOC_TRY(placeBuffers(arenas));
  for (const auto &bound : devices.getAll())
    HLOC_TRY(placeConstants(*bound));
  return placeScratch();
}

Status LoadedProgram::placeBuffers(const Arenas &arenas) {
  for (size_t i = 0; i < buffers.size(); ++i) {
    const hloc_abi_buffer &buffer = buffers[i];
    BoundDevice &bound = devices.getLogical(buffer.device);
    Result<void *> address = nullptr;
    switch (buffer.kind) {
    case HLOC_BUFFER_TEMPORARY:
      address = state.redzones ? devices.reserve(bound, buffer.size,
                                                 format("temporary %zu", i),
                                                 program.num_size_rows != 0)
                               : arenas[buffer.device] + buffer.place;
      break;
    case HLOC_BUFFER_VARIABLE:
      address = state.variables.getAddress(buffer.place);
      break;
    case HLOC_BUFFER_SEED:
    case HLOC_BUFFER_SIZES:
      (buffer.kind == HLOC_BUFFER_SEED ? seedBuffer : sizesBuffer) = i;
      address = devices.reserve(bound, buffer.size, "the seed or the sizes");
      break;
    case HLOC_BUFFER_DEVICE_NUMBER:
      address = devices.reserve(bound, buffer.size, "the device's number");
      HLOC_TRY(address);
      HLOC_TRY(devices.copy({&bound, *address}, {nullptr, &state.peers->number},
                            buffer.size));
      break;
    case HLOC_BUFFER_INPUT:
    case HLOC_BUFFER_OUTPUT:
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

/// Guards need copies of their own, and so does the initializer, whose
/// constants do not outlast it.
Status LoadedProgram::placeConstants(BoundDevice &bound) {
  bool isCopied = state.redzones ||
                  (&program == state.initializer && !bound.device->isHost());
  std::vector<Weight> weights;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const hloc_abi_buffer &buffer = buffers[i];
    if (buffer.kind != HLOC_BUFFER_CONSTANT ||
        &devices.getLogical(buffer.device) != &bound)
      continue;
    const char *source = static_cast<const char *>(state.target.constants) +
                         buffer.place +
                         (buffer.cuts ? state.peers->getOffset(buffer) : 0);
    table[i] = const_cast<char *>(source);
    if (isCopied) {
      Result<std::byte *> copy =
          devices.reserve(bound, buffer.size, "constants");
      HLOC_TRY(copy);
      table[i] = *copy;
      HLOC_TRY(devices.copy({&bound, *copy}, {nullptr, source}, buffer.size));
    } else if (buffer.size != 0) {
      weights.push_back({&table[i], size_t(buffer.size)});
    }
  }
  return devices.on(bound, [&] { return bound.device->placeWeights(weights); });
}

Status LoadedProgram::placeScratch() {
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

/// The system is asked for each run, so that forked processes differ too.
Status LoadedProgram::sendSeed() {
  if (!state.runSeed) {
    state.runSeed = {state.seed.value_or(0), state.numSeededRuns++};
    if (!state.seed && getentropy(&*state.runSeed, sizeof(uint64_t)) != 0)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "the system gives no random seed; give the session one");
  }
  return devices.copy(getPlace(seedBuffer), {nullptr, &*state.runSeed},
                      sizeof(*state.runSeed));
}

Status LoadedProgram::sendSizes() {
  Place place = getPlace(sizesBuffer);
  // A replay would find whichever sizes the session had been given last.
  if (devices.getPrimary().device->isCapturedByCaller())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the model's sizes vary, so its stream cannot be captured");
  if (areSizesStale)
    HLOC_TRY(devices.copy(place, {nullptr, runner.sizes.data()},
                          buffers[sizesBuffer].size));
  areSizesStale = false;
  return {};
}

Result<std::vector<SolverFailure>> LoadedProgram::findSolverFailures() const {
  std::vector<SolverFailure> failures;
  for (const auto &solver : std::span(program.solvers, program.num_solvers)) {
    const hloc_abi_buffer &buffer = buffers[solver.buffer];
    std::vector<int32_t> infos(buffer.size / sizeof(int32_t));
    HLOC_TRY(
        devices.copy({nullptr, infos.data()},
                     {&devices.getLogical(buffer.device), table[solver.buffer]},
                     buffer.size));
    HLOC_TRY(devices.waitForCopies());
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
