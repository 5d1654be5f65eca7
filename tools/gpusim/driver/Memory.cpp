// Allocation, and questions about pointers.

#include "tools/gpusim/driver/Api.h"

#include <bit>

using namespace hloc::gpusim;

namespace {

using Kind = Allocation::Kind;

void *toPointer(uint64_t address) { return std::bit_cast<void *>(address); }
uint64_t toAddress(const void *pointer) {
  return std::bit_cast<uint64_t>(pointer);
}

/// `give` takes the address.
template <typename Give>
CUresult allocateFor(const char *name, Kind kind, size_t bytes,
                     void *hostMemory, Give give) {
  return inContext(name, [&](Context &context) {
    if (!requireValue(bytes > 0, "cannot allocate 0 bytes") ||
        !requireNoCaptureInProgress())
      return getFault();
    Allocation *allocation = allocate(context, kind, bytes, hostMemory);
    if (!allocation)
      return CUDA_ERROR_OUT_OF_MEMORY;
    count(HostCall::Allocation);
    give(allocation->base);
    return CUDA_SUCCESS;
  });
}

CUresult releaseFor(const char *name, Kind kind, uint64_t address) {
  return inContext(name, [&](Context &context) {
    if (address == 0 || !requireNoCaptureInProgress())
      return;
    Allocation *allocation = findAllocation(address);
    if (!requireValue(allocation && allocation->base == address &&
                          allocation->kind == kind,
                      Hex{address},
                      " is not the start of an allocation of this kind") ||
        !requireValue(!allocation->freed, allocation->describe(),
                      " is freed twice"))
      return;
    // Copies that look synchronous may still be queued here. Work on other
    // streams is not waited for, and faults if it needs the memory.
    runUntil(allocation->context->legacyStream->clock);
    release(*allocation);
  });
}

Allocation *findLive(uint64_t address) {
  Allocation *allocation = findAllocation(address);
  return allocation && !allocation->freed ? allocation : nullptr;
}

/// A null allocation gives each attribute's value for unknown memory.
CUresult describePointer(void *out, CUpointer_attribute attribute,
                         uint64_t address, const Allocation *allocation) {
  auto give = [&]<typename T>(T value, T unknown = T()) {
    giveResult(static_cast<T *>(out), allocation ? value : unknown);
    return CUDA_SUCCESS;
  };
  bool isHost = allocation && allocation->isHost();
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return give(allocation ? allocation->context : nullptr);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(static_cast<unsigned>(isHost ? CU_MEMORYTYPE_HOST
                                             : CU_MEMORYTYPE_DEVICE));
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return give(allocation ? allocation->context->ordinal : 0,
                int{CU_DEVICE_INVALID});
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return give(address);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    give(isHost ? address : 0);
    return isHost ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return give(allocation ? allocation->base : 0);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return give(allocation ? allocation->size : 0);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return give(0U);
  default:
    reportFault(CUDA_ERROR_NOT_SUPPORTED,
                concat("pointer attribute ", attribute, " is not simulated"));
    return getFault();
  }
}

} // namespace

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  return allocateFor(__func__, Kind::Device, bytes, nullptr,
                     [&](uint64_t address) { giveResult(pointer, address); });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return releaseFor(__func__, Kind::Device, pointer);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned) {
  return allocateFor(
      __func__, Kind::Pinned, bytes, nullptr,
      [&](uint64_t address) { giveResult(pointer, toPointer(address)); });
}

CUresult cuMemAllocHost(void **pointer, size_t bytes) {
  return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void *pointer) {
  return releaseFor(__func__, Kind::Pinned, toAddress(pointer));
}

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned) {
  CUresult status = inContext(__func__, [&](Context &) {
    requireValue(pointer && !isDeviceAddress(toAddress(pointer)),
                 "the pointer is not host memory");
    return findLive(toAddress(pointer)) ||
                   findLive(toAddress(pointer) + bytes - 1)
               ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
               : CUDA_SUCCESS;
  });
  if (status != CUDA_SUCCESS)
    return status;
  return allocateFor(__func__, Kind::Registered, bytes, pointer,
                     [](uint64_t) {});
}

CUresult cuMemHostUnregister(void *pointer) {
  return releaseFor(__func__, Kind::Registered, toAddress(pointer));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *out, void *pointer, unsigned) {
  return inContext(__func__, [&](Context &) {
    Allocation *allocation = findLive(toAddress(pointer));
    if (!allocation || !allocation->isHost())
      return CUDA_ERROR_INVALID_VALUE;
    giveResult(out, toAddress(pointer));
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  return inContext(__func__, [&](Context &context) {
    giveResult(available,
               getSettings().memoryBytes - getBytesInUse(context.ordinal));
    giveResult(total, getSettings().memoryBytes);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes,
                              CUdeviceptr pointer) {
  return inContext(__func__, [&](Context &) {
    Allocation *allocation = findLive(pointer);
    if (!allocation)
      return CUDA_ERROR_NOT_FOUND;
    if (base)
      *base = allocation->base;
    if (bytes)
      *bytes = allocation->size;
    return CUDA_SUCCESS;
  });
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute,
                               CUdeviceptr pointer) {
  return inDriver(__func__, [&] {
    Allocation *allocation = findLive(pointer);
    return allocation ? describePointer(value, attribute, pointer, allocation)
                      : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes,
                                void **values, CUdeviceptr pointer) {
  return inDriver(__func__, [&] {
    if (!requireValue(attributes && values, "an array is null"))
      return;
    for (unsigned i = 0; i < count; ++i)
      describePointer(values[i], attributes[i], pointer, findLive(pointer));
  });
}
