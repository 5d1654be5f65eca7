#include "runtime/cuda/CudaExecutable.h"

#include "runtime/cuda/Graphs.h"
#include "runtime/cuda/LibraryCall.h"

#include <algorithm>

namespace hloc::runtime {
namespace {

/// A kernel must opt in to more shared memory than this.
constexpr int64_t kDefaultSharedBytes = 48 << 10;

struct Routine {
  hloc_abi_routine routine;
  int64_t numBuffers;
  /// Which of its buffers is the scratch.
  int64_t scratch;
  PlannedCall (*plan)(const CallSite &);
};

constexpr Routine kRoutines[] = {
    {HLOC_ROUTINE_GEMM, 4, 3, planGemm},
    {HLOC_ROUTINE_GEMM_BIAS, 5, 4, planGemm},
    {HLOC_ROUTINE_ATTENTION, 5, 4, planAttention},
    {HLOC_ROUTINE_ATTENTION, 6, 5, planAttention},
    {HLOC_ROUTINE_POTRF, 3, 1, planPotrf},
    {HLOC_ROUTINE_TRSM, 3, 2, planTrsm},
    {HLOC_ROUTINE_GETRF, 4, 2, planSolver},
    {HLOC_ROUTINE_GEQRF, 4, 2, planSolver},
    {HLOC_ROUTINE_ORGQR, 4, 2, planSolver},
    {HLOC_ROUTINE_SYEVD, 4, 2, planSolver},
    {HLOC_ROUTINE_GESVD, 6, 4, planSolver},
    {HLOC_ROUTINE_GESVDJ, 6, 4, planSolver},
    {HLOC_ROUTINE_FFT, 3, 2, planFft},
    {HLOC_ROUTINE_CONV_FORWARD, 4, 3, planConvolution},
    {HLOC_ROUTINE_CONV_BIAS, 5, 4, planConvolution},
    {HLOC_ROUTINE_CONV_BACKWARD_DATA, 4, 3, planConvolution},
    {HLOC_ROUTINE_CONV_BACKWARD_FILTER, 4, 3, planConvolution},
};

class CudaExecutable final : public GraphSteps {
public:
  CudaExecutable(CudaDevice &device, const hloc_abi_program &program)
      : device(device), program(program), functions(program.num_launches),
        tableFillers(program.num_launches), calls(program.num_library_calls),
        scratchSizes(program.num_buffers), graphs(device, program, *this) {}

  Status addLaunch(int64_t index) override {
    const hloc_abi_launch &launch = program.launches[index];
    const DriverApi &driver = device.getDriver();
    CUfunction &function = functions[index];
    HLOC_TRY(device.check(driver.cuModuleGetFunction(
                              &function, device.getModule(), launch.kernel),
                          "find kernel", launch.kernel));
    if (launch.dynamic_shared_bytes > kDefaultSharedBytes)
      HLOC_TRY(device.check(driver.cuFuncSetAttribute(
                                function,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                launch.dynamic_shared_bytes),
                            "reserve shared memory for kernel", launch.kernel));
    int64_t numAddresses = launch.num_buffers + (launch.is_stoppable != 0);
    for (int64_t done = 0; launch.has_address_table && done < numAddresses;
         done += HLOC_ABI_MAX_KERNEL_PARAMETERS) {
      std::string name =
          format("%s_table_%zu", launch.kernel, tableFillers[index].size());
      HLOC_TRY(device.check(
          driver.cuModuleGetFunction(&tableFillers[index].emplace_back(),
                                     device.getModule(), name.c_str()),
          "find kernel", name.c_str()));
    }
    parameters.resize(
        std::max<size_t>(parameters.size(), launch.num_buffers + 1));
    return {};
  }

