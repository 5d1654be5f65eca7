// What Kernels.cu and its tests share. Code here is compiled twice, by nvcc
// and by the host's compiler, which so gives an independent answer.

#ifndef HLOC_TEST_GPUSIM_KERNELS_H
#define HLOC_TEST_GPUSIM_KERNELS_H

#include <cstdint>

#ifdef __CUDACC__
#define HLOC_BOTH __host__ __device__
#else
#define HLOC_BOTH
#endif

/// Functions of x, or of x and y, that both CUDA and libm have.
// clang-format off
#define HLOC_MATH_FUNCTIONS(ROW)                                               \
  ROW(sin(x)) ROW(cos(x)) ROW(tan(x)) ROW(asin(x)) ROW(acos(x)) ROW(atan(x))   \
  ROW(sinh(x)) ROW(cosh(x)) ROW(tanh(x)) ROW(asinh(x)) ROW(acosh(x))           \
  ROW(atanh(x)) ROW(exp(x)) ROW(exp2(x)) ROW(expm1(x)) ROW(log(x))             \
  ROW(log2(x)) ROW(log10(x)) ROW(log1p(x)) ROW(sqrt(x)) ROW(cbrt(x))           \
  ROW(erf(x)) ROW(erfc(x)) ROW(tgamma(x)) ROW(round(x)) ROW(rint(x))           \
  ROW(floor(x)) ROW(pow(x, y)) ROW(fmod(x, y)) ROW(remainder(x, y))            \
  ROW(atan2(x, y)) ROW(hypot(x, y)) ROW(nextafter(x, y))
// clang-format on

/// Loops, branches, a local array and integers of every width.
HLOC_BOTH inline uint64_t scramble(uint64_t state) {
  int16_t table[13] = {};
  for (unsigned round = 0, count = 5 + state % 23; round < count; ++round) {
    state = state * 6364136223846793005U + round;
    auto word = static_cast<uint32_t>(state >> 29);
    auto number = static_cast<int32_t>(word);
    switch (word % 7) {
    case 0:
      state ^= word << (round % 31 + 1) | word >> (31 - round % 31);
      break;
    case 1:
      state += number / (static_cast<int>(round) + 3);
      break;
    case 2:
      state -= static_cast<int64_t>(state) % (int64_t{word} + 2);
      break;
    case 3:
      table[word % 13] = static_cast<int16_t>(number >> 7);
      break;
    case 4:
      state += static_cast<int8_t>(word) * table[round % 13];
      break;
    case 5:
      state ^= static_cast<uint64_t>(static_cast<double>(word) / 3);
      break;
    default:
      state += state / (word | 1);
    }
  }
  return state + table[state % 13];
}

#endif
