// A fault ends a process's use of CUDA, so each scenario runs in a process of
// its own: the current test again, under hloc-gpusim, doing only that scenario.

#ifndef HLOC_TEST_GPUSIM_SCENARIO_H
#define HLOC_TEST_GPUSIM_SCENARIO_H

#include "tools/gpusim/core/Text.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <vector>

/// For the statuses of CUDA and its libraries alike.
#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)

namespace hloc::gpusim {

struct Outcome {
  int status;
  /// Standard output and error.
  std::string output;
};

Outcome runShell(const std::string &command);
bool hasPtxas();

/// Runs `body` under hloc-gpusim with `options`, and `check` outside it.
void runScenario(const std::string &options, const std::function<void()> &body,
                 const std::function<void(const Outcome &)> &check);
bool isInScenario();

void expectClean(const std::string &options, const std::function<void()> &body);

/// `body(true)` must give one fault whose message holds `message`, though it
/// exits with 0, and `body(false)` none. GPU 0 of two is current.
void expectCaught(const std::string &message,
                  const std::function<void(bool)> &body);

/// Over several seeds `body` must give different values, and under one seed
/// the same.
void expectVariesWithSeed(const std::function<uint64_t()> &body);

/// Makes the GPU's primary context current.
CUcontext openGpu(int ordinal = 0);
CUstream createStream();
CUdeviceptr allocate(size_t bytes);

template <typename T>
CUdeviceptr upload(const std::vector<T> &values) {
  CUdeviceptr address = allocate(values.size() * sizeof(T));
  cuMemcpyHtoD(address, static_cast<const void *>(values.data()),
               values.size() * sizeof(T));
  cuCtxSynchronize();
  return address;
}

template <typename T>
std::vector<T> download(CUdeviceptr address, size_t count) {
  std::vector<T> values(count);
  EXPECT_OK(cuMemcpyDtoH(values.data(), address, count * sizeof(T)));
  return values;
}

template <typename T = void>
T *asPointer(CUdeviceptr address) {
  return std::bit_cast<T *>(address);
}

CUfunction loadKernel(const std::string &ptx, const char *name = "test");

/// A kernel of one pointer, `base`. The body, on line 7, starts with `thread`,
/// `block`, and `own`: the address of the thread's word after `base`.
std::string wrapKernel(const std::string &body);

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned sharedBytes = 0;
  CUstream stream = nullptr;
};

template <typename... Arguments>
CUresult launch(CUfunction kernel, Grid grid, Arguments... arguments) {
  void *pointers[] = {static_cast<void *>(&arguments)...};
  return cuLaunchKernel(kernel, grid.blocks, 1, 1, grid.threads, 1, 1,
                        grid.sharedBytes, grid.stream, pointers, nullptr);
}

} // namespace hloc::gpusim

#endif
