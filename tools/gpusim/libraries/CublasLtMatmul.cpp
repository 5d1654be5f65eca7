// cuBLASLt's heuristics and matmul. An algorithm holds the caller to all that
// its preference promised: the alignments, and a workspace.

#include "tools/gpusim/core/NarrowFloat.h"
#include "tools/gpusim/libraries/CublasLt.h"

#include <numbers>
#include <optional>

using namespace hloc::gpusim;

namespace {

constexpr std::array<std::string_view, 4> kRoles = {"A", "B", "C", "D"};
constexpr uint64_t kMaxWorkspaceBytes = 16 << 10;
constexpr uint64_t kMaxAlgorithms = 4;

/// The contents of a cublasLtMatmulAlgo_t.
struct Algorithm {
  static constexpr uint64_t kMagic = 0x6f676c61'6d697367;
  uint64_t magic = kMagic;
  uint64_t workspaceBytes = 0;
  LtAlignments alignments = {1, 1, 1, 1};
  /// No preference states it: it is that of the pointer in the descriptor.
  uint64_t biasAlignment = 1;
  std::array<uint64_t, 3> unused{};
};

struct Problem {
  const LtLayout &getResult() const { return layouts[3]; }
  bool hasBias() const { return operation.epilogue & CUBLASLT_EPILOGUE_BIAS; }
  uint32_t getActivation() const {
    return operation.epilogue & ~CUBLASLT_EPILOGUE_BIAS;
  }

  LtOperation operation;
  std::array<LtLayout, 4> layouts;
};

void checkSizes(const Problem &problem) {
  const auto &[a, b, c, d] = problem.layouts;
  for (size_t i = 0; i < kRoles.size(); ++i) {
    const LtLayout &layout = problem.layouts[i];
    requireValue(layout.order == CUBLASLT_ORDER_COL ||
                     layout.order == CUBLASLT_ORDER_ROW,
                 "the order of ", kRoles[i], " is not simulated");
    requireValue(layout.rows != 0 && layout.columns != 0, kRoles[i],
                 " is empty");
    requireValue(layout.batchCount > 0 && layout.batchCount == d.batchCount,
                 "the batch counts must be equal and positive");
    checkShape(kRoles[i], layout.getShape());
  }
  auto getSizes = [](const LtLayout &layout, int operation) {
    checkOperation(operation);
    return operation == CUBLAS_OP_N ? std::pair(layout.rows, layout.columns)
                                    : std::pair(layout.columns, layout.rows);
  };
  auto [m, k] = getSizes(a, problem.operation.operationOnA);
  auto [otherK, n] = getSizes(b, problem.operation.operationOnB);
  requireValue(k == otherK && m == d.rows && n == d.columns && m == c.rows &&
                   n == c.columns,
               "the sizes disagree: op(A) is ", m, "x", k, ", op(B) ", otherK,
               "x", n, ", C ", c.rows, "x", c.columns, " and D ", d.rows, "x",
               d.columns);
  requireValue(d.batchCount == 1 || d.batchStride != 0,
               "every batch writes the same D");
}

/// The floating-point rows of the table in cublasLtMatmul's documentation.
bool hasSupportedTypes(const Problem &problem) {
  const auto &[a, b, c, d] = problem.layouts;
  cudaDataType scale = problem.operation.scaleType;
  if (a.type != b.type || c.type != d.type)
    return false;
  bool isUniform = a.type == d.type && scale == d.type;
  switch (problem.operation.computeType) {
  case CUBLAS_COMPUTE_16F:
  case CUBLAS_COMPUTE_16F_PEDANTIC:
    return isUniform && scale == CUDA_R_16F;
  case CUBLAS_COMPUTE_32F:
  case CUBLAS_COMPUTE_32F_PEDANTIC:
    if (a.type == CUDA_R_16F || a.type == CUDA_R_16BF)
      return scale == CUDA_R_32F && (d.type == a.type || d.type == CUDA_R_32F);
    [[fallthrough]];
  case CUBLAS_COMPUTE_32F_FAST_16F:
  case CUBLAS_COMPUTE_32F_FAST_16BF:
  case CUBLAS_COMPUTE_32F_FAST_TF32:
    return isUniform && (scale == CUDA_R_32F || scale == CUDA_C_32F);
  case CUBLAS_COMPUTE_64F:
  case CUBLAS_COMPUTE_64F_PEDANTIC:
    return isUniform && (scale == CUDA_R_64F || scale == CUDA_C_64F);
  default:
    return false;
  }
}

bool isSupported(const Problem &problem) {
  const LtLayout &d = problem.getResult();
  return hasSupportedTypes(problem) &&
         (problem.operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT ||
          (!isComplex(d.type) && d.order == CUBLASLT_ORDER_COL));
}

/// Copies the descriptors, which the caller may destroy at once.
std::optional<Problem>
describe(cublasLtMatmulDesc_t operationHandle,
         const std::array<cublasLtMatrixLayout_t, 4> &layoutHandles) {
  Problem problem;
  if (auto *operation = lookUp<LtOperation>(operationHandle))
    problem.operation = *operation;
  for (size_t i = 0; i < kRoles.size(); ++i)
    if (auto *layout = lookUp<LtLayout>(layoutHandles[i]))
      problem.layouts[i] = *layout;
  checkSizes(problem);
  uint32_t activation = problem.getActivation() & ~CUBLASLT_EPILOGUE_DEFAULT;
  requireValue(activation == 0 || activation == CUBLASLT_EPILOGUE_RELU ||
                   activation == CUBLASLT_EPILOGUE_GELU,
               "epilogue ", problem.operation.epilogue, " is not simulated");
  requireValue(
      problem.operation.pointerMode == CUBLASLT_POINTER_MODE_HOST ||
          problem.operation.pointerMode == CUBLASLT_POINTER_MODE_DEVICE,
      "pointer mode ", problem.operation.pointerMode, " is not simulated");
  return hasFaulted() ? std::nullopt : std::optional(problem);
}

double roundInput(double value, cublasComputeType_t computeType) {
  if (computeType == CUBLAS_COMPUTE_32F_FAST_TF32)
    return roundToTf32(static_cast<float>(value));
  if (computeType == CUBLAS_COMPUTE_32F_FAST_16F)
    return static_cast<double>(Half::round(value));
  if (computeType == CUBLAS_COMPUTE_32F_FAST_16BF)
    return static_cast<double>(BFloat::round(value));
  return value;
}

Complex roundInput(Complex value, cublasComputeType_t computeType) {
  return {roundInput(value.real(), computeType),
          roundInput(value.imag(), computeType)};
}

template <typename T>
Dense<T> multiply(const Dense<T> &a, const Dense<T> &b) {
  // A slab of A this wide stays in cache while all of B passes by.
  constexpr size_t kSlabColumns = 32;
  Dense<T> product(a.rows, b.columns);
  for (size_t slab = 0; slab < a.columns; slab += kSlabColumns)
    for (size_t column = 0; column < b.columns; ++column)
      for (size_t k = slab; k < std::min(slab + kSlabColumns, a.columns); ++k) {
        T factor = b(k, column);
        for (size_t row = 0; row < a.rows; ++row)
          product(row, column) += a(row, k) * factor;
      }
  return product;
}

/// ReLU drops NaN here, as the real one may. GELU is the tanh form.
double activate(double x, uint32_t activation) {
  if (activation == CUBLASLT_EPILOGUE_RELU)
    return x > 0 ? x : 0;
  if (activation == CUBLASLT_EPILOGUE_GELU)
    return x / 2 *
           (1 + std::tanh(std::sqrt(2 / std::numbers::pi) *
                          (x + 0.044715 * x * x * x)));
  return x;
}

struct Matmul {
  DeviceMatrix getMatrix(size_t index, int64_t batch) const {
    const LtLayout &layout = problem.layouts[index];
    uint64_t address = addresses[index] + batch * layout.batchStride *
                                              getElementBytes(layout.type);
    return {*context, kRoles[index], std::bit_cast<const void *>(address),
            layout.getShape(), batch == 0 ? alignments[index] : 0};
  }

