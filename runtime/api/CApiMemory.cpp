// The part of the C API that gives the application memory on a device. A
// static link takes it only if the application asks.

#include "runtime/api/CApi.h"

using namespace hloc::runtime;

struct hloc_memory {
  std::shared_ptr<Session> session;
  Allocation allocation;
  size_t size;
};

Result<Allocation> Session::allocate(size_t size) {
  HLOC_TRY(checkProcess());
  std::lock_guard lock(turn);
  DeviceScope scope(*getPrimary().device);
  return Allocation::create(getPrimary().getUncountedAllocator(), size);
}

void Session::release(Allocation &allocation) {
  if (isOrphaned())
    return allocation.abandon();
  std::ignore = wait();
  std::lock_guard lock(turn);
  DeviceScope scope(*getPrimary().device);
  allocation = {};
}

static Result<std::byte *> getRange(const hloc_memory *memory, size_t offset,
                                    const void *host, size_t size) {
  HLOC_TRY(require(memory, "memory"));
  if (size != 0 && !host)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "the host address is null");
  if (offset > memory->size || size > memory->size - offset)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "%zu bytes at offset %zu do not fit in memory of %zu bytes",
                size, offset, memory->size);
  return memory->allocation.getAddress() + offset;
}

hloc_status *hloc_memory_allocate(hloc_session *session, size_t size,
                                  hloc_memory **outMemory) {
  return createHandle(outMemory, [&]() -> Result<hloc_memory *> {
    HLOC_TRY(require(session, "session"));
    // Made first, because only the session can release an allocation.
    std::unique_ptr<hloc_memory> memory(
        new hloc_memory{session->session, {}, size});
    Result<Allocation> allocation = session->session->allocate(size);
    HLOC_TRY(allocation);
    memory->allocation = std::move(*allocation);
    return memory.release();
  });
}

void hloc_memory_destroy(hloc_memory *memory) {
  if (memory)
    memory->session->release(memory->allocation);
  delete memory;
}

void *hloc_memory_address(const hloc_memory *memory) {
  return memory ? memory->allocation.getAddress() : nullptr;
}

hloc_status *hloc_memory_write(hloc_memory *memory, size_t offset,
                               const void *from, size_t size) {
  return toStatus([&]() -> Status {
    Result<std::byte *> to = getRange(memory, offset, from, size);
    HLOC_TRY(to);
    return memory->session->afterRuns([&](SessionState &state) {
      return state.devices.copy({&state.devices.getPrimary(), *to},
                                {nullptr, from}, size);
    });
  });
}

hloc_status *hloc_memory_read(const hloc_memory *memory, size_t offset,
                              void *to, size_t size) {
  return toStatus([&]() -> Status {
    Result<std::byte *> from = getRange(memory, offset, to, size);
    HLOC_TRY(from);
    return memory->session->afterRuns([&](SessionState &state) {
      return state.devices.copy({nullptr, to},
                                {&state.devices.getPrimary(), *from}, size);
    });
  });
}
