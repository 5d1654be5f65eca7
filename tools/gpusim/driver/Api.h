// What every entry point of the driver does before its own job. A body returns
// nothing, or a status for outcomes that are no fault, such as full memory.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_API_H
#define HLOC_TOOLS_GPUSIM_DRIVER_API_H

#include "tools/gpusim/core/Memory.h"
#include "tools/gpusim/core/Stream.h"

namespace hloc::gpusim {

/// The physical GPU behind each ordinal; empty until cuInit has succeeded.
std::vector<int> &getVisibleDevices();

inline bool isValidDevice(CUdevice device) {
  return device >= 0 &&
         static_cast<size_t>(device) < getVisibleDevices().size();
}

/// How many host functions have run on streams.
uint64_t &getHostFunctionCount();

template <typename Body, typename... Arguments>
CUresult getStatusOf(Body body, Arguments &...arguments) {
  CUresult status = CUDA_SUCCESS;
  if constexpr (std::is_void_v<decltype(body(arguments...))>)
    body(arguments...);
  else
    status = body(arguments...);
  return hasFaulted() ? getFault() : status;
}

template <typename Body>
CUresult inDriver(const char *name, Body body) {
  ApiCall call(name);
  if (hasFaulted())
    return getFault();
  return getVisibleDevices().empty() ? CUDA_ERROR_NOT_INITIALIZED
                                     : getStatusOf(body);
}

template <typename Body>
CUresult onDevice(const char *name, CUdevice device, Body body) {
  return inDriver(name, [&] {
    return isValidDevice(device) ? getStatusOf(body)
                                 : CUDA_ERROR_INVALID_DEVICE;
  });
}

/// `body` takes the current context.
template <typename Body>
CUresult inContext(const char *name, Body body) {
  return inDriver(name, [&] {
    Context *context = requireCurrentContext();
    return context ? getStatusOf(body, *context) : getFault();
  });
}

/// `body` takes the object, which must belong to the current context.
template <typename T, typename Body>
CUresult onObject(const char *name, const void *handle, Body body) {
  return inContext(name, [&](Context &context) {
    T *object = lookUpIn<T>(context, handle);
    return object ? getStatusOf(body, *object) : getFault();
  });
}

template <typename Body>
CUresult onStream(const char *name, CUstream handle, Body body) {
  return inContext(name, [&](Context &context) {
    Stream *stream = lookUpStream(context, handle);
    if (!stream)
      return getFault();
    CUresult status = getStatusOf(body, *stream);
    bool isSpoiled = stream->capture && stream->capture->isInvalidated;
    return isSpoiled && !status ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                : status;
  });
}

inline void giveText(char *out, int capacity, std::string_view text) {
  if (requireValue(out && capacity > 0, "there is no room for the result"))
    out[text.copy(out, capacity - 1)] = '\0';
}

} // namespace hloc::gpusim

#endif
