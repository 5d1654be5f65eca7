#include "runtime/cuda/LibraryCall.h"

#include <cinttypes>
#include <climits>

namespace hloc::runtime {

Result<cudaDataType> LibraryCall::getDataType(int64_t elementType) const {
  constexpr std::pair<hloc_element_type, cudaDataType> kTypes[] = {
      {HLOC_F16, CUDA_R_16F}, {HLOC_BF16, CUDA_R_16BF},
      {HLOC_F32, CUDA_R_32F}, {HLOC_F64, CUDA_R_64F},
      {HLOC_C64, CUDA_C_32F}, {HLOC_C128, CUDA_C_64F}};
  bool takesHalves = call.routine == HLOC_ROUTINE_GEMM ||
                     call.routine >= HLOC_ROUTINE_CONV_FORWARD;
  for (auto [ours, theirs] : kTypes)
    if (ours == elementType &&
        (takesHalves || hloc_element_type_size(ours) > 2))
      return theirs;
  return fail(HLOC_ERROR_BAD_ARTIFACT,
              "library call '%s' has element type %" PRId64
              ", which its library does not take",
              call.name, elementType);
}

Status LibraryCall::checkFitsInt(int64_t size) const {
  if (size > INT_MAX)
    return fail(HLOC_ERROR_UNSUPPORTED,
                "library call '%s' has a dimension of %" PRId64
                ", too large for its library; compile with --libraries never",
                call.name, size);
  return {};
}

Status LibraryCall::prepareBlas(const Blas &blas, void *scratch) const {
  // In this order: setting the stream resets the workspace.
  HLOC_TRY(checkRun(
      blas.api.cublasSetStream(blas.handle.get(), device.getStream())));
  return checkRun(
      blas.api.cublasSetWorkspace(blas.handle.get(), scratch, scratchSize));
}

Status PointerArray::allocate(Allocator &allocator, size_t count,
                              size_t matrixSize) {
  auto allocation = Allocation::create(allocator, count * sizeof(void *));
  HLOC_TRY(allocation);
  onDevice = std::move(*allocation);
  onHost.resize(count);
  stride = matrixSize;
  return {};
}

Status PointerArray::update(CudaDevice &device, std::byte *first) {
  if (first == current)
    return {};
  // The last upload may not have read the host's copy yet.
  if (current)
    HLOC_TRY(device.synchronize());
  for (size_t i = 0; i < onHost.size(); ++i)
    onHost[i] = first + i * stride;
  HLOC_TRY(device.copy(onDevice.getAddress(),
                       static_cast<void *>(onHost.data()),
                       onHost.size() * sizeof(void *), Direction::ToDevice));
  current = first;
  return {};
}

} // namespace hloc::runtime
