// Cholesky factorization, through cuSOLVER.

#include "runtime/cuda/LibraryCall.h"

namespace hloc::runtime {
namespace {

/// The batched routine is made for small matrices. A large one fills the GPU
/// by itself, so a few of those are factored in turn.
bool prefersBatched(int64_t batch, int64_t n) {
  return batch > 1 && n <= 256 * batch;
}

class Potrf final : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  Status plan(const CallSite &site) {
    Result<cudaDataType> dataType = getDataType(problem.type);
    HLOC_TRY(dataType);
    type = *dataType;
    batch = problem.batch;
    n = problem.n;
    fill = problem.is_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    matrixSize = n * n * hloc_element_type_size(problem.type);
    HLOC_TRY(checkFitsInt(batch));

    Result<Solver *> loaded = device.getSolver();
    HLOC_TRY(loaded);
    library = *loaded;
    choice =
        prefersBatched(batch, n) ? "cuSOLVER potrfBatched" : "cuSOLVER potrf";
    if (prefersBatched(batch, n))
      return matrices.allocate(site.allocator, batch, matrixSize);
    size_t hostSize = 0;
    HLOC_TRY(checkPlan(library->api.cusolverDnXpotrf_bufferSize(
        library->handle.get(), library->params.get(), fill, n, type, nullptr, n,
        type, &scratchSize, &hostSize)));
    hostWorkspace.resize(hostSize);
    return {};
  }

  Status run(void *const *buffers) override {
    const SolverApi &api = library->api;
    std::byte *a = getOperand(buffers, 0);
    int *info = reinterpret_cast<int *>(getOperand(buffers, 2));
    HLOC_TRY(checkRun(
        api.cusolverDnSetStream(library->handle.get(), device.getStream())));
    if (!prefersBatched(batch, n)) {
      for (int64_t i = 0; i < batch; ++i)
        HLOC_TRY(checkRun(api.cusolverDnXpotrf(
            library->handle.get(), library->params.get(), fill, n, type,
            a + i * matrixSize, n, type, getOperand(buffers, 1), scratchSize,
            hostWorkspace.data(), hostWorkspace.size(), info + i)));
      return {};
    }

    HLOC_TRY(matrices.update(device, a));
    switch (type) {
    case CUDA_R_32F:
      return runBatched<float>(api.cusolverDnSpotrfBatched, info);
    case CUDA_R_64F:
      return runBatched<double>(api.cusolverDnDpotrfBatched, info);
    case CUDA_C_32F:
      return runBatched<cuComplex>(api.cusolverDnCpotrfBatched, info);
    default:
      return runBatched<cuDoubleComplex>(api.cusolverDnZpotrfBatched, info);
    }
  }

  hloc_abi_potrf problem = {};

private:
  template <typename T>
  Status runBatched(auto routine, int *info) {
    return checkRun(routine(library->handle.get(), fill, n, matrices.get<T>(),
                            n, info, batch));
  }

  Solver *library = nullptr;
  cudaDataType type = CUDA_R_32F;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_LOWER;
  int64_t batch = 0;
  int64_t n = 0;
  size_t matrixSize = 0;
  PointerArray matrices;
  std::vector<std::byte> hostWorkspace;
};

} // namespace

PlannedCall planPotrf(const CallSite &site) { return planCall<Potrf>(site); }

} // namespace hloc::runtime
