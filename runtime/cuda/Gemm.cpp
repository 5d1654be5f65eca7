// Matrix products, through cuBLASLt.

#include "runtime/cuda/LibraryCall.h"

#include <algorithm>

namespace hloc::runtime {
namespace {

/// What NVIDIA recommends for Hopper.
constexpr uint64_t kWorkspaceLimit = 32 << 20;
constexpr int kMaxCandidates = 8;

class Gemm final : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  Status plan(const CallSite &site) {
    HLOC_TRY(checkFitsInt(problem.batch));
    Result<BlasLt *> loaded = device.getBlasLt();
    HLOC_TRY(loaded);
    library = *loaded;
    HLOC_TRY(describeProduct(problem.input_type, problem.allow_tf32));
    HLOC_TRY(setTranspose(CUBLASLT_MATMUL_DESC_TRANSA, problem.transpose_a));
    HLOC_TRY(setTranspose(CUBLASLT_MATMUL_DESC_TRANSB, problem.transpose_b));
    bool hasBias = call.routine == HLOC_ROUTINE_GEMM_BIAS;
    if (hasBias) {
      HLOC_TRY(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
      // No preference states the bias's alignment. The heuristic takes it from
      // the pointer, which it does not follow.
      HLOC_TRY(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                   uintptr_t{getAlignment(site, 2)}));
    }
    int64_t m = problem.m, n = problem.n, k = problem.k;
    HLOC_TRY(addMatrix(site, 0, problem.input_type, problem.a,
                       problem.transpose_a ? k : m,
                       problem.transpose_a ? m : k));
    HLOC_TRY(addMatrix(site, 1, problem.input_type, problem.b,
                       problem.transpose_b ? n : k,
                       problem.transpose_b ? k : n));
    HLOC_TRY(
        addMatrix(site, 2 + hasBias, problem.output_type, problem.c, m, n));
    return chooseAlgorithm();
  }

  bool isCapturable() const override { return true; }

  Status run(void *const *buffers) override {
    // Each serves as a real or a complex scalar, and zero as either width.
    alignas(16) static constexpr float kOne[2] = {1, 0};
    alignas(16) static constexpr double kWideOne[2] = {1, 0}, kZero[2] = {0, 0};
    auto getAddress = [&](int index) {
      return getOperand(buffers, matrices[index].buffer) +
             matrices[index].offset;
    };
    if (call.routine == HLOC_ROUTINE_GEMM_BIAS)
      HLOC_TRY(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, getOperand(buffers, 2)));
    void *c = getAddress(2);
    return checkRun(library->api.cublasLtMatmul(
        library->handle.get(), product.get(),
        isWide ? static_cast<const void *>(kWideOne) : kOne, getAddress(0),
        getLayout(0), getAddress(1), getLayout(1), kZero, c, getLayout(2), c,
        getLayout(2), &algorithm, getOperand(buffers, matrices[2].buffer + 1),
        scratchSize, device.getStream()));
  }

  hloc_abi_gemm problem = {};

private:
  struct Matrix {
    Owned<cublasLtMatrixLayout_t, cublasStatus_t> layout;
    uint32_t alignment;
    /// Which of the call's buffers it is in, and at which byte.
    int buffer;
    int64_t offset;
  };

  uint32_t getAlignment(const CallSite &site, int buffer) const {
    int64_t kind = site.program.buffers[call.buffers[buffer]].kind;
    bool isCallers = kind == HLOC_BUFFER_INPUT || kind == HLOC_BUFFER_OUTPUT;
    return isCallers ? HLOC_ABI_GPU_IO_ALIGNMENT : HLOC_ABI_GPU_ALIGNMENT;
  }

  cublasLtMatrixLayout_t getLayout(int index) const {
    return matrices[index].layout.get();
  }

  Status describeProduct(int64_t inputType, bool allowTf32) {
    bool isHalf = inputType == HLOC_F16 || inputType == HLOC_BF16;
    isWide = inputType == HLOC_F64 || inputType == HLOC_C128;
    Result<cudaDataType> scaleType =
        getDataType(isHalf ? int64_t{HLOC_F32} : inputType);
    HLOC_TRY(scaleType);
    cublasComputeType_t computeType = CUBLAS_COMPUTE_32F;
    if (isWide)
      computeType = CUBLAS_COMPUTE_64F;
    else if (allowTf32 && !isHalf)
      computeType = CUBLAS_COMPUTE_32F_FAST_TF32;
    cublasLtMatmulDesc_t handle = nullptr;
    HLOC_TRY(checkPlan(library->api.cublasLtMatmulDescCreate(
        &handle, computeType, *scaleType)));
    product = {handle, library->api.cublasLtMatmulDescDestroy};
    return {};
  }

