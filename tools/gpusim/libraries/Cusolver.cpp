// cuSOLVER: its handle, and Cholesky factorizations.

#include "tools/gpusim/libraries/Cusolver.h"
#include "tools/gpusim/libraries/Matrix.h"

#include <algorithm>
#include <bit>
#include <span>

using namespace hloc::gpusim;

namespace {

/// What the batched routine leaves in the other triangle.
constexpr double kGarbage = -7.7e17;

/// Works on the lower triangle. Returns the order of the first leading minor
/// that is not positive definite, or 0. As in the real one, a NaN passes.
template <typename T>
int factorLower(Dense<T> &a) {
  for (size_t column = 0; column < a.rows; ++column) {
    for (size_t earlier = 0; earlier < column; ++earlier) {
      T factor = conjugate(a(column, earlier));
      for (size_t row = column; row < a.rows; ++row)
        a(row, column) -= a(row, earlier) * factor;
    }
    double pivot = std::real(a(column, column));
    if (pivot <= 0)
      return static_cast<int>(column) + 1;
    double root = std::sqrt(pivot);
    a(column, column) = root;
    for (size_t row = column + 1; row < a.rows; ++row)
      a(row, column) /= root;
  }
  return 0;
}

struct Cholesky {
  bool check() const {
    return requireValue(fill <= CUBLAS_FILL_MODE_UPPER, fill,
                        " is not a triangle's fill mode") &&
           requireValue(getElementBytes(shape.type) >= 4, "A has data type ",
                        shape.type, ", which cuSOLVER cannot factor") &&
           checkShape("A", shape);
  }

  /// In elements. Never zero, and growing with the matrix like the real one.
  int64_t getWorkspaceLength() const { return 64 + 8 * shape.rows; }
  size_t getWorkspaceBytes() const {
    return getWorkspaceLength() * getElementBytes(shape.type);
  }

  template <typename T>
  int runAs(const DeviceMatrix &a, bool destroysOtherTriangle) const {
    bool isLower = fill == CUBLAS_FILL_MODE_LOWER;
    Part part = isLower ? Part::Lower : Part::Upper;
    Dense<T> matrix = a.read<T>(part);
    if (!isLower)
      matrix = transpose(matrix, true);
    int info = factorLower(matrix);
    a.write(isLower ? matrix : transpose(matrix, true), part);
    if (destroysOtherTriangle) {
      std::ranges::fill(matrix.values, kGarbage);
      a.write(matrix, isLower ? Part::StrictlyUpper : Part::StrictlyLower);
    }
    return info;
  }

  void run(std::span<const DeviceMatrix> matrices, const Region &infos,
           bool isBatched) const {
    for (size_t i = 0; i < matrices.size() && infos.begin(Access::Write); ++i) {
      int info = isComplex(shape.type) ? runAs<Complex>(matrices[i], isBatched)
                                       : runAs<double>(matrices[i], isBatched);
      infos.write(i * sizeof(int), &info, sizeof(int));
    }
  }

  cublasFillMode_t fill;
  MatrixShape shape;
};

void enqueueCholesky(SolverHandle &solver, const Cholesky &problem, void *a,
                     void *workspacePointer, size_t workspaceBytes,
                     HostWorkspace hostWorkspace, int *infoPointer) {
  if (!problem.check() || !checkStream(solver))
    return;
  Context &context = *solver.context;
  DeviceMatrix matrix(context, "A", a, problem.shape);
  Region workspace = resolveWorkspace(context, workspacePointer, workspaceBytes,
                                      problem.getWorkspaceBytes());
  Region info = resolveIntegers(context, "info", infoPointer, 1);
  if (hasFaulted() || !requireValue(!workspace.overlaps(matrix.getRegion()) &&
                                        !workspace.overlaps(info),
                                    "the workspace overlaps A or info"))
    return;
  enqueueRoutine(context, solver.stream, [=] {
    hostWorkspace.checkUntouched();
    workspace.scribble();
    problem.run({&matrix, 1}, info, /*isBatched=*/false);
  });
}

cusolverStatus_t sizeTypedCholesky(const char *name, cusolverDnHandle_t handle,
                                   const Cholesky &problem, int *length) {
  return Solver::callOn<SolverHandle>(name, handle, [&](SolverHandle &) {
    if (problem.check())
      giveResult(length, problem.getWorkspaceLength());
  });
}

cusolverStatus_t runTypedCholesky(const char *name, cusolverDnHandle_t handle,
                                  const Cholesky &problem, void *a,
                                  void *workspace, int length, int *info) {
  return Solver::callOn<SolverHandle>(name, handle, [&](SolverHandle &solver) {
    size_t bytes =
        size_t{getElementBytes(problem.shape.type)} * std::max(length, 0);
    enqueueCholesky(solver, problem, a, workspace, bytes, {}, info);
  });
}

cusolverStatus_t runBatchedCholesky(const char *name, cusolverDnHandle_t handle,
                                    const Cholesky &problem, const void *array,
                                    int *infos, int count) {
  return Solver::callOn<SolverHandle>(name, handle, [&](SolverHandle &solver) {
    if (!problem.check() || !checkStream(solver))
      return;
    MatrixBatch batch(*solver.context, "A", array, count, problem.shape);
    Region info = resolveIntegers(*solver.context, "info", infos, count);
    enqueueRoutine(*solver.context, solver.stream, [=] {
      problem.run(batch.fetch(), info, /*isBatched=*/true);
    });
  });
}

} // namespace

