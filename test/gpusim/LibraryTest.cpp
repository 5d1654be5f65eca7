// The stand-ins for cuBLASLt, cuBLAS and cuSOLVER. Matrices are column-major.

#include "test/gpusim/Scenario.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <complex>

namespace hloc::gpusim {
namespace {

using Complex = std::complex<double>;

/// D = op(A) * B over batches of 2x2 matrices.
struct Matmul {
  /// Returns how many algorithms were offered.
  int run(CUdeviceptr a, CUdeviceptr b, CUdeviceptr d) {
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatrixLayout_t layout = nullptr;
    cublasLtMatmulPreference_t preference = nullptr;
    cublasLtCreate(&handle);
    cublasLtMatmulDescCreate(&operation, computeType, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA,
                                   &operationOnA, 4);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
                                   &epilogue, 4);
    auto setBias = [&] {
      cublasLtMatmulDescSetAttribute(
          operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, 8);
    };
    if (!hidesBias)
      setBias();
    cublasLtMatrixLayoutCreate(&layout, type, 2, 2, leadingDimension);
    int64_t stride = 4;
    cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                     &batchCount, 4);
    cublasLtMatrixLayoutSetAttribute(
        layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, 8);
    cublasLtMatmulPreferenceCreate(&preference);
    uint64_t allowed = 1 << 20;
    cublasLtMatmulPreferenceSetAttribute(
        preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &allowed, 8);
    cublasLtMatmulPreferenceSetAttribute(
        preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, &alignmentOfA,
        4);
    std::array<cublasLtMatmulHeuristicResult_t, 8> results{};
    int count = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, operation, layout, layout, layout,
                                   layout, preference, results.size(),
                                   results.data(), &count);
    if (count == 0)
      return 0;
    setBias();
    float one = 1;
    float zero = 0;
    workspace = allocate(allowed) + workspaceOffset;
    cuMemsetD8(workspace, 0, 4);
    cublasLtMatmul(handle, operation, &one, asPointer(a), layout, asPointer(b),
                   layout, &zero, asPointer(d), layout, asPointer(d), layout,
                   &results[0].algo, asPointer(workspace),
                   results[0].workspaceSize - workspaceShortfall, nullptr);
    return count;
  }

  int runOnOnes(size_t offsetOfA = 0) {
    CUdeviceptr ones = upload(std::vector<float>(8, 1));
    return run(ones + offsetOfA, ones, allocate(16));
  }

  template <typename T>
  std::vector<T> multiply(const std::vector<T> &a, const std::vector<T> &b) {
    CUdeviceptr d = allocate(a.size() * sizeof(T));
    run(upload(a), upload(b), d);
    return download<T>(d, a.size());
  }

  cudaDataType type = CUDA_R_32F;
  cublasComputeType_t computeType = CUBLAS_COMPUTE_32F;
  cublasOperation_t operationOnA = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  CUdeviceptr bias = 0;
  /// From the heuristics.
  bool hidesBias = false;
  int32_t batchCount = 1;
  int64_t leadingDimension = 2;
  uint32_t alignmentOfA = 256;
  size_t workspaceOffset = 0;
  size_t workspaceShortfall = 0;
  CUdeviceptr workspace = 0;
};

TEST(CublasLt, Multiplies) {
  expectClean("", [] {
    openGpu();
    using Floats = std::vector<float>;
    EXPECT_EQ(Matmul{.batchCount = 2}.multiply<float>({1, 2, 3, 4, 0, 1, 1, 0},
                                                      {5, 6, 7, 8, 1, 2, 3, 4}),
              (Floats{23, 34, 31, 46, 2, 1, 4, 3}));
    EXPECT_EQ(Matmul{.operationOnA = CUBLAS_OP_T}.multiply<float>({1, 2, 3, 4},
                                                                  {5, 6, 7, 8}),
              (Floats{17, 39, 23, 53}));
    Matmul fused{.epilogue = CUBLASLT_EPILOGUE_RELU_BIAS,
                 .bias = upload<float>({-2, 10})};
    EXPECT_EQ(fused.multiply<float>({1, 2, 3, 4}, {1, 0, 0, 1}),
              (Floats{0, 12, 1, 14}));
    EXPECT_EQ(Matmul{.type = CUDA_R_16BF}.multiply<uint16_t>(
                  {0x4000, 0, 0, 0x4040}, {0x4000, 0, 0, 0x4040}),
              (std::vector<uint16_t>{0x4080, 0, 0, 0x4110}));
  });
}