  DeviceMatrix getBias(int64_t batch) const {
    const LtLayout &d = problem.getResult();
    uint64_t address =
        problem.operation.biasAddress +
        batch * problem.operation.biasBatchStride * getElementBytes(d.type);
    return {*context,
            "the bias",
            std::bit_cast<const void *>(address),
            {d.type, d.rows, 1, d.rows}};
  }

  template <typename T>
  Dense<T> readFactor(size_t index, int64_t batch, int operation) const {
    Dense<T> matrix =
        applyOperation(getMatrix(index, batch).read<T>(), operation);
    for (T &value : matrix.values)
      value = roundInput(value, problem.operation.computeType);
    return matrix;
  }

  template <typename T>
  void runBatch(int64_t batch) const {
    Dense<T> d =
        multiply(readFactor<T>(0, batch, problem.operation.operationOnA),
                 readFactor<T>(1, batch, problem.operation.operationOnB));
    if (T scale = alpha.get<T>(); scale != T(1))
      for (T &value : d.values)
        value *= scale;
    if (T scale = beta.get<T>(); scale != T(0)) {
      Dense<T> c = getMatrix(2, batch).read<T>();
      for (size_t i = 0; i < d.values.size(); ++i)
        d.values[i] += scale * c.values[i];
    }
    if constexpr (std::is_same_v<T, double>) {
      Dense<T> bias =
          problem.hasBias() ? getBias(batch).read<T>() : Dense<T>(d.rows, 1);
      for (size_t column = 0; column < d.columns; ++column)
        for (size_t row = 0; row < d.rows; ++row)
          d(row, column) =
              activate(d(row, column) + bias(row, 0), problem.getActivation());
    }
    getMatrix(3, batch).write(d);
  }