cusolverStatus_t cusolverGetVersion(int *version) {
  return Solver::call(__func__, [&] { giveResult(version, CUSOLVER_VERSION); });
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
  return Solver::createHandle<SolverHandle>(__func__, handle);
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return Solver::destroy<SolverHandle>(__func__, handle);
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle,
                                     cudaStream_t stream) {
  return Solver::callOn<SolverHandle>(__func__, handle,
                                      [&](SolverHandle &solver) {
                                        lookUpStream(*solver.context, stream);
                                        solver.stream = stream;
                                      });
}

cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t handle,
                                     cudaStream_t *stream) {
  return Solver::callOn<SolverHandle>(
      __func__, handle,
      [&](SolverHandle &solver) { giveResult(stream, solver.stream); });
}

cusolverStatus_t
cusolverDnSetDeterministicMode(cusolverDnHandle_t handle,
                               cusolverDeterministicMode_t mode) {
  return Solver::callOn<SolverHandle>(
      __func__, handle, [&](SolverHandle &solver) { solver.mode = mode; });
}

cusolverStatus_t
cusolverDnGetDeterministicMode(cusolverDnHandle_t handle,
                               cusolverDeterministicMode_t *mode) {
  return Solver::callOn<SolverHandle>(
      __func__, handle,
      [&](SolverHandle &solver) { giveResult(mode, solver.mode); });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *parameters) {
  return Solver::call(__func__, [&] {
    giveHandle(parameters, createObject<Parameters>(nullptr));
  });
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) {
  return Solver::destroy<Parameters>(__func__, parameters);
}

cusolverStatus_t
cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle,
                            cusolverDnParams_t parameters,
                            cublasFillMode_t fill, int64_t n, cudaDataType type,
                            const void *, int64_t lda, cudaDataType computeType,
                            size_t *deviceBytes, size_t *hostBytes) {
  return Solver::callOn<SolverHandle>(__func__, handle, [&](SolverHandle &) {
    Cholesky problem{fill, {type, n, n, lda}};
    if (!checkGenericArguments(parameters, type, computeType) ||
        !problem.check())
      return;
    giveResult(deviceBytes, problem.getWorkspaceBytes());
    giveResult(hostBytes, HostWorkspace::kBytes);
  });
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle,
                                  cusolverDnParams_t parameters,
                                  cublasFillMode_t fill, int64_t n,
                                  cudaDataType type, void *a, int64_t lda,
                                  cudaDataType computeType, void *workspace,
                                  size_t workspaceBytes, void *hostWorkspace,
                                  size_t hostBytes, int *info) {
  return Solver::callOn<SolverHandle>(
      __func__, handle, [&](SolverHandle &solver) {
        if (checkGenericArguments(parameters, type, computeType))
          enqueueCholesky(solver, {fill, {type, n, n, lda}}, a, workspace,
                          workspaceBytes, {hostWorkspace, hostBytes}, info);
      });
}

#define HLOC_TYPED_ROUTINES(letter, T, type)                                   \
  cusolverStatus_t cusolverDn##letter##potrf_bufferSize(                       \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T *, int lda,   \
      int *length) {                                                           \
    return sizeTypedCholesky(__func__, handle, {fill, {type, n, n, lda}},      \
                             length);                                          \
  }                                                                            \
  cusolverStatus_t cusolverDn##letter##potrf(                                  \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T *a, int lda,  \
      T *workspace, int length, int *info) {                                   \
    return runTypedCholesky(__func__, handle, {fill, {type, n, n, lda}}, a,    \
                            workspace, length, info);                          \
  }                                                                            \
  cusolverStatus_t cusolverDn##letter##potrfBatched(                           \
      cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T *array[],     \
      int lda, int *infos, int count) {                                        \
    return runBatchedCholesky(__func__, handle, {fill, {type, n, n, lda}},     \
                              static_cast<const void *>(array), infos, count); \
  }
HLOC_TYPED_ROUTINES(S, float, CUDA_R_32F)
HLOC_TYPED_ROUTINES(D, double, CUDA_R_64F)
HLOC_TYPED_ROUTINES(C, cuComplex, CUDA_C_32F)
HLOC_TYPED_ROUTINES(Z, cuDoubleComplex, CUDA_C_64F)
#undef HLOC_TYPED_ROUTINES
