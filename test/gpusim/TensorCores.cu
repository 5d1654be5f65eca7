// Kernels that add A B' to C on tensor cores. All three are row-major and
// `size` by `size`, and a block is one warp that has one tile of C.

#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdint>

using namespace nvcuda::wmma;

template <int M, int N, int K, typename Kind, typename In, typename Out>
static __device__ void useWmma(const In *a, const In *b, Out *c, int size) {
  int row = blockIdx.x / (size / N) * M, column = blockIdx.x % (size / N) * N;
  fragment<accumulator, M, N, K, Out> sums;
  load_matrix_sync(sums, c + row * size + column, size, mem_row_major);
  for (int k = 0; k < size; k += K) {
    fragment<matrix_a, M, N, K, Kind, row_major> left;
    fragment<matrix_b, M, N, K, Kind, col_major> right;
    load_matrix_sync(left, a + row * size + k, size);
    load_matrix_sync(right, b + column * size + k, size);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * size + column, sums, size, mem_row_major);
}

/// Computes the transposed tile, B A', from copies of the operands that are
/// transposed in shared memory, and so uses each layout that useWmma does not.
extern "C" __global__ void wmmaTransposed(const half *a, const half *b,
                                          float *c, int size) {
  __shared__ alignas(32) half left[16][16], right[16][16];
  int row = blockIdx.x / (size / 16) * 16;
  int column = blockIdx.x % (size / 16) * 16;
  fragment<accumulator, 16, 16, 16, float> sums;
  load_matrix_sync(sums, c + row * size + column, size, mem_col_major);
  for (int k = 0; k < size; k += 16) {
    for (int i = threadIdx.x; i < 256; i += 32) {
      left[i % 16][i / 16] = b[(column + i / 16) * size + k + i % 16];
      right[i % 16][i / 16] = a[(row + i / 16) * size + k + i % 16];
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, col_major> first;
    fragment<matrix_b, 16, 16, 16, half, row_major> second;
    load_matrix_sync(first, left[0], 16);
    load_matrix_sync(second, right[0], 16);
    mma_sync(sums, first, second, sums);
    __syncwarp();
  }
  store_matrix_sync(c + row * size + column, sums, size, mem_col_major);
}

#define HLOC_WMMA(name, m, n, k, Kind, In, Out)                                \
  extern "C" __global__ void name(const In *a, const In *b, Out *c,            \
                                  int size) {                                  \
    useWmma<m, n, k, Kind>(a, b, c, size);                                     \
  }
HLOC_WMMA(wmmaF16, 16, 16, 16, half, half, float)
HLOC_WMMA(wmmaF16Sums, 32, 8, 16, half, half, half)
HLOC_WMMA(wmmaBf16, 8, 32, 16, nv_bfloat16, nv_bfloat16, float)
HLOC_WMMA(wmmaTf32, 16, 16, 8, precision::tf32, float, float)
HLOC_WMMA(wmmaS8, 16, 16, 16, signed char, signed char, int)
HLOC_WMMA(wmmaU8, 32, 8, 16, unsigned char, unsigned char, int)
HLOC_WMMA(wmmaF64, 8, 8, 4, double, double, double)

/// What a lane holds of an m16n8 product, by the PTX manual's formulas. In
/// bytes, they are the same for every type.
struct Lane {
  __device__ explicit Lane(int size)
      : size(size), row(blockIdx.x / (size / 8) * 16 + threadIdx.x / 4),
        column(blockIdx.x % (size / 8) * 8) {}

  template <typename In>
  __device__ uint32_t getWord(const In *matrix, int line, int k, int half) {
    return reinterpret_cast<const uint32_t *>(matrix + line * size +
                                              k)[threadIdx.x % 4 + 4 * half];
  }
  template <typename In>
  __device__ uint32_t getLeft(const In *a, int k, int i) {
    return getWord(a, row + i % 2 * 8, k, i / 2);
  }
  template <typename In>
  __device__ uint32_t getRight(const In *b, int k, int i) {
    return getWord(b, column + threadIdx.x / 4, k, i);
  }
  __device__ uint32_t &getSum(uint32_t *c, int i) {
    return c[(row + i / 2 * 8) * size + column + threadIdx.x % 4 * 2 + i % 2];
  }

  int size, row, column;
};

#define HLOC_SUMS                                                              \
  "+r"(lane.getSum(c, 0)), "+r"(lane.getSum(c, 1)), "+r"(lane.getSum(c, 2)),   \
      "+r"(lane.getSum(c, 3))
#define HLOC_MMA_DEEP(name, In, form)                                          \
  extern "C" __global__ void name(const In *a, const In *b, uint32_t *c,       \
                                  int size) {                                  \
    Lane lane(size);                                                           \
    for (int k = 0; k < size; k += 32 / sizeof(In))                            \
      asm("mma.sync.aligned." form                                             \
          " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"             \
          : HLOC_SUMS                                                          \
          : "r"(lane.getLeft(a, k, 0)), "r"(lane.getLeft(a, k, 1)),            \
            "r"(lane.getLeft(a, k, 2)), "r"(lane.getLeft(a, k, 3)),            \
            "r"(lane.getRight(b, k, 0)), "r"(lane.getRight(b, k, 1)));         \
  }
#define HLOC_MMA_SHALLOW(name, In, form)                                       \
  extern "C" __global__ void name(const In *a, const In *b, uint32_t *c,       \
                                  int size) {                                  \
    Lane lane(size);                                                           \
    for (int k = 0; k < size; k += 16 / sizeof(In))                            \
      asm("mma.sync.aligned." form                                             \
          " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"                      \
          : HLOC_SUMS                                                          \
          : "r"(lane.getLeft(a, k, 0)), "r"(lane.getLeft(a, k, 1)),            \
            "r"(lane.getRight(b, k, 0)));                                      \
  }
HLOC_MMA_DEEP(mmaF16K16, half, "m16n8k16.row.col.f32.f16.f16.f32")
HLOC_MMA_SHALLOW(mmaF16K8, half, "m16n8k8.row.col.f32.f16.f16.f32")
HLOC_MMA_DEEP(mmaBf16K16, nv_bfloat16, "m16n8k16.row.col.f32.bf16.bf16.f32")
HLOC_MMA_SHALLOW(mmaBf16K8, nv_bfloat16, "m16n8k8.row.col.f32.bf16.bf16.f32")
HLOC_MMA_DEEP(mmaTf32K8, float, "m16n8k8.row.col.f32.tf32.tf32.f32")
HLOC_MMA_SHALLOW(mmaTf32K4, float, "m16n8k4.row.col.f32.tf32.tf32.f32")
HLOC_MMA_DEEP(mmaS8K32, int8_t, "m16n8k32.row.col.s32.s8.s8.s32")
HLOC_MMA_SHALLOW(mmaU8K16, uint8_t, "m16n8k16.row.col.s32.u8.u8.s32")

extern "C" __global__ void mmaF64(const double *a, const double *b, double *c,
                                  int size) {
  int group = threadIdx.x / 4, member = threadIdx.x % 4;
  int row = blockIdx.x / (size / 8) * 8, column = blockIdx.x % (size / 8) * 8;
  double *sums = c + (row + group) * size + column + 2 * member;
  for (int k = 0; k < size; k += 4)
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, "
        "{%0,%1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a[(row + group) * size + k + member]),
          "d"(b[(column + group) * size + k + member]));
}

