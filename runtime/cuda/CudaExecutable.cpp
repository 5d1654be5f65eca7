#include "runtime/cuda/CudaExecutable.h"

#include "runtime/cpu/FloatMode.h"
#include "runtime/cuda/LibraryCall.h"

#include <algorithm>

namespace hloc::runtime {
namespace {

/// A kernel must opt in to more shared memory than this.
constexpr int64_t kDefaultSharedBytes = 48 << 10;

struct Routine {
  hloc_abi_routine routine;
  int64_t numBuffers;
  int64_t numParameters;
  /// Which of its buffers is the scratch.
  int64_t scratch;
  PlannedCall (*plan)(const CallSite &);
};

constexpr Routine kRoutines[] = {
    {HLOC_ROUTINE_GEMM, 4, 9, 3, planGemm},
    {HLOC_ROUTINE_POTRF, 3, 4, 1, planPotrf},
    {HLOC_ROUTINE_TRSM, 3, 8, 2, planTrsm},
};

class CudaExecutable final : public Executable {
public:
  CudaExecutable(CudaDevice &device, const hloc_abi_program &program)
      : device(device), program(program), scratchSizes(program.num_buffers) {}

  Status addLaunch(const hloc_abi_launch &launch) {
    const DriverApi &driver = device.getDriver();
    CUfunction function = nullptr;
    HLOC_TRY(device.check(driver.cuModuleGetFunction(
                              &function, device.getModule(), launch.kernel),
                          "find kernel", launch.kernel));
    if (launch.dynamic_shared_bytes > kDefaultSharedBytes)
      HLOC_TRY(device.check(driver.cuFuncSetAttribute(
                                function,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                launch.dynamic_shared_bytes),
                            "reserve shared memory for kernel", launch.kernel));
    functions.push_back(function);
    parameters.resize(std::max<size_t>(parameters.size(), launch.num_buffers));
    return {};
  }

  Status addCall(const hloc_abi_library_call &call, Allocator &allocator) {
    const Routine *routine =
        std::ranges::find(kRoutines, call.routine, &Routine::routine);
    if (routine == std::end(kRoutines) ||
        routine->numBuffers != call.num_buffers ||
        routine->numParameters != call.num_parameters)
      return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                  "'%s' is a library call that runtime " HLOC_VERSION_STRING
                  " does not know; upgrade the runtime",
                  call.name);
    PlannedCall planned = routine->plan({device, allocator, program, call});
    HLOC_TRY(planned);
    size_t &size = scratchSizes[call.buffers[routine->scratch]];
    size = std::max(size, (*planned)->getScratchSize());
    calls.push_back(std::move(*planned));
    return {};
  }

  size_t getScratchSize(int64_t buffer) const override {
    return scratchSizes[buffer];
  }

  Status run(void *const *table) override {
    static constexpr hloc_services kServices = {
        .parallel_for = runSerially,
        .launch = serve<&CudaExecutable::launch>,
        .call_library = serve<&CudaExecutable::callLibrary>,
        .copy = serve<&CudaExecutable::copy>,
        .read = serve<&CudaExecutable::read>};
    buffers = table;
    IeeeFloatMode mode;
    program.run(&kServices, this, buffers);
    return std::exchange(status, {});
  }

private:
  template <auto Service, typename... Arguments>
  static int64_t serve(hloc_abi_run *run, Arguments... arguments) {
    auto *self = static_cast<CudaExecutable *>(run);
    Status result = (self->*Service)(arguments...);
    if (result)
      return 0;
    self->status = std::move(result);
    return 1;
  }

  static void runSerially(hloc_abi_run *, hloc_abi_task_fn task,
                          void *const *arguments, int64_t count) {
    if (count > 0)
      task(arguments, 0, count);
  }

  Status launch(int64_t index) {
    const hloc_abi_launch &launch = program.launches[index];
    for (int64_t i = 0; i < launch.num_buffers; ++i)
      parameters[i] = const_cast<void **>(&buffers[launch.buffers[i]]);
    return device.check(device.getDriver().cuLaunchKernel(
                            functions[index], launch.grid[0], launch.grid[1],
                            launch.grid[2], launch.block[0], launch.block[1],
                            launch.block[2], launch.dynamic_shared_bytes,
                            device.getStream(), parameters.data(), nullptr),
                        "launch kernel", launch.kernel);
  }

  Status callLibrary(int64_t index) { return calls[index]->run(buffers); }

  Status copy(int64_t from, int64_t to) {
    return device.copy(buffers[to], buffers[from], program.buffers[from].size,
                       Direction::WithinDevice);
  }

  Status read(int64_t buffer, void *to) {
    HLOC_TRY(device.copy(to, buffers[buffer], program.buffers[buffer].size,
                         Direction::ToHost));
    return device.synchronize();
  }

  CudaDevice &device;
  const hloc_abi_program &program;
  std::vector<CUfunction> functions;
  std::vector<std::unique_ptr<LibraryCall>> calls;
  std::vector<size_t> scratchSizes;
  std::vector<void *> parameters;
  void *const *buffers = nullptr;
  Status status;
};

} // namespace

Result<std::unique_ptr<Executable>>
prepareCudaExecutable(CudaDevice &device, const hloc_abi_program &program,
                      Allocator &allocator) {
  auto executable = std::make_unique<CudaExecutable>(device, program);
  for (const auto &launch : std::span(program.launches, program.num_launches))
    HLOC_TRY(executable->addLaunch(launch));
  for (const auto &call :
       std::span(program.library_calls, program.num_library_calls))
    HLOC_TRY(executable->addCall(call, allocator));
  return executable;
}

} // namespace hloc::runtime