  template <typename T>
  Status set(cublasLtMatmulDescAttributes_t name, T value) {
    return checkPlan(library->api.cublasLtMatmulDescSetAttribute(
        product.get(), name, static_cast<const void *>(&value), sizeof(T)));
  }

  Status setTranspose(cublasLtMatmulDescAttributes_t operand, bool transpose) {
    return set(operand, transpose ? CUBLAS_OP_T : CUBLAS_OP_N);
  }

  /// Describes the next of A, B and C, as it is stored.
  Status addMatrix(const CallSite &site, int buffer, int64_t elementType,
                   const hloc_abi_matrix_layout &place, int64_t rows,
                   int64_t columns) {
    auto [offset, leading, stride] = place;
    const BlasLtApi &api = library->api;
    Result<cudaDataType> type = getDataType(elementType);
    HLOC_TRY(type);
    cublasLtMatrixLayout_t layout = nullptr;
    HLOC_TRY(checkPlan(api.cublasLtMatrixLayoutCreate(&layout, *type, rows,
                                                      columns, leading)));
    uint32_t alignment = getAlignment(site, buffer);
    // Later matrices of a batch are only as aligned as the stride.
    auto bytes = int64_t(hloc_element_type_size(elementType));
    while ((offset | (problem.batch > 1 ? stride : 0)) * bytes % alignment)
      alignment /= 2;
    matrices.push_back({{layout, api.cublasLtMatrixLayoutDestroy},
                        alignment,
                        buffer,
                        offset * bytes});
    if (problem.batch == 1)
      return {};

    int32_t count = problem.batch;
    HLOC_TRY(checkPlan(api.cublasLtMatrixLayoutSetAttribute(
        layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof(count))));
    return checkPlan(api.cublasLtMatrixLayoutSetAttribute(
        layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
        sizeof(stride)));
  }

  /// Takes the heuristic's first choice: timing would not be reproducible.
  Status chooseAlgorithm() {
    const BlasLtApi &api = library->api;
    cublasLtMatmulPreference_t handle = nullptr;
    HLOC_TRY(checkPlan(api.cublasLtMatmulPreferenceCreate(&handle)));
    Owned<cublasLtMatmulPreference_t, cublasStatus_t> preference = {
        handle, api.cublasLtMatmulPreferenceDestroy};
    auto prefer = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
      return checkPlan(api.cublasLtMatmulPreferenceSetAttribute(
          handle, what, &value, sizeof(value)));
    };
    HLOC_TRY(prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceLimit));
    // The other schemes round partial sums to the type of C.
    HLOC_TRY(prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                    uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}));
    constexpr std::pair<cublasLtMatmulPreferenceAttributes_t, int> kOperands[] =
        {{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 0},
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 1},
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 2},
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 2}};
    for (auto [attribute, matrix] : kOperands)
      HLOC_TRY(prefer(attribute, matrices[matrix].alignment));

    cublasLtMatmulHeuristicResult_t candidates[kMaxCandidates] = {};
    int count = 0;
    cublasStatus_t result = api.cublasLtMatmulAlgoGetHeuristic(
        library->handle.get(), product.get(), getLayout(0), getLayout(1),
        getLayout(2), getLayout(2), handle, kMaxCandidates, candidates, &count);
    if (result != CUBLAS_STATUS_NOT_SUPPORTED)
      HLOC_TRY(checkPlan(result));
    for (const auto &candidate : std::span(candidates, count)) {
      if (candidate.state == CUBLAS_STATUS_SUCCESS) {
        algorithm = candidate.algo;
        choice = "cuBLASLt, the first heuristic choice";
        scratchSize = candidate.workspaceSize;
        return {};
      }
    }
    return fail(HLOC_ERROR_UNSUPPORTED,
                "cuBLASLt has no algorithm for '%s' on %s; compile with "
                "--libraries never",
                call.name, device.getName().c_str());
  }

  BlasLt *library = nullptr;
  bool isWide = false;
  Owned<cublasLtMatmulDesc_t, cublasStatus_t> product = {nullptr, nullptr};
  std::vector<Matrix> matrices;
  cublasLtMatmulAlgo_t algorithm = {};
};

} // namespace

PlannedCall planGemm(const CallSite &site) { return planCall<Gemm>(site); }

} // namespace hloc::runtime
