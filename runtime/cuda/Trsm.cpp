// Triangular solves, through cuBLAS.

#include "runtime/cuda/LibraryCall.h"

#include <algorithm>

namespace hloc::runtime {
namespace {

/// The batched routine suits many small systems. A few large ones are solved
/// in turn, from the sizes on at which PyTorch does so.
constexpr int64_t kMaxInTurn = 8, kMinOrderInTurn = 64;

class Trsm final : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  Status plan(const CallSite &site) {
    Result<cudaDataType> dataType = getDataType(problem.type);
    HLOC_TRY(dataType);
    type = *dataType;
    batch = problem.batch;
    m = problem.m;
    n = problem.n;
    HLOC_TRY(checkFitsInt(std::max({batch, m, n})));
    side = problem.is_left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    fill = problem.is_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    if (problem.transpose != HLOC_TRANSPOSE_NONE)
      operation =
          problem.transpose == HLOC_TRANSPOSE_PLAIN ? CUBLAS_OP_T : CUBLAS_OP_C;
    diagonal =
        problem.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    order = side == CUBLAS_SIDE_LEFT ? m : n;
    scratchSize = kBlasWorkspaceSize;
    isBatched = batch > 1 && (batch > kMaxInTurn || order < kMinOrderInTurn);
    choice = isBatched ? "cuBLAS trsmBatched" : "cuBLAS trsm";

    Result<Blas *> loaded = device.getBlas();
    HLOC_TRY(loaded);
    library = *loaded;
    if (!isBatched)
      return {};
    size_t elementSize = hloc_element_type_size(problem.type);
    HLOC_TRY(
        triangles.allocate(site.allocator, batch, order * order * elementSize));
    return solutions.allocate(site.allocator, batch, m * n * elementSize);
  }

  /// A batch may have to upload its pointers.
  bool isCapturable() const override { return !isBatched; }

  Status run(void *const *buffers) override {
    const BlasApi &api = library->api;
    HLOC_TRY(prepareBlas(*library, getOperand(buffers, 2)));
    switch (type) {
    case CUDA_R_32F:
      return solve(api.cublasStrsm, api.cublasStrsmBatched, 1.0f, buffers);
    case CUDA_R_64F:
      return solve(api.cublasDtrsm, api.cublasDtrsmBatched, 1.0, buffers);
    case CUDA_C_32F:
      return solve(api.cublasCtrsm, api.cublasCtrsmBatched, cuComplex{1, 0},
                   buffers);
    default:
      return solve(api.cublasZtrsm, api.cublasZtrsmBatched,
                   cuDoubleComplex{1, 0}, buffers);
    }
  }

  hloc_abi_trsm problem = {};

private:
  template <typename T>
  Status solve(auto single, auto batched, T one, void *const *buffers) {
    std::byte *a = getOperand(buffers, 0), *b = getOperand(buffers, 1);
    if (!isBatched) {
      for (int64_t i = 0; i < batch; ++i)
        HLOC_TRY(checkRun(
            single(library->handle.get(), side, fill, operation, diagonal, m, n,
                   &one, reinterpret_cast<T *>(a) + i * order * order, order,
                   reinterpret_cast<T *>(b) + i * m * n, m)));
      return {};
    }
    HLOC_TRY(triangles.update(device, a));
    HLOC_TRY(solutions.update(device, b));
    return checkRun(batched(library->handle.get(), side, fill, operation,
                            diagonal, m, n, &one, triangles.get<T>(), order,
                            solutions.get<T>(), m, batch));
  }

  Blas *library = nullptr;
  cudaDataType type = CUDA_R_32F;
  cublasSideMode_t side = CUBLAS_SIDE_LEFT;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_LOWER;
  cublasOperation_t operation = CUBLAS_OP_N;
  cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT;
  int64_t batch = 0;
  int64_t m = 0;
  int64_t n = 0;
  /// Of the triangular matrix.
  int64_t order = 0;
  bool isBatched = false;
  PointerArray triangles;
  PointerArray solutions;
};

} // namespace

PlannedCall planTrsm(const CallSite &site) { return planCall<Trsm>(site); }

} // namespace hloc::runtime