  Status addCall(int64_t index, Allocator &allocator) override {
    const hloc_abi_library_call &call = program.library_calls[index];
    const Routine *routine =
        std::ranges::find_if(kRoutines, [&](const Routine &row) {
          return row.routine == call.routine &&
                 row.numBuffers == call.num_buffers;
        });
    if (routine == std::end(kRoutines))
      return failUnknownCall(call);
    PlannedCall planned =
        routine->plan({device, allocator, program, call, sizes});
    HLOC_TRY(planned);
    size_t &size = scratchSizes[call.buffers[routine->scratch]];
    size = std::max(size, (*planned)->getScratchSize());
    calls[index] = std::move(*planned);
    return {};
  }

  std::string describeCall(int64_t index) const override {
    return calls[index]->getChoice();
  }

  size_t getScratchSize(int64_t buffer) const override {
    return scratchSizes[buffer];
  }

  size_t countKernels(int64_t index) const override {
    return tableFillers[index].size() + 1;
  }

  CUDA_KERNEL_NODE_PARAMS_v3 describeKernel(int64_t index, size_t part,
                                            void *const *buffers) override {
    const hloc_abi_launch &launch = program.launches[index];
    for (int64_t i = 0; i < launch.num_buffers; ++i)
      parameters[i] =
          static_cast<void *>(const_cast<void **>(&buffers[launch.buffers[i]]));
    parameters[launch.num_buffers] = static_cast<void *>(&device.getStopFlag());
    if (part < tableFillers[index].size())
      return {tableFillers[index][part],
              1,
              1,
              1,
              1,
              1,
              1,
              0,
              &parameters[part * HLOC_ABI_MAX_KERNEL_PARAMETERS]};
    int64_t blocks =
        launch.blocks_row ? sizes[launch.blocks_row] : launch.grid[0];
    return {functions[index],          unsigned(blocks),
            unsigned(launch.grid[1]),  unsigned(launch.grid[2]),
            unsigned(launch.block[0]), unsigned(launch.block[1]),
            unsigned(launch.block[2]), unsigned(launch.dynamic_shared_bytes),
            parameters.data()};
  }

  Status launch(int64_t index, void *const *buffers) override {
    HLOC_TRY(device.awaitLoops());
    if (program.launches[index].is_stoppable)
      device.noteLoop();
    for (size_t part = 0; part < countKernels(index); ++part) {
      CUDA_KERNEL_NODE_PARAMS_v3 kernel = describeKernel(index, part, buffers);
      HLOC_TRY(
          device.check(device.getDriver().cuLaunchKernel(
                           kernel.func, kernel.gridDimX, kernel.gridDimY,
                           kernel.gridDimZ, kernel.blockDimX, kernel.blockDimY,
                           kernel.blockDimZ, kernel.sharedMemBytes,
                           device.getStream(), kernel.kernelParams, nullptr),
                       "launch kernel", program.launches[index].kernel));
    }
    return {};
  }

  Status callLibrary(int64_t index, void *const *buffers) override {
    HLOC_TRY(device.awaitLoops());
    return calls[index]->run(buffers);
  }

  Status submit(std::span<const Command> commands,
                void *const *buffers) override {
    HLOC_TRY(device.awaitLoops());
    HLOC_TRY(graphs.submit(commands, buffers));
    if (peers)
      peers->numQueued +=
          std::ranges::count(commands, Command::Collective, &Command::kind);
    return {};
  }

  bool isCapturable(int64_t index) const override {
    return calls[index]->isCapturable();
  }

  int32_t getVariant(int64_t index) const override {
    return calls[index]->getVariant();
  }

private:
  CudaDevice &device;
  const hloc_abi_program &program;
  std::vector<CUfunction> functions;
  /// For each launch, the kernels that fill its table of addresses.
  std::vector<std::vector<CUfunction>> tableFillers;
  std::vector<std::unique_ptr<LibraryCall>> calls;
  std::vector<size_t> scratchSizes;
  std::vector<void *> parameters;
  Graphs graphs;
};

} // namespace

std::unique_ptr<Executable>
createCudaExecutable(CudaDevice &device, const hloc_abi_program &program) {
  return std::make_unique<CudaExecutable>(device, program);
}

} // namespace hloc::runtime
