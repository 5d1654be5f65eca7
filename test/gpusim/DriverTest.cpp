// Misuse of contexts, handles, memory and launches.

#include "test/gpusim/Scenario.h"

#include <dlfcn.h>
#include <thread>

namespace hloc::gpusim {
namespace {

TEST(Driver, HostAccessToDeviceMemory) {
  expectCaught("the host dereferenced a device pointer", [](bool planted) {
    CUdeviceptr word = upload<int>({7});
    EXPECT_EQ(planted ? *asPointer<volatile int>(word)
                      : download<int>(word, 1)[0],
              7);
  });
}

TEST(Driver, ContextIsPerThread) {
  expectCaught("no context is current", [](bool planted) {
    std::thread([&] {
      CUcontext context = nullptr;
      cuDevicePrimaryCtxRetain(&context, 0);
      if (!planted)
        cuCtxPushCurrent(context);
      allocate(4);
    }).join();
  });
}

TEST(Driver, ForeignHandles) {
  expectCaught("the stream belongs to a context on GPU 0", [](bool planted) {
    CUstream stream = createStream();
    openGpu(planted);
    cuStreamSynchronize(stream);
  });
  expectCaught("the function belongs to a context on GPU 0", [](bool planted) {
    CUfunction kernel = loadKernel(wrapKernel(""));
    openGpu(planted);
    launch(kernel, {}, allocate(4));
  });
  expectCaught("the stream was destroyed", [](bool planted) {
    CUstream stream = createStream();
    cuStreamDestroy(planted ? stream : createStream());
    cuStreamSynchronize(stream);
  });
}

TEST(Driver, UnversionedSymbol) {
  expectCaught("cuMemAlloc: this unversioned symbol", [](bool planted) {
    void *symbol =
        dlsym(RTLD_DEFAULT, planted ? "cuMemAlloc" : "cuMemAlloc_v2");
    CUdeviceptr address = 0;
    reinterpret_cast<decltype(&cuMemAlloc)>(symbol)(&address, 4);
  });
}

TEST(Driver, ProcAddressFollowsTheVersion) {
  expectClean("", [] {
    auto find = [](const char *name, int version) {
      void *address = nullptr;
      EXPECT_OK(cuGetProcAddress(name, &address, version, 0, nullptr));
      return address;
    };
    EXPECT_EQ(find("cuMemAlloc", 12000), dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    EXPECT_NE(find("cuCtxSynchronize", 12000), find("cuCtxSynchronize", 13000));
    EXPECT_EQ(find("cuNothing", 13000), nullptr);
  });
}

TEST(Driver, PeerAccess) {
  expectCaught("peer access from GPU 1 is not enabled", [](bool planted) {
    CUcontext owner = openGpu(0);
    CUdeviceptr word = allocate(4);
    openGpu(1);
    if (!planted)
      cuCtxEnablePeerAccess(owner, 0);
    launch(loadKernel(wrapKernel("st.b32 [base], 1;")), {}, word);
  });
  expectClean("--gpus 2", [] {
    CUcontext first = openGpu(0);
    CUdeviceptr source = upload<int>({5});
    CUcontext second = openGpu(1);
    CUdeviceptr copy = allocate(4);
    EXPECT_OK(cuMemcpyPeerAsync(copy, second, source, first, 4, nullptr));
    EXPECT_EQ(download<int>(copy, 1)[0], 5);
    int ordinal = -1;
    EXPECT_OK(cuPointerGetAttribute(
        &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, copy + 3));
    EXPECT_EQ(ordinal, 1);
  });
}

TEST(Driver, BadMemoryCalls) {
  expectCaught("cannot allocate 0 bytes",
               [](bool planted) { allocate(planted ? 0 : 1); });
  expectCaught("is freed twice", [](bool planted) {
    CUdeviceptr first = allocate(4);
    cuMemFree(first);
    cuMemFree(planted ? first : allocate(4));
  });
  expectCaught("out of bounds: 5 bytes", [](bool planted) {
    cuMemsetD8(allocate(4), 0, planted ? 5 : 4);
  });
  expectCaught("reads uninitialised memory", [](bool planted) {
    int word = 0;
    cuMemcpyDtoH(&word, planted ? allocate(4) : upload<int>({1}), 4);
  });
}

void expectLaunchCaught(const std::string &message, Grid bad, Grid good) {
  expectCaught(message, [&](bool planted) {
    launch(loadKernel(wrapKernel("")), planted ? bad : good, allocate(4));
  });
}

TEST(Driver, LaunchLimits) {
  expectLaunchCaught("the grid's x is 0", {0, 1}, {1, 1});
  expectLaunchCaught("the block's x is 1025", {1, 1025}, {1, 1024});
  expectLaunchCaught("cuFuncSetAttribute", {1, 1, 49153}, {1, 1, 49152});
  expectCaught("the limit is 64", [](bool planted) {
    std::string ptx = wrapKernel("");
    ptx.insert(ptx.find('{'), ".maxntid 64, 1, 1 ");
    launch(loadKernel(ptx), {1, planted ? 65U : 64U}, allocate(4));
  });
}

TEST(Driver, WrongParameterSize) {
  expectCaught("has 4 bytes, but the kernel takes 8", [](bool planted) {
    CUdeviceptr pointer = allocate(4);
    size_t size = planted ? 4 : 8;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &pointer,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    cuLaunchKernel(loadKernel(wrapKernel("st.b32 [base], 1;")), 1, 1, 1, 1, 1,
                   1, 0, nullptr, nullptr, extra);
  });
}

TEST(Driver, FaultsAreSticky) {
  expectCaught("misaligned", [](bool planted) {
    EXPECT_OK(launch(loadKernel(wrapKernel("st.b32 [base], 1;")), {},
                     allocate(8) + planted));
    CUresult expected = planted ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_SUCCESS;
    CUdeviceptr address = 0;
    EXPECT_EQ(cuCtxSynchronize(), expected);
    EXPECT_EQ(cuMemAlloc(&address, 4), expected);
  });
}

TEST(Driver, CubinsWithNoTwinAreDeclinedWithoutFault) {
  expectClean("", [] {
    openGpu();
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, "\177ELF"),
              CUDA_ERROR_NO_BINARY_FOR_GPU);
  });
}

} // namespace
} // namespace hloc::gpusim
