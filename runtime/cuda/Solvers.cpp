// LU, QR, eigenvalues and the SVD, through cuSOLVER. Many small matrices take
// one call of a batched routine; others are done in turn.

#include "runtime/cuda/LibraryCall.h"

#include <algorithm>
#include <climits>
#include <tuple>

/// The function of a table for the element type T.
#define HLOC_TYPED(api, prefix, real, complex)                                 \
  std::get<kIndex>(std::tie(api.prefix##S##real, api.prefix##D##real,          \
                            api.prefix##C##complex, api.prefix##Z##complex))
#define HLOC_SOLVE(real, complex, ...)                                         \
  checkRun(HLOC_TYPED(solver->api, cusolverDn, real,                           \
                      complex)(solver->handle.get(), __VA_ARGS__))
#define HLOC_MEASURE(real, complex, ...)                                       \
  checkMeasured(                                                               \
      HLOC_TYPED(solver->api, cusolverDn, real##_bufferSize,                   \
                 complex##_bufferSize)(solver->handle.get(), __VA_ARGS__))
/// The same for a routine that takes its types as arguments.
#define HLOC_SOLVE_WIDE(name, ...)                                             \
  checkRun(solver->api.cusolverDnX##name(                                      \
      solver->handle.get(), solver->params.get(), __VA_ARGS__, kType, work,    \
      scratchSize, hostWorkspace.data(), hostWorkspace.size(), info))
#define HLOC_MEASURE_WIDE(name, ...)                                           \
  checkMeasured(solver->api.cusolverDnX##name##_bufferSize(                    \
      solver->handle.get(), solver->params.get(), __VA_ARGS__, kType,          \
      &scratchSize, &hostSize))

namespace hloc::runtime {
namespace {

/// The limit of the batched Jacobi routines.
constexpr int kMaxJacobiOrder = 32;
/// Their workspace is counted in 32 bits, and takes thousands of elements for
/// each matrix.
constexpr int kMaxJacobiBatch = 1 << 16;
/// XsyevBatched refuses some 30,000 matrices, or 2 GiB of them, and its
/// workspace grows with their number. This many fill any GPU.
constexpr int64_t kMaxEigBatch = 2048;
/// cuBLAS's batched routines gain until each matrix has about this many rows
/// for every matrix of the batch; JAX draws the line here too.
constexpr int64_t kMaxRowsPerMatrix = 128;

/// All that does not depend on the element type.
class SolverBase : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  hloc_abi_decomposition problem = {};

protected:
  Status start(const CallSite &site) {
    HLOC_TRY(checkFitsInt(std::max({problem.batch, problem.m, problem.n})));
    batch = problem.batch;
    m = problem.m;
    n = problem.n;
    option = problem.options[0];
    fill = option ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    if (problem.options[call.routine == HLOC_ROUTINE_SYEVD])
      vectors = CUSOLVER_EIG_MODE_VECTOR;
    for (int i = 0; i < call.num_buffers; ++i)
      strides[i] = site.program.buffers[call.buffers[i]].size / batch;

    constexpr const char *kNames[] = {"getrf", "geqrf", "orgqr",
                                      "syevd", "gesvd", "gesvdj"};
    const char *name = kNames[call.routine - HLOC_ROUTINE_GETRF];
    bool isLu = call.routine == HLOC_ROUTINE_GETRF;
    if (batch > 1 && std::max(m, n) <= kMaxRowsPerMatrix * batch &&
        (isLu ? m == n : call.routine == HLOC_ROUTINE_GEQRF)) {
      choice = format("cuBLAS %sBatched", name);
      return startBlas(site.allocator);
    }
    HLOC_TRY(startSolver());
    choice = format("cuSOLVER %s%s",
                    eigJacobi        ? "syevj"
                    : isEigBatched() ? "syev"
                                     : name,
                    together > 1 ? "Batched" : "");
    return {};
  }

  bool isEigBatched() const {
    return call.routine == HLOC_ROUTINE_SYEVD && together > 1;
  }

  /// cuSOLVER calls a workspace that it cannot count an invalid value.
  Status checkMeasured(cusolverStatus_t result) const {
    if (result == CUSOLVER_STATUS_INVALID_VALUE || length < 0)
      return fail(HLOC_ERROR_UNSUPPORTED,
                  "'%s' is too large for cuSOLVER, which counts the workspace "
                  "of its %d x %d matrix in 32 bits",
                  call.name, m, n);
    return checkPlan(result);
  }

  Solver *solver = nullptr;
  /// Null unless the call goes to cuBLAS.
  Blas *blas = nullptr;
  int batch = 0, m = 0, n = 0, option = 0;
  /// The most matrices that one call of cuSOLVER takes.
  int together = 1;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_LOWER;
  cusolverEigMode_t vectors = CUSOLVER_EIG_MODE_NOVECTOR;
  /// The bytes from one matrix's part of each buffer to the next.
  size_t strides[6] = {};
  /// Of the workspace, in elements.
  int length = 0;
  /// The routines whose names begin with X count in 64 bits, and have this too.
  std::vector<std::byte> hostWorkspace;
  PointerArray matrices, factors;
  /// The settings of a Jacobi routine, if the call is one.
  Owned<syevjInfo_t, cusolverStatus_t> eigJacobi = {nullptr, nullptr};
  Owned<gesvdjInfo_t, cusolverStatus_t> svdJacobi = {nullptr, nullptr};

private:
  Status startBlas(Allocator &allocator) {
    Result<Blas *> loaded = device.getBlas();
    HLOC_TRY(loaded);
    blas = *loaded;
    scratchSize = kBlasWorkspaceSize;
    if (call.routine == HLOC_ROUTINE_GEQRF)
      HLOC_TRY(factors.allocate(allocator, batch, strides[1]));
    return matrices.allocate(allocator, batch, strides[0]);
  }

  Status startSolver() {
    Result<Solver *> loaded = device.getSolver();
    HLOC_TRY(loaded);
    solver = *loaded;
    const SolverApi &api = solver->api;
    bool isSmallBatch = batch > 1 && std::max(m, n) <= kMaxJacobiOrder;
    if (call.routine == HLOC_ROUTINE_SYEVD && isSmallBatch) {
      together = kMaxJacobiBatch;
      syevjInfo_t settings = nullptr;
      HLOC_TRY(checkPlan(api.cusolverDnCreateSyevjInfo(&settings)));
      eigJacobi = {settings, api.cusolverDnDestroySyevjInfo};
    } else if (call.routine == HLOC_ROUTINE_SYEVD &&
               solver->batches.cusolverDnXsyevBatched &&
               // Its first release is reported to fail at random in c64.
               problem.type != HLOC_C64) {
      together = std::clamp<int64_t>(INT_MAX / strides[0], 1,
                                     std::min<int64_t>(batch, kMaxEigBatch));
    } else if (call.routine == HLOC_ROUTINE_GESVDJ) {
      if (isSmallBatch && !problem.options[1])
        together = kMaxJacobiBatch;
      gesvdjInfo_t settings = nullptr;
      HLOC_TRY(checkPlan(api.cusolverDnCreateGesvdjInfo(&settings)));
      svdJacobi = {settings, api.cusolverDnDestroyGesvdjInfo};
    }
    return {};
  }
};

/// `kIndex` is the place of T among the precisions S, D, C and Z.
template <typename T, typename Real, int kIndex>
class TypedSolver final : public SolverBase {
public:
  using SolverBase::SolverBase;

  Status plan(const CallSite &site) {
    HLOC_TRY(start(site));
    if (blas)
      return {};
    size_t hostSize = 0;
    HLOC_TRY(measure(hostSize));
    scratchSize += length * sizeof(T);
    hostWorkspace.resize(hostSize);
    return {};
  }

  Status run(void *const *buffers) override {
    table = buffers;
    matrix = 0;
    if (blas)
      return runInBlas();
    HLOC_TRY(checkRun(solver->api.cusolverDnSetStream(solver->handle.get(),
                                                      device.getStream())));
    for (; matrix < batch; matrix += countTogether())
      HLOC_TRY(runInSolver());
    return {};
  }

private:
  static constexpr cudaDataType kTypes[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                            CUDA_C_64F};
  static constexpr cudaDataType kType = kTypes[kIndex],
                                kRealType = kTypes[kIndex % 2];

  /// The current matrix's part of a buffer. The scratch has a stride of 0.
  template <typename Element = T>
  Element *get(int index) const {
    return reinterpret_cast<Element *>(getOperand(table, index) +
                                       matrix * strides[index]);
  }

  /// How many matrices one call takes, from the current one on.
  int countTogether() const {
    return int(std::min<int64_t>(batch - matrix, together));
  }

  char getSvdJob() const { return "NSA"[std::clamp(option, 0, 2)]; }

  Status measure(size_t &hostSize) {
    // The count of the typed routines may wrap around to a small one.
    bool isTyped = call.routine == HLOC_ROUTINE_GETRF ||
                   call.routine == HLOC_ROUTINE_ORGQR;
    if (isTyped && int64_t{m} * n > INT_MAX)
      return checkMeasured(CUSOLVER_STATUS_INVALID_VALUE);
    switch (call.routine) {
    case HLOC_ROUTINE_GETRF:
      return HLOC_MEASURE(getrf, getrf, m, n, nullptr, m, &length);
    case HLOC_ROUTINE_GEQRF:
      return HLOC_MEASURE_WIDE(geqrf, m, n, kType, nullptr, m, kType, nullptr);
    case HLOC_ROUTINE_ORGQR:
      return HLOC_MEASURE(orgqr, ungqr, m, n, option, nullptr, m, nullptr,
                          &length);
    case HLOC_ROUTINE_SYEVD:
      if (eigJacobi)
        return HLOC_MEASURE(syevjBatched, heevjBatched, vectors, fill, n,
                            nullptr, n, nullptr, &length, eigJacobi.get(),
                            countTogether());
      if (isEigBatched())
        return checkMeasured(solver->batches.cusolverDnXsyevBatched_bufferSize(
            solver->handle.get(), solver->params.get(), vectors, fill, n, kType,
            nullptr, n, kRealType, nullptr, kType, &scratchSize, &hostSize,
            countTogether()));
      return HLOC_MEASURE_WIDE(syevd, vectors, fill, n, kType, nullptr, n,
                               kRealType, nullptr);
    case HLOC_ROUTINE_GESVD:
      return HLOC_MEASURE_WIDE(gesvd, getSvdJob(), getSvdJob(), m, n, kType,
                               nullptr, m, kRealType, nullptr, kType, nullptr,
                               m, kType, nullptr, n);
    default:
      if (together == 1)
        return HLOC_MEASURE(gesvdj, gesvdj, vectors, problem.options[1], m, n,
                            nullptr, m, nullptr, nullptr, m, nullptr, n,
                            &length, svdJacobi.get());
      return HLOC_MEASURE(gesvdjBatched, gesvdjBatched, vectors, m, n, nullptr,
                          m, nullptr, nullptr, m, nullptr, n, &length,
                          svdJacobi.get(), countTogether());
    }
  }

  Status runInSolver() {
    T *a = get(0), *work = get(call.num_buffers - 2);
    int *info = get<int>(call.num_buffers - 1);
    switch (call.routine) {
    case HLOC_ROUTINE_GETRF:
      return HLOC_SOLVE(getrf, getrf, m, n, a, m, work, get<int>(1), info);
    case HLOC_ROUTINE_GEQRF:
      return HLOC_SOLVE_WIDE(geqrf, m, n, kType, a, m, kType, get(1));
    case HLOC_ROUTINE_ORGQR:
      return HLOC_SOLVE(orgqr, ungqr, m, n, option, a, m, get(1), work, length,
                        info);
    case HLOC_ROUTINE_SYEVD:
      if (eigJacobi)
        return HLOC_SOLVE(syevjBatched, heevjBatched, vectors, fill, n, a, n,
                          get<Real>(1), work, length, info, eigJacobi.get(),
                          countTogether());
      if (isEigBatched())
        return checkRun(solver->batches.cusolverDnXsyevBatched(
            solver->handle.get(), solver->params.get(), vectors, fill, n, kType,
            a, n, kRealType, get<Real>(1), kType, work, scratchSize,
            hostWorkspace.data(), hostWorkspace.size(), info, countTogether()));
      return HLOC_SOLVE_WIDE(syevd, vectors, fill, n, kType, a, n, kRealType,
                             get<Real>(1));
    case HLOC_ROUTINE_GESVD:
      return HLOC_SOLVE_WIDE(gesvd, getSvdJob(), getSvdJob(), m, n, kType, a, m,
                             kRealType, get<Real>(1), kType, get(2), m, kType,
                             get(3), n);
    default:
      if (together == 1)
        return HLOC_SOLVE(gesvdj, gesvdj, vectors, problem.options[1], m, n, a,
                          m, get<Real>(1), get(2), m, get(3), n, work, length,
                          info, svdJacobi.get());
      return HLOC_SOLVE(gesvdjBatched, gesvdjBatched, vectors, m, n, a, m,
                        get<Real>(1), get(2), m, get(3), n, work, length, info,
                        svdJacobi.get(), countTogether());
    }
  }

  Status runInBlas() {
    HLOC_TRY(prepareBlas(*blas, get(2)));
    HLOC_TRY(matrices.update(device, get<std::byte>(0)));
    if (call.routine == HLOC_ROUTINE_GETRF)
      return checkRun(HLOC_TYPED(blas->api, cublas, getrfBatched, getrfBatched)(
          blas->handle.get(), n, matrices.get<T>(), n, get<int>(1), get<int>(3),
          batch));
    HLOC_TRY(factors.update(device, get<std::byte>(1)));
    // This one is on the host, and only repeats the status.
    int info = 0;
    return checkRun(HLOC_TYPED(blas->api, cublas, geqrfBatched, geqrfBatched)(
        blas->handle.get(), m, n, matrices.get<T>(), m, factors.get<T>(), &info,
        batch));
  }

  void *const *table = nullptr;
  int64_t matrix = 0;
};

} // namespace

PlannedCall planSolver(const CallSite &site) {
  hloc_abi_decomposition problem = {};
  HLOC_TRY(readParameters(site.call, problem));
  switch (problem.type) {
  case HLOC_F32:
    return planCall<TypedSolver<float, float, 0>>(site);
  case HLOC_F64:
    return planCall<TypedSolver<double, double, 1>>(site);
  case HLOC_C64:
    return planCall<TypedSolver<cuComplex, float, 2>>(site);
  case HLOC_C128:
    return planCall<TypedSolver<cuDoubleComplex, double, 3>>(site);
  default:
    return failUnknownCall(site.call);
  }
}

} // namespace hloc::runtime
