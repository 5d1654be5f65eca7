// Finding entry points by name, and the names that must not be used.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/libraries/Library.h"

#include <dlfcn.h>

using namespace hloc::gpusim;

namespace {

CUresult refuseOldAbi(const char *name) {
  ApiCall call(name);
  reportFault(CUDA_ERROR_NOT_SUPPORTED,
              "this unversioned symbol has an obsolete ABI; load the name that "
              "cuda.h's macro gives, such as cuMemAlloc_v2");
  return getFault();
}

void *findNewest(std::string_view name, int version) {
  static void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  // These two gained an argument in CUDA 13, with no macro in the header.
  if (version < 13000 &&
      (name == "cuCtxSynchronize" || name == "cuCtxGetDevice"))
    return dlsym(self, concat(name).c_str());
  for (const char *suffix : {"_v4", "_v3", "_v2", ""})
    if (void *address = dlsym(self, concat(name, suffix).c_str()))
      return address;
  return nullptr;
}

} // namespace

CUresult cuGetProcAddress(const char *name, void **address, int version,
                          cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome) {
  ApiCall call(__func__);
  if (hasFaulted() || !requireValue(name && address, "an argument is null"))
    return getFault();
  if (version > CUDA_VERSION)
    return CUDA_ERROR_INVALID_VALUE;
  // The per-thread forms are not simulated. NVIDIA's libraries ask for them
  // all, whether they use them or not.
  *address = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                 ? nullptr
                 : findNewest(name, version);
  if (outcome)
    *outcome = *address ? CU_GET_PROC_ADDRESS_SUCCESS
                        : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

// The real driver exports these too, so dlsym finds them; calling one faults.
#define HLOC_OLD_ABI(name)                                                     \
  CUresult name##Old() __asm__(#name);                                         \
  CUresult name##Old() { return refuseOldAbi(#name); }
HLOC_OLD_ABI(cuCtxCreate)
HLOC_OLD_ABI(cuCtxDestroy)
HLOC_OLD_ABI(cuCtxPopCurrent)
HLOC_OLD_ABI(cuCtxPushCurrent)
HLOC_OLD_ABI(cuDevicePrimaryCtxRelease)
HLOC_OLD_ABI(cuDevicePrimaryCtxReset)
HLOC_OLD_ABI(cuDeviceTotalMem)
HLOC_OLD_ABI(cuEventDestroy)
HLOC_OLD_ABI(cuGetProcAddress)
HLOC_OLD_ABI(cuMemAlloc)
HLOC_OLD_ABI(cuMemAllocHost)
HLOC_OLD_ABI(cuMemFree)
HLOC_OLD_ABI(cuMemGetAddressRange)
HLOC_OLD_ABI(cuMemGetInfo)
HLOC_OLD_ABI(cuMemHostGetDevicePointer)
HLOC_OLD_ABI(cuMemHostRegister)
HLOC_OLD_ABI(cuMemcpyDtoD)
HLOC_OLD_ABI(cuMemcpyDtoDAsync)
HLOC_OLD_ABI(cuMemcpyDtoH)
HLOC_OLD_ABI(cuMemcpyDtoHAsync)
HLOC_OLD_ABI(cuMemcpyHtoD)
HLOC_OLD_ABI(cuMemcpyHtoDAsync)
HLOC_OLD_ABI(cuMemsetD16)
HLOC_OLD_ABI(cuMemsetD32)
HLOC_OLD_ABI(cuMemsetD8)
HLOC_OLD_ABI(cuModuleGetGlobal)
HLOC_OLD_ABI(cuStreamBeginCapture)
HLOC_OLD_ABI(cuStreamDestroy)
#undef HLOC_OLD_ABI

// Its two versions differ only in which earlier errors they may report.
decltype(cuEventElapsedTime)
    cuEventElapsedTimeFirst __asm__("cuEventElapsedTime");
CUresult cuEventElapsedTimeFirst(float *milliseconds, CUevent start,
                                 CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

// NVIDIA's own libraries need these, and must fail cleanly if one is loaded.
#define HLOC_UNSUPPORTED(symbol)                                               \
  CUresult symbol##Stub() __asm__(#symbol);                                    \
  CUresult symbol##Stub() { return CUDA_ERROR_NOT_SUPPORTED; }
HLOC_UNSUPPORTED(cuCtxGetLimit)
HLOC_UNSUPPORTED(cuGetExportTable)
HLOC_UNSUPPORTED(cuKernelGetFunction)
HLOC_UNSUPPORTED(cuLaunchCooperativeKernel)
HLOC_UNSUPPORTED(cuLaunchKernelEx)
HLOC_UNSUPPORTED(cuLibraryLoadFromFile)
HLOC_UNSUPPORTED(cuLinkAddData)
HLOC_UNSUPPORTED(cuLinkAddData_v2)
HLOC_UNSUPPORTED(cuLinkComplete)
HLOC_UNSUPPORTED(cuLinkCreate)
HLOC_UNSUPPORTED(cuLinkCreate_v2)
HLOC_UNSUPPORTED(cuLinkDestroy)
HLOC_UNSUPPORTED(cuOccupancyMaxPotentialClusterSize)
HLOC_UNSUPPORTED(cuTensorMapEncodeIm2col)
HLOC_UNSUPPORTED(cuTensorMapEncodeTiled)
#undef HLOC_UNSUPPORTED

// To make a plan, cuDNN loads the kernels that it has compiled. They are never
// launched, so any handle does.
CUresult cuLibraryLoadData(CUlibrary *library, const void *, CUjit_option *,
                           void **, unsigned, CUlibraryOption *, void **,
                           unsigned) {
  static int placeholder;
  if (RealLibraryCall::getDepth() == 0)
    return CUDA_ERROR_NOT_SUPPORTED;
  *library = reinterpret_cast<CUlibrary>(&placeholder);
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *) {
  *kernel = reinterpret_cast<CUkernel>(library);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute, CUkernel,
                              CUdevice) {
  *value = 0;
  return CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute, int, CUkernel, CUdevice) {
  return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary) { return CUDA_SUCCESS; }
