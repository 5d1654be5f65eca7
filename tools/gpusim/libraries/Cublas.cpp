// cuBLAS: its handle, triangular solves, and batched LU and QR.

#include "tools/gpusim/libraries/Blas.h"
#include "tools/gpusim/libraries/Factorizations.h"

#include <optional>

using namespace hloc::gpusim;

namespace {

/// How much of a caller's workspace a routine overwrites.
constexpr uint64_t kScribbledBytes = 4096;

struct Handle : Object {
  static constexpr std::string_view kKind = "cuBLAS handle";
  CUstream stream = nullptr;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  Region workspace;
};

template <typename Run>
void enqueueWithWorkspace(Handle &blas, Run run) {
  enqueueRoutine(*blas.context, blas.stream, [run, workspace = blas.workspace] {
    if (workspace)
      workspace.scribble();
    run();
  });
}

/// Overwrites `b` with the solution of a * x = b.
template <typename T>
void substitute(const Dense<T> &a, bool isLower, bool hasUnitDiagonal,
                Dense<T> &b) {
  size_t size = a.rows;
  for (size_t column = 0; column < b.columns; ++column) {
    for (size_t step = 0; step < size; ++step) {
      size_t pivot = isLower ? step : size - 1 - step;
      if (!hasUnitDiagonal)
        b(pivot, column) /= a(pivot, pivot);
      T solved = b(pivot, column);
      for (size_t row = isLower ? pivot + 1 : 0; row < (isLower ? size : pivot);
           ++row)
        b(row, column) -= a(row, pivot) * solved;
    }
  }
}

struct TriangularSolve {
  bool check() const {
    return requireValue(side <= CUBLAS_SIDE_RIGHT &&
                            fill <= CUBLAS_FILL_MODE_UPPER &&
                            diagonal <= CUBLAS_DIAG_UNIT,
                        "the side, fill mode or diagonal type is invalid") &&
           checkOperation(operation);
  }

  MatrixShape getShapeOfA(int leadingDimension) const {
    int size = side == CUBLAS_SIDE_LEFT ? rows : columns;
    return {type, size, size, leadingDimension};
  }

  template <typename T>
  void runAs(const Scalar &alpha, const DeviceMatrix &a,
             const DeviceMatrix &b) const {
    bool isUnit = diagonal == CUBLAS_DIAG_UNIT;
    bool isLower = fill == CUBLAS_FILL_MODE_LOWER;
    Part part = isLower ? (isUnit ? Part::StrictlyLower : Part::Lower)
                        : (isUnit ? Part::StrictlyUpper : Part::Upper);
    Dense<T> triangle = applyOperation(a.read<T>(part), operation);
    isLower ^= operation != CUBLAS_OP_N;
    Dense<T> x = b.read<T>();
    if (T scale = alpha.get<T>(); scale != T(1))
      for (T &value : x.values)
        value *= scale;
    if (side == CUBLAS_SIDE_LEFT) {
      substitute(triangle, isLower, isUnit, x);
      return b.write(x);
    }
    // x * a = b is transpose(a) * transpose(x) = transpose(b).
    x = transpose(x, false);
    substitute(transpose(triangle, false), !isLower, isUnit, x);
    b.write(transpose(x, false));
  }

  void run(const Scalar &alpha, const DeviceMatrix &a,
           const DeviceMatrix &b) const {
    if (isComplex(type))
      runAs<Complex>(alpha, a, b);
    else
      runAs<double>(alpha, a, b);
  }