/// The usual main loop: two stages of copies through CUDA's pipeline API, then
/// ldmatrix and mma. Rows are padded, so that no banks conflict.
extern "C" __global__ void mmaPipelined(const nv_bfloat16 *a,
                                        const nv_bfloat16 *b, uint32_t *c,
                                        int size) {
  __shared__ alignas(16) nv_bfloat16 left[2][16][24], right[2][8][24];
  Lane lane(size);
  int line = threadIdx.x % 16, half = threadIdx.x / 16 * 8;
  auto fetch = [&](int k) {
    if (k < size) {
      __pipeline_memcpy_async(
          &left[k / 16 % 2][line][half],
          &a[(lane.row - threadIdx.x / 4 + line) * size + k + half], 16);
      if (line < 8)
        __pipeline_memcpy_async(&right[k / 16 % 2][line][half],
                                &b[(lane.column + line) * size + k + half], 16);
    }
    __pipeline_commit();
  };
  auto getAddress = [](const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
  };
  fetch(0);
  for (int k = 0; k < size; k += 16) {
    fetch(k + 16);
    __pipeline_wait_prior(1);
    __syncthreads();
    uint32_t x[4], y[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(getAddress(&left[k / 16 % 2][line][half])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "r"(getAddress(&right[k / 16 % 2][line % 8][line / 8 * 8])));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, "
        "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : HLOC_SUMS
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    __syncthreads();
  }
}
