// Copies and fills. All of them are queued: the forms without a stream use the
// legacy one, and wait only where the real driver must.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/driver/Operations.h"

#include <bit>
#include <cstring>

using namespace hloc::gpusim;

namespace {

/// Empty if the memory is pageable, or after a fault.
Region resolvePinned(const Context &context, std::string_view role,
                     const void *pointer, size_t bytes) {
  auto address = std::bit_cast<uint64_t>(pointer);
  if (!requireValue(pointer && !isDeviceAddress(address), role,
                    " is null or a device pointer") ||
      !findAllocation(address))
    return {};
  return Region::resolve(context, role, address, bytes);
}

/// Copies may name any GPU's memory without peer access.
Region resolveOnAnyDevice(const Context &context, std::string_view role,
                          CUdeviceptr address, size_t bytes) {
  Allocation *allocation = findAllocation(address);
  return Region::resolve(allocation ? *allocation->context : context, role,
                         address, bytes);
}

/// Returns whether the source is pinned.
bool copyToDevice(Stream &stream, CUdeviceptr address, const void *source,
                  size_t bytes) {
  if (bytes == 0)
    return false;
  Region to =
      Region::resolve(*stream.context, "the destination", address, bytes);
  Region pinned = resolvePinned(*stream.context, "the source", source, bytes);
  if (hasFaulted())
    return false;
  // The driver stages pageable memory before it returns. For pinned memory the
  // snapshot shows whether the host kept its hands off. A graph reads either
  // when it is launched.
  std::vector<uint8_t> snapshot;
  if (!stream.capture)
    snapshot.assign(static_cast<const uint8_t *>(source),
                    static_cast<const uint8_t *>(source) + bytes);
  auto countWriters = [pinned] {
    return pinned ? pinned.getAllocation().queuedWrites + getHostFunctionCount()
                  : 0;
  };
  enqueue(stream, [=, snapshot = std::move(snapshot),
                   writers = countWriters()] {
    count(HostCall::Copy);
    if (!to.begin(Access::Write) || (pinned && !pinned.begin(Access::Read)))
      return;
    if (!pinned && !snapshot.empty())
      return to.write(0, snapshot.data(), bytes);
    if (isExiting()) {
      std::memset(to.getWritten(), 1, bytes);
      return;
    }
    require(
        snapshot.empty() || writers != countWriters() ||
            std::memcmp(source, snapshot.data(), bytes) == 0,
        CUDA_ERROR_LAUNCH_FAILED,
        "the host changed the pinned source before the copy was waited for");
    to.write(0, source, bytes);
  });
  return static_cast<bool>(pinned);
}

void copyToHost(Stream &stream, void *destination, CUdeviceptr address,
                size_t bytes) {
  if (bytes == 0)
    return;
  Region from = Region::resolve(*stream.context, "the source", address, bytes);
  Region pinned =
      resolvePinned(*stream.context, "the destination", destination, bytes);
  enqueue(stream, [=] {
    count(HostCall::Copy);
    if (from.begin(Access::Read) && from.requireWritten(0, bytes) &&
        (!pinned || pinned.begin(Access::Write)) && !isExiting())
      std::memcpy(destination, from.getData(), bytes);
  });
}

/// Returns whether the form without a stream must wait.
bool copyByAddress(Stream &stream, CUdeviceptr to, CUdeviceptr from,
                   size_t bytes) {
  if (isDeviceAddress(to) && !isDeviceAddress(from))
    return copyToDevice(stream, to, std::bit_cast<const void *>(from), bytes);
  if (isDeviceAddress(from) && !isDeviceAddress(to))
    copyToHost(stream, std::bit_cast<void *>(to), from, bytes);
  else
    copyOnDevice(stream, to, from, bytes);
  return !isDeviceAddress(to);
}

void copyBetweenPeers(Stream &stream, CUdeviceptr to, CUcontext toContext,
                      CUdeviceptr from, CUcontext fromContext, size_t bytes) {
  for (auto [address, handle] :
       {std::pair(to, toContext), std::pair(from, fromContext)}) {
    Allocation *allocation = findAllocation(address);
    auto *context = lookUp<Context>(handle);
    require(!allocation || allocation->context == context,
            CUDA_ERROR_INVALID_CONTEXT, Hex{address},
            " does not belong to the context given with it");
  }
  copyOnDevice(stream, to, from, bytes);
}

template <typename T>
CUresult fill(const char *name, CUdeviceptr address, T value, size_t count,
              CUstream handle) {
  return onStream(name, handle, [&](Stream &stream) {
    if (count == 0 ||
        !requireValue(count <= SIZE_MAX / sizeof(T) && address % sizeof(T) == 0,
                      "the destination is misaligned, or the count too large"))
      return;
    Region to = Region::resolve(*stream.context, "the destination", address,
                                count * sizeof(T));
    enqueue(stream, [=] {
      if (!to.begin(Access::Write))
        return;
      std::fill_n(reinterpret_cast<T *>(to.getData()), count, value);
      std::memset(to.getWritten(), 1, to.getSize());
    });
  });
}

} // namespace