  cudaDataType type;
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  int rows;
  int columns;
};

struct Operand {
  const void *pointer;
  int leadingDimension;
};

/// With a `batchCount`, the operands are arrays of pointers.
cublasStatus_t solve(const char *name, cublasHandle_t handle,
                     const TriangularSolve &problem, const void *alphaPointer,
                     Operand a, Operand b, std::optional<int> batchCount) {
  return Blas::callOn<Handle>(name, handle, [&](Handle &blas) {
    if (!problem.check())
      return;
    Context &context = *blas.context;
    Scalar alpha(context, "alpha", alphaPointer, problem.type,
                 blas.pointerMode == CUBLAS_POINTER_MODE_DEVICE);
    MatrixShape shapeOfA = problem.getShapeOfA(a.leadingDimension);
    MatrixShape shapeOfB{problem.type, problem.rows, problem.columns,
                         b.leadingDimension};
    if (!batchCount) {
      enqueueWithWorkspace(
          blas, [=, left = DeviceMatrix(context, "A", a.pointer, shapeOfA),
                 right = DeviceMatrix(context, "B", b.pointer, shapeOfB)] {
            problem.run(alpha, left, right);
          });
      return;
    }
    enqueueWithWorkspace(
        blas,
        [=, lefts = MatrixBatch(context, "A", a.pointer, *batchCount, shapeOfA),
         rights = MatrixBatch(context, "B", b.pointer, *batchCount, shapeOfB)] {
          std::vector<DeviceMatrix> left = lefts.fetch();
          std::vector<DeviceMatrix> right = rights.fetch();
          for (size_t i = 0; i < right.size() && !hasFaulted(); ++i)
            problem.run(alpha, left[i], right[i]);
        });
  });
}

cublasStatus_t factorLuBatch(const char *name, cublasHandle_t handle,
                             const MatrixShape &shape, const void *array,
                             int *pivotPointer, int *infoPointer, int count) {
  return Blas::callOn<Handle>(name, handle, [&](Handle &blas) {
    MatrixBatch batch(*blas.context, "A", array, count, shape);
    Region pivots = resolveIntegers(*blas.context, "the pivots", pivotPointer,
                                    shape.rows * count);
    Region info = resolveIntegers(*blas.context, "info", infoPointer, count);
    enqueueWithWorkspace(blas, [=] {
      std::vector<int> rows, infos;
      for (const DeviceMatrix &a : batch.fetch())
        infos.push_back(runLu(a, shape.type, rows));
      writeIntegers(pivots, rows);
      writeIntegers(info, infos);
    });
  });
}

cublasStatus_t factorQrBatch(const char *name, cublasHandle_t handle,
                             const MatrixShape &shape, const void *array,
                             const void *tauArray, int *info, int count) {
  return Blas::callOn<Handle>(name, handle, [&](Handle &blas) {
    int64_t k = std::min(shape.rows, shape.columns);
    MatrixBatch batch(*blas.context, "A", array, count, shape);
    MatrixBatch taus(*blas.context, "tau", tauArray, count,
                     {shape.type, k, 1, k});
    if (requireValue(!isDeviceAddress(std::bit_cast<uint64_t>(info)),
                     "this routine's info must be a host pointer"))
      giveResult(info, 0);
    enqueueWithWorkspace(blas, [=] {
      std::vector<DeviceMatrix> a = batch.fetch(), tau = taus.fetch();
      for (size_t i = 0; i < tau.size(); ++i)
        runQr(a[i], shape.type, tau[i]);
    });
  });
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  return Blas::createHandle<Handle>(__func__, handle);
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return Blas::destroy<Handle>(__func__, handle);
}

cublasStatus_t cublasGetVersion(cublasHandle_t, int *version) {
  return Blas::call(__func__, [&] { giveResult(version, kBlasVersion); });
}

const char *cublasGetStatusName(cublasStatus_t status) {
  return getBlasStatusName(status);
}
const char *cublasGetStatusString(cublasStatus_t status) {
  return getBlasStatusName(status);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return Blas::callOn<Handle>(__func__, handle, [&](Handle &blas) {
    lookUpStream(*blas.context, stream);
    blas.stream = stream;
    // As documented, this also goes back to the library's own workspace.
    blas.workspace = {};
  });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *stream) {
  return Blas::callOn<Handle>(
      __func__, handle, [&](Handle &blas) { giveResult(stream, blas.stream); });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace,
                                  size_t bytes) {
  return Blas::callOn<Handle>(__func__, handle, [&](Handle &blas) {
    blas.workspace = bytes == 0
                         ? Region()
                         : resolveWorkspace(*blas.context, workspace, bytes,
                                            std::min(bytes, kScribbledBytes));
  });
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle,
                                    cublasPointerMode_t mode) {
  return Blas::callOn<Handle>(__func__, handle,
                              [&](Handle &blas) { blas.pointerMode = mode; });
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle,
                                    cublasPointerMode_t *mode) {
  return Blas::callOn<Handle>(__func__, handle, [&](Handle &blas) {
    giveResult(mode, blas.pointerMode);
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return Blas::callOn<Handle>(__func__, handle,
                              [&](Handle &blas) { blas.mathMode = mode; });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode) {
  return Blas::callOn<Handle>(
      __func__, handle, [&](Handle &blas) { giveResult(mode, blas.mathMode); });
}

#define HLOC_TYPED_ROUTINES(letter, T, type)                                   \
  cublasStatus_t cublas##letter##trsm(                                         \
      cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,     \
      cublasOperation_t operation, cublasDiagType_t diagonal, int m, int n,    \
      const T *alpha, const T *a, int lda, T *b, int ldb) {                    \
    return solve(__func__, handle,                                             \
                 {type, side, fill, operation, diagonal, m, n}, alpha,         \
                 {a, lda}, {b, ldb}, std::nullopt);                            \
  }                                                                            \
  cublasStatus_t cublas##letter##trsmBatched(                                  \
      cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,     \
      cublasOperation_t operation, cublasDiagType_t diagonal, int m, int n,    \
      const T *alpha, const T *const a[], int lda, T *const b[], int ldb,      \
      int count) {                                                             \
    return solve(__func__, handle,                                             \
                 {type, side, fill, operation, diagonal, m, n}, alpha,         \
                 {static_cast<const void *>(a), lda},                          \
                 {static_cast<const void *>(b), ldb}, count);                  \
  }                                                                            \
  cublasStatus_t cublas##letter##getrfBatched(                                 \
      cublasHandle_t handle, int n, T *const a[], int lda, int *pivots,        \
      int *infos, int count) {                                                 \
    return factorLuBatch(__func__, handle, {type, n, n, lda},                  \
                         static_cast<const void *>(a), pivots, infos, count);  \
  }                                                                            \
  cublasStatus_t cublas##letter##geqrfBatched(                                 \
      cublasHandle_t handle, int m, int n, T *const a[], int lda,              \
      T *const tau[], int *info, int count) {                                  \
    return factorQrBatch(__func__, handle, {type, m, n, lda},                  \
                         static_cast<const void *>(a),                         \
                         static_cast<const void *>(tau), info, count);         \
  }
HLOC_TYPED_ROUTINES(S, float, CUDA_R_32F)
HLOC_TYPED_ROUTINES(D, double, CUDA_R_64F)
HLOC_TYPED_ROUTINES(C, cuComplex, CUDA_C_32F)
HLOC_TYPED_ROUTINES(Z, cuDoubleComplex, CUDA_C_64F)
#undef HLOC_TYPED_ROUTINES
