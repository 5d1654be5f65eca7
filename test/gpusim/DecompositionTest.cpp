// What the stand-ins for cuSOLVER's decompositions and cuFFT must refuse. Their
// values are checked against NumPy, in test/lit/e2e.

#include "test/gpusim/Scenario.h"

#include <cufft.h>
#include <cusolverDn.h>

namespace hloc::gpusim {
namespace {

float *uploadOnes(size_t count) {
  return asPointer<float>(upload(std::vector<float>(count, 1)));
}

struct Solver {
  Solver() { cusolverDnCreate(&handle); }

  cusolverDnHandle_t handle = nullptr;
  float *a = uploadOnes(6), *values = uploadOnes(3), *work = uploadOnes(4096);
  int *info = asPointer<int>(allocate(sizeof(int)));
};

TEST(DecompositionTest, ShortWorkspace) {
  expectCaught("the workspace is too short", [](bool isFaulty) {
    Solver s;
    int length = 0;
    cusolverDnSgeqrf_bufferSize(s.handle, 3, 2, nullptr, 3, &length);
    cusolverDnSgeqrf(s.handle, 3, 2, s.a, 3, s.values, s.work,
                     length - isFaulty, s.info);
  });
}

TEST(DecompositionTest, PivotsOnTheHost) {
  expectCaught("the pivots", [](bool isFaulty) {
    Solver s;
    int onHost[2];
    cusolverDnSgetrf(s.handle, 3, 2, s.a, 3, s.work,
                     isFaulty ? onHost : asPointer<int>(allocate(8)), s.info);
  });
}

TEST(DecompositionTest, WideSvd) {
  expectCaught("it needs m >= n", [](bool isFaulty) {
    Solver s;
    int m = isFaulty ? 2 : 3, n = 5 - m;
    cusolverDnSgesvd(s.handle, 'N', 'N', m, n, s.a, m, s.values, nullptr, m,
                     nullptr, n, s.work, 4096, nullptr, s.info);
  });
}

TEST(DecompositionTest, TransformToRealDestroysItsInput) {
  expectCaught("uninitialised", [](bool isFaulty) {
    cufftHandle plan = 0;
    long long length = 4;
    size_t bytes = 0;
    cufftCreate(&plan);
    cufftMakePlanMany64(plan, 1, &length, nullptr, 1, 0, nullptr, 1, 0,
                        CUFFT_C2R, 1, &bytes);
    auto *input = reinterpret_cast<cufftComplex *>(uploadOnes(6));
    for (int i = 0; i <= int(isFaulty); ++i)
      cufftExecC2R(plan, input, uploadOnes(4));
  });
}

} // namespace
} // namespace hloc::gpusim