void hloc::gpusim::copyOnDevice(Stream &stream, CUdeviceptr destination,
                                CUdeviceptr source, size_t bytes) {
  if (bytes == 0)
    return;
  Region to = resolveOnAnyDevice(*stream.context, "the destination",
                                 destination, bytes);
  Region from =
      resolveOnAnyDevice(*stream.context, "the source", source, bytes);
  requireValue(!to.overlaps(from), "the source and the destination overlap");
  enqueue(stream, [=] {
    count(HostCall::Copy);
    if (!from.begin(Access::Read) || !to.begin(Access::Write) ||
        (to.getAllocation().isHost() && !from.requireWritten(0, bytes)))
      return;
    std::memcpy(to.getData(), from.getData(), bytes);
    std::memcpy(to.getWritten(), from.getWritten(), bytes);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes,
                           CUstream handle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    copyToDevice(stream, to, from, bytes);
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return onStream(__func__, nullptr, [&](Stream &stream) {
    if (requireNoCaptureInProgress() && copyToDevice(stream, to, from, bytes))
      synchronize(stream);
  });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes,
                           CUstream handle) {
  return onStream(__func__, handle,
                  [&](Stream &stream) { copyToHost(stream, to, from, bytes); });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return onStream(__func__, nullptr, [&](Stream &stream) {
    if (!requireNoCaptureInProgress())
      return;
    copyToHost(stream, to, from, bytes);
    synchronize(stream);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                           CUstream handle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    copyOnDevice(stream, to, from, bytes);
  });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return onStream(__func__, nullptr, [&](Stream &stream) {
    copyOnDevice(stream, to, from, bytes);
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                       CUstream handle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    copyByAddress(stream, to, from, bytes);
  });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return onStream(__func__, nullptr, [&](Stream &stream) {
    if (requireNoCaptureInProgress() && copyByAddress(stream, to, from, bytes))
      synchronize(stream);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext,
                           CUdeviceptr from, CUcontext fromContext,
                           size_t bytes, CUstream handle) {
  return onStream(__func__, handle, [&](Stream &stream) {
    copyBetweenPeers(stream, to, toContext, from, fromContext, bytes);
  });
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext toContext, CUdeviceptr from,
                      CUcontext fromContext, size_t bytes) {
  return onStream(__func__, nullptr, [&](Stream &stream) {
    auto *destination = lookUp<Context>(toContext);
    auto *source = lookUp<Context>(fromContext);
    if (!destination || !source)
      return;
    // This form is ordered with the default streams of both GPUs.
    for (Context *context : {destination, source})
      mergeClock(stream.clock, updateClock(*context->legacyStream));
    copyBetweenPeers(stream, to, toContext, from, fromContext, bytes);
    for (Context *context : {destination, source})
      mergeClock(context->legacyStream->clock, stream.clock);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count,
                         CUstream stream) {
  return fill(__func__, to, value, count, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count,
                          CUstream stream) {
  return fill(__func__, to, value, count, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count,
                          CUstream stream) {
  return fill(__func__, to, value, count, stream);
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill(__func__, to, value, count, nullptr);
}
CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill(__func__, to, value, count, nullptr);
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill(__func__, to, value, count, nullptr);
}
