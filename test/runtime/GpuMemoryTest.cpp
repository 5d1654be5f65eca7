#include "test/runtime/GpuTest.h"
#include "test/runtime/Ledger.h"

#include <bit>

namespace hloc {
namespace {

TEST_F(GpuTest, EveryAllocationMayFailWhilePlanningAndTuning) {
  TestArtifact artifact(HLOC_TARGET_CUDA, callOnce);
  addQr(artifact, 4, 8);
  int64_t x = artifact.addTemporary(256), w = artifact.addTemporary(144),
          y = artifact.addTemporary(256);
  artifact.addCall(HLOC_ROUTINE_FFT, {x, y, artifact.addScratch()},
                   {HLOC_C64, HLOC_FFT_FORWARD, 1, 1, 32, 1, 1});
  std::vector<int64_t> parameters = {HLOC_F32, 0, 0, 2, 2, 2, 1, 2};
  for (int axis = 0; axis < 3; ++axis)
    parameters.insert(parameters.end(), {4, 3, 4, 1, 1, 1, 1});
  artifact.addCall(HLOC_ROUTINE_CONV_FORWARD, {x, w, y, artifact.addScratch()},
                   parameters);

  checkEveryAllocation(artifact, options,
                       {[&](size_t size) {
                          CUdeviceptr address = 0;
                          EXPECT_EQ(driver.cuMemAlloc(&address, size),
                                    CUDA_SUCCESS);
                          return std::bit_cast<void *>(address);
                        },
                        [&](void *address) {
                          driver.cuMemFree(std::bit_cast<CUdeviceptr>(address));
                        }});
}

} // namespace
} // namespace hloc
