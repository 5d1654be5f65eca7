// Contexts, and each thread's stack of them.

#include "tools/gpusim/driver/Api.h"

#include <utility>

using namespace hloc::gpusim;

namespace {

std::array<Context *, kMaxGpus> primaryContexts;

Context &openContext(CUdevice device) {
  auto &context = createObject<Context>(nullptr);
  context.ordinal = device;
  context.physicalGpu = getVisibleDevices()[device];
  context.legacyStream = &createStream(context, /*blocking=*/true);
  getControlBlock()->devicesUsed |= uint64_t{1} << context.physicalGpu;
  return context;
}

void closeContext(Context &context) {
  synchronizeAll(&context);
  releaseAllOf(context);
  context.alive = false;
}

/// `body` takes the context that `handle` names, or else the current one.
template <typename Body>
CUresult inGivenContext(const char *name, CUcontext handle, Body body) {
  return inDriver(name, [&] {
    Context *context =
        handle ? lookUp<Context>(handle) : requireCurrentContext();
    return context ? getStatusOf(body, *context) : getFault();
  });
}

/// Any part of an application may call this, and cannot know that another is in
/// a relaxed capture. So that is no fault, but the capture fails.
CUresult synchronizeContext(Context &context) {
  count(HostCall::Synchronization);
  if (!requireNoCaptureInProgress() || invalidateCaptures(context))
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  synchronizeAll(&context);
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  return onDevice(__func__, device, [&] {
    Context *&context = primaryContexts[device];
    if (!context)
      context = &openContext(device);
    ++context->retainCount;
    giveHandle(handle, *context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return onDevice(__func__, device, [&] {
    Context *&context = primaryContexts[device];
    if (require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT,
                "the primary context of GPU ", device, " is not retained") &&
        --context->retainCount == 0)
      closeContext(*std::exchange(context, nullptr));
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return onDevice(__func__, device, [&] {
    reportFault(CUDA_ERROR_NOT_PERMITTED,
                "this destroys what every other library in the process keeps "
                "on the GPU; release the context instead");
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags,
                                    int *active) {
  return onDevice(__func__, device, [&] {
    giveResult(flags, 0);
    giveResult(active, primaryContexts[device] != nullptr);
  });
}

CUresult cuCtxCreate(CUcontext *handle, CUctxCreateParams *, unsigned,
                     CUdevice device) {
  return onDevice(__func__, device, [&] {
    getContextStack().push_back(&openContext(device));
    giveHandle(handle, *getContextStack().back());
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return inDriver(__func__, [&] {
    auto *context = lookUp<Context>(handle);
    if (!context ||
        !require(context->retainCount == 0, CUDA_ERROR_INVALID_CONTEXT,
                 "a primary context is released, not destroyed"))
      return;
    closeContext(*context);
    if (!getContextStack().empty() && getContextStack().back() == context)
      getContextStack().pop_back();
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return inDriver(__func__, [&] {
    if (auto *context = lookUp<Context>(handle))
      getContextStack().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext *handle) {
  return inDriver(__func__, [&] {
    std::vector<Context *> &stack = getContextStack();
    if (!require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT,
                 "no context is current on this thread"))
      return;
    if (handle)
      giveHandle(handle, *stack.back());
    stack.pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return inDriver(__func__, [&] {
    std::vector<Context *> &stack = getContextStack();
    if (!stack.empty())
      stack.pop_back();
    if (Context *context = handle ? lookUp<Context>(handle) : nullptr)
      stack.push_back(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
  return inDriver(__func__, [&] {
    if (getContextStack().empty())
      giveResult(handle, nullptr);
    else
      giveHandle(handle, *getContextStack().back());
  });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return inContext(
      __func__, [&](Context &context) { giveResult(device, context.ordinal); });
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext handle) {
  return inGivenContext(__func__, handle, [&](Context &context) {
    giveResult(device, context.ordinal);
  });
}

CUresult cuCtxSynchronize() { return inContext(__func__, synchronizeContext); }

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return inGivenContext(__func__, handle, synchronizeContext);
}

CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
  return inContext(__func__, [&](Context &context) {
    auto *peer = lookUp<Context>(handle);
    if (!peer ||
        !requireValue(flags == 0 && peer->ordinal != context.ordinal,
                      "the flags must be 0, and the peer on another GPU"))
      return getFault();
    return context.peers.insert(peer).second
               ? CUDA_SUCCESS
               : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext handle) {
  return inContext(__func__, [&](Context &context) {
    return context.peers.erase(lookUp<Context>(handle))
               ? CUDA_SUCCESS
               : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
  });
}