TEST(CublasLt, RoundsInputsOnlyForTf32) {
  expectClean("", [] {
    openGpu();
    std::vector<float> a = {1.0001F, 0, 0, 1};
    EXPECT_EQ(Matmul().multiply<float>(a, {1, 0, 0, 1})[0], 1.0001F);
    EXPECT_EQ(
        Matmul{.computeType = CUBLAS_COMPUTE_32F_FAST_TF32}.multiply<float>(
            a, {1, 0, 0, 1})[0],
        1.0F);
  });
}

TEST(CublasLt, OffersFewerAlgorithmsOrNone) {
  expectVariesWithSeed([] { return Matmul().runOnOnes(); });
  expectClean("--no-algorithm", [] {
    openGpu();
    EXPECT_EQ(Matmul().runOnOnes(), 0);
  });
}

TEST(CublasLt, Refusals) {
  expectCaught("needs 256-byte alignment", [](bool planted) {
    Matmul{.alignmentOfA = planted ? 256U : 16U}.runOnOnes(16);
  });
  expectCaught("the bias is not aligned to 256 bytes", [](bool planted) {
    Matmul{.epilogue = CUBLASLT_EPILOGUE_BIAS,
           .bias = upload(std::vector<float>(8)) + 16,
           .hidesBias = planted}
        .runOnOnes();
  });
  expectCaught("workspace is too short", [](bool planted) {
    Matmul{.workspaceShortfall = planted}.runOnOnes();
  });
  expectCaught("the workspace at", [](bool planted) {
    Matmul{.workspaceOffset = planted ? 128U : 256U}.runOnOnes();
  });
  expectCaught("leading dimension of A is 1", [](bool planted) {
    Matmul{.leadingDimension = planted ? 1 : 2}.runOnOnes();
  });
  expectCaught("B: address", [](bool planted) {
    std::vector<float> host(4);
    Matmul().run(upload(host),
                 planted ? std::bit_cast<CUdeviceptr>(host.data())
                         : upload(host),
                 allocate(16));
  });
}

TEST(CublasLt, ScribblesOnItsWorkspace) {
  expectCaught("reads uninitialised memory", [](bool planted) {
    Matmul matmul;
    matmul.runOnOnes();
    if (!planted)
      cuMemsetD8(matmul.workspace, 0, 4);
    int word = 0;
    cuMemcpyDtoH(&word, matmul.workspace, 4);
  });
}

/// Solves in one form, then multiplies the solution back.
void checkSolve(cublasHandle_t handle, cublasSideMode_t side,
                cublasFillMode_t fill, cublasOperation_t operation,
                cublasDiagType_t diagonal) {
  constexpr int kRows = 3;
  constexpr int kColumns = 2;
  int size = side == CUBLAS_SIDE_LEFT ? kRows : kColumns;
  std::vector<Complex> a = {{2, 1}, {1, 3}, {0, 1}, {4, 1}, {3, 0},
                            {1, 1}, {2, 2}, {5, 0}, {1, 2}};
  std::vector<Complex> b = {{1, 0}, {2, 1}, {3, 0}, {0, 4}, {5, 5}, {6, 0}};
  auto getFactor = [&](int row, int column) {
    if (operation != CUBLAS_OP_N)
      std::swap(row, column);
    if (row == column ? diagonal == CUBLAS_DIAG_UNIT
                      : (row > column) != (fill == CUBLAS_FILL_MODE_LOWER))
      return Complex(row == column);
    return operation == CUBLAS_OP_C ? std::conj(a[column * 3 + row])
                                    : a[column * 3 + row];
  };
  CUdeviceptr solution = upload(b);
  cuDoubleComplex alpha = {2, 0};
  EXPECT_OK(cublasZtrsm(handle, side, fill, operation, diagonal, kRows,
                        kColumns, &alpha, asPointer<cuDoubleComplex>(upload(a)),
                        3, asPointer<cuDoubleComplex>(solution), kRows));
  std::vector<Complex> x = download<Complex>(solution, b.size());
  for (int i = 0; i < kRows * kColumns; ++i) {
    int row = i % kRows;
    int column = i / kRows;
    Complex sum;
    for (int k = 0; k < size; ++k)
      sum += side == CUBLAS_SIDE_LEFT
                 ? getFactor(row, k) * x[column * kRows + k]
                 : x[k * kRows + row] * getFactor(k, column);
    EXPECT_LT(std::abs(sum - 2.0 * b[i]), 1e-12)
        << side << fill << operation << diagonal;
  }
}

TEST(Cublas, SolvesEveryForm) {
  expectClean("", [] {
    openGpu();
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    for (cublasSideMode_t side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT})
      for (cublasFillMode_t fill :
           {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER})
        for (cublasOperation_t operation :
             {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C})
          for (cublasDiagType_t diagonal :
               {CUBLAS_DIAG_UNIT, CUBLAS_DIAG_NON_UNIT})
            checkSolve(handle, side, fill, operation, diagonal);
  });
}