  void checkMemory() const {
    Region d = getMatrix(3, 0).getRegion();
    for (size_t i = 0; i < kRoles.size(); ++i) {
      // C may be null when beta is zero.
      if (i == 2 && addresses[i] == 0)
        continue;
      Region region = getMatrix(i, 0).getRegion();
      requireValue(!workspace.overlaps(region), "the workspace overlaps ",
                   kRoles[i]);
      requireValue(!d.overlaps(region) ||
                       (i >= 2 && addresses[i] == addresses[3]),
                   "D overlaps ", kRoles[i]);
    }
  }

  void run() const {
    if (workspace)
      workspace.scribble();
    for (int64_t batch = 0;
         batch < problem.getResult().batchCount && !hasFaulted(); ++batch) {
      if (isComplex(problem.getResult().type))
        runBatch<Complex>(batch);
      else
        runBatch<double>(batch);
    }
  }

  const Context *context;
  Problem problem;
  Scalar alpha;
  Scalar beta;
  std::array<uint64_t, 4> addresses;
  LtAlignments alignments;
  Region workspace;
};

} // namespace

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
    cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preferenceHandle, int requested,
    cublasLtMatmulHeuristicResult_t results[], int *returned) {
  return Blas::callOn<LtHandle>(__func__, handle, [&](LtHandle &) {
    std::optional<Problem> problem = describe(operation, {a, b, c, d});
    auto *preference = lookUp<LtPreference>(preferenceHandle);
    requireValue(requested > 0 && results && returned,
                 "there is no room for results");
    if (hasFaulted())
      return CUBLAS_STATUS_INVALID_VALUE;
    for (uint32_t alignment : preference->alignments)
      requireValue(std::has_single_bit(alignment), "alignment ", alignment,
                   " is not a power of two");

    bool offersAny = isSupported(*problem) && !getSettings().noAlgorithm;
    *returned =
        offersAny ? std::min<int>(requested, 1 + nextRandom() % kMaxAlgorithms)
                  : 0;
    for (int i = 0; i < requested; ++i) {
      Algorithm algorithm{
          .workspaceBytes =
              std::min(preference->maxWorkspaceBytes, kMaxWorkspaceBytes),
          .alignments = preference->alignments,
          .biasAlignment = uint64_t{1}
                           << std::countr_zero(problem->operation.biasAddress |
                                               kWorkspaceAlignment)};
      results[i] = {.state = CUBLAS_STATUS_NOT_SUPPORTED};
      if (i < *returned)
        results[i] = {std::bit_cast<cublasLtMatmulAlgo_t>(algorithm),
                      algorithm.workspaceBytes, CUBLAS_STATUS_SUCCESS, 1};
    }
    return isSupported(*problem) ? CUBLAS_STATUS_SUCCESS
                                 : CUBLAS_STATUS_NOT_SUPPORTED;
  });
}

cublasStatus_t cublasLtMatmul(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void *alpha,
    const void *a, cublasLtMatrixLayout_t layoutOfA, const void *b,
    cublasLtMatrixLayout_t layoutOfB, const void *beta, const void *c,
    cublasLtMatrixLayout_t layoutOfC, void *d, cublasLtMatrixLayout_t layoutOfD,
    const cublasLtMatmulAlgo_t *chosen, void *workspace, size_t workspaceBytes,
    cudaStream_t stream) {
  return Blas::callOn<LtHandle>(__func__, handle, [&](LtHandle &lt) {
    std::optional<Problem> problem =
        describe(operation, {layoutOfA, layoutOfB, layoutOfC, layoutOfD});
    Algorithm algorithm =
        chosen ? std::bit_cast<Algorithm>(*chosen)
               : Algorithm{.workspaceBytes =
                               std::min(workspaceBytes, kMaxWorkspaceBytes)};
    if (!problem ||
        !requireValue(algorithm.magic == Algorithm::kMagic,
                      "the algorithm is not one that the heuristics returned"))
      return CUBLAS_STATUS_INVALID_VALUE;
    if (!isSupported(*problem) || getSettings().noAlgorithm)
      return CUBLAS_STATUS_NOT_SUPPORTED;

    Context &context = *lt.context;
    bool areOnDevice =
        problem->operation.pointerMode == CUBLASLT_POINTER_MODE_DEVICE;
    Matmul matmul{&context,
                  *problem,
                  Scalar(context, "alpha", alpha, problem->operation.scaleType,
                         areOnDevice),
                  Scalar(context, "beta", beta, problem->operation.scaleType,
                         areOnDevice),
                  std::bit_cast<std::array<uint64_t, 4>>(
                      std::array<const void *, 4>{a, b, c, d}),
                  algorithm.alignments};
    if (algorithm.workspaceBytes != 0)
      matmul.workspace = resolveWorkspace(context, workspace, workspaceBytes,
                                          algorithm.workspaceBytes);
    requireValue(!problem->hasBias() ||
                     problem->operation.biasAddress % algorithm.biasAlignment ==
                         0,
                 "the bias is not aligned to ", algorithm.biasAlignment,
                 " bytes, as it was for the heuristics");
    matmul.checkMemory();
    enqueueRoutine(context, stream, [matmul] { matmul.run(); });
    return CUBLAS_STATUS_SUCCESS;
  });
}
