// Kernels with known answers, for nvcc to turn into PTX.

#include "test/gpusim/Kernels.h"

#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

static __device__ unsigned getIndex() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

template <typename T>
static __device__ void evaluate(const T *xs, const T *ys, T *out) {
  T x = xs[getIndex()];
  T y = ys[getIndex()];
  out += getIndex();
#define HLOC_STORE(call) *out = call, out += gridDim.x * blockDim.x;
  HLOC_MATH_FUNCTIONS(HLOC_STORE)
}

struct Affine {
  char sign;
  double scale;
  int offsets[3];
};

static __device__ __noinline__ double2 applyAffine(Affine affine, int i) {
  if (i % 2)
    return {affine.sign * affine.scale, 0};
  return {affine.scale * i, static_cast<double>(affine.offsets[i % 3])};
}

__constant__ int kPrimes[4] = {2, 3, 5, 7};

extern "C" {

__global__ void mathF32(const float *xs, const float *ys, float *out) {
  evaluate(xs, ys, out);
}

__global__ void mathF64(const double *xs, const double *ys, double *out) {
  evaluate(xs, ys, out);
}

__global__ void scrambleAll(uint64_t *out) {
  out[getIndex()] = scramble(getIndex());
}

__global__ void callWithStruct(Affine affine, double *out) {
  double2 pair = applyAffine(affine, getIndex());
  out[getIndex()] = pair.x + pair.y + kPrimes[getIndex() % 4];
}

__global__ void sum(const int4 *in, int *total) {
  extern __shared__ int partials[];
  int4 four = in[getIndex()];
  int value = four.x + four.y + four.z + four.w;
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  if (threadIdx.x % 32 == 0)
    partials[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x < blockDim.x / 32)
    atomicAdd(total, partials[threadIdx.x]);
}

/// Scans each warp, and counts what is odd in the warp and in the block.
__global__ void scanAndCount(int *values, int *counts) {
  int value = values[threadIdx.x];
  counts[threadIdx.x] = __popc(__ballot_sync(~0U, value & 1)) +
                        100 * __syncthreads_count(value & 1);
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    int below = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % 32 >= distance)
      value += below;
  }
  values[threadIdx.x] = value;
}

/// Square matrices, in blocks of 16x16 threads.
__global__ void multiplyTiled(const float *a, const float *b, float *c,
                              int size) {
  __shared__ float left[16][16], right[16][17];
  int row = blockIdx.y * 16 + threadIdx.y;
  int column = blockIdx.x * 16 + threadIdx.x;
  float total = 0;
  for (int start = 0; start < size; start += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * size + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * size + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      total += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * size + column] = total;
}

/// Running totals of one value for each block, by decoupled look-back. `state`
/// is the next ticket, and then a flag, a value and a total for each block.
__global__ void lookBack(int *state, int *depths) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  int ticket = atomicAdd(state, 1), total = ticket * ticket, depth = 0;
  int *own = state + 1 + 3 * ticket;
  own[1] = total;
  Flag(own[0]).store(1, cuda::memory_order_release);
  for (int *other = own - 3; other > state; other -= 3) {
    int flag = 0;
    while (flag == 0)
      flag = Flag(other[0]).load(cuda::memory_order_acquire);
    total += other[flag];
    ++depth;
    if (flag == 2)
      break;
  }
  own[2] = total;
  Flag(own[0]).store(2, cuda::memory_order_release);
  depths[ticket] = depth;
}

/// The block that finishes last adds up what all threads have stored.
__global__ void sumInLastBlock(int *parts, int *counter, int *total) {
  __shared__ bool isLast;
  parts[getIndex()] = getIndex();
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    isLast = atomicAdd(counter, 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; isLast && i < gridDim.x * blockDim.x;
       i += blockDim.x)
    atomicAdd(total, parts[i]);
}

__global__ void narrowFloats(float *out) {
  float x = threadIdx.x;
  __half2 pair = __floats2half2_rn(x, -x);
  pair = __hfma2(pair, pair, __hmax2(pair, __float2half2_rn(0)));
  __nv_bfloat16 brain = __float2bfloat16(x) + __float2bfloat16(256);
  out[threadIdx.x] =
      __low2float(pair) - __high2float(pair) + __bfloat162float(brain);
}

} // extern "C"