TEST(Cublas, Refusals) {
  expectCaught("the array of pointers: address", [](bool planted) {
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    float one = 1;
    std::vector<float *> b = {asPointer<float>(upload<float>({6}))};
    if (cublasStrsmBatched(
            handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
            CUBLAS_DIAG_NON_UNIT, 1, 1, &one,
            asPointer<float *>(upload<CUdeviceptr>({upload<float>({2})})), 1,
            planted ? b.data() : asPointer<float *>(upload(b)), 1,
            1) == CUBLAS_STATUS_SUCCESS)
      EXPECT_EQ(download<float>(std::bit_cast<CUdeviceptr>(b[0]), 1)[0], 3);
  });
  expectCaught("the cuBLAS handle belongs to a context on GPU 0",
               [](bool planted) {
                 cublasHandle_t handle = nullptr;
                 cublasCreate(&handle);
                 openGpu(planted);
                 cublasDestroy(handle);
               });
}

/// Factors the upper triangle of a 2x2 complex matrix.
struct Cholesky {
  Cholesky() {
    cusolverDnCreate(&handle);
    cusolverDnXpotrf_bufferSize(handle, nullptr, CUBLAS_FILL_MODE_UPPER, 2,
                                CUDA_C_64F, nullptr, 2, CUDA_C_64F,
                                &deviceBytes, &hostBytes);
    hostWorkspace.resize(hostBytes);
    workspace = allocate(deviceBytes);
  }

  void start() {
    cusolverDnXpotrf(handle, nullptr, CUBLAS_FILL_MODE_UPPER, 2, CUDA_C_64F,
                     asPointer(matrix), 2, CUDA_C_64F, asPointer(workspace),
                     deviceBytes, hostWorkspace.data(), hostBytes,
                     asPointer<int>(info));
  }

  cusolverDnHandle_t handle = nullptr;
  CUdeviceptr matrix = upload<Complex>({4, 99, {2, 4}, 14});
  CUdeviceptr info = allocate(4);
  CUdeviceptr workspace = 0;
  size_t deviceBytes = 0;
  size_t hostBytes = 0;
  std::vector<char> hostWorkspace;
};

TEST(Cusolver, FactorsOneTriangle) {
  expectClean("", [] {
    openGpu();
    Cholesky cholesky;
    cholesky.start();
    EXPECT_EQ(download<Complex>(cholesky.matrix, 4),
              (std::vector<Complex>{2, 99, {1, 2}, 3}));
    EXPECT_EQ(download<int>(cholesky.info, 1)[0], 0);
  });
}

TEST(Cusolver, BatchesReportInfoAndDestroyTheOtherTriangle) {
  expectClean("", [] {
    openGpu();
    CUdeviceptr a = upload<double>({4, 2, 0, 10, 1, 2, 0, 1});
    CUdeviceptr infos = allocate(8);
    EXPECT_OK(cusolverDnDpotrfBatched(
        Cholesky().handle, CUBLAS_FILL_MODE_LOWER, 2,
        asPointer<double *>(upload<CUdeviceptr>({a, a + 32})), 2,
        asPointer<int>(infos), 2));
    std::vector<double> factor = download<double>(a, 4);
    EXPECT_EQ(std::tie(factor[0], factor[1], factor[3]),
              std::tuple(2.0, 1.0, 3.0));
    EXPECT_NE(factor[2], 0);
    EXPECT_EQ(download<int>(infos, 2), std::vector({0, 2}));
  });
}

void expectCholeskyCaught(const std::string &message,
                          const std::function<void(Cholesky &)> &plant) {
  expectCaught(message, [&](bool planted) {
    Cholesky cholesky;
    if (planted)
      plant(cholesky);
    else
      cholesky.start();
    cuCtxSynchronize();
  });
}

TEST(Cusolver, Refusals) {
  expectCholeskyCaught("info: address", [](Cholesky &cholesky) {
    cholesky.info = std::bit_cast<CUdeviceptr>(&cholesky.hostBytes);
    cholesky.start();
  });
  expectCholeskyCaught("the workspace is too short", [](Cholesky &cholesky) {
    --cholesky.deviceBytes;
    cholesky.start();
  });
  expectCholeskyCaught("host workspace was reused", [](Cholesky &cholesky) {
    cholesky.start();
    cholesky.hostWorkspace[0] = 1;
  });
  expectCholeskyCaught("in capture", [](Cholesky &cholesky) {
    CUstream stream = createStream();
    cusolverDnSetStream(cholesky.handle, stream);
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cholesky.start();
  });
}

} // namespace
} // namespace hloc::gpusim
