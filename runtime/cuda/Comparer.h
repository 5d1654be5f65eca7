// Compares two arrays of floats where they lie, on the GPU.

#ifndef HLOC_RUNTIME_CUDA_COMPARER_H
#define HLOC_RUNTIME_CUDA_COMPARER_H

#include "runtime/cuda/CudaDevice.h"

namespace hloc::runtime {

class Comparer {
public:
  struct Difference {
    /// Among the finite elements of the first array.
    float largest;
    /// Infinite if an element is finite in only one of the two.
    float gap;
  };

  explicit Comparer(CudaDevice &device) : device(device) {}

  /// `room` is device memory for a Difference. The type is f16, bf16, f32 or
  /// f64. Waits for the answer.
  Result<Difference> compare(void *first, void *second, size_t count,
                             hloc_element_type type, void *room);

private:
  CudaDevice &device;
  Owned<CUmodule, CUresult> module = {nullptr, nullptr};
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_COMPARER_H
