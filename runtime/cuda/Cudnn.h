// cuDNN's graph API, in which everything is a descriptor with attributes.

#ifndef HLOC_RUNTIME_CUDA_CUDNN_H
#define HLOC_RUNTIME_CUDA_CUDNN_H

#include "runtime/cuda/CudaDevice.h"

#include <vector>

namespace hloc::runtime {

/// Owns a descriptor. After a call fails, the later ones do nothing and
/// getStatus keeps the first failure.
class Descriptor {
public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  Descriptor() = default;
  Descriptor(const DnnApi &api, cudnnBackendDescriptorType_t kind);

  cudnnBackendDescriptor_t get() const { return handle.get(); }
  cudnnStatus_t getStatus() const { return status; }

  Descriptor &set(Name name, Type type, int64_t count, const void *values);
  template <typename T>
  Descriptor &set(Name name, Type type, T value) {
    return set(name, type, 1, static_cast<const void *>(&value));
  }
  Descriptor &set(Name name, std::span<const int64_t> values) {
    return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
  }
  /// Takes on a failure of `other`.
  Descriptor &set(Name name, const Descriptor &other);
  cudnnStatus_t finalize();

  /// These give how many there are, and 0 after a failure.
  int64_t read(Name name, Type type, int64_t capacity, void *values);
  std::vector<Descriptor>
  readDescriptors(Name name, cudnnBackendDescriptorType_t kind, int64_t count);
  int64_t readInteger(Name name);

private:
  const DnnApi *api = nullptr;
  Owned<cudnnBackendDescriptor_t, cudnnStatus_t> handle = {nullptr, nullptr};
  cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
};

/// An engine with values for its knobs: one way to compute a graph.
struct Engine {
  bool has(cudnnBackendNumericalNote_t note) const { return notes >> note & 1; }

  Descriptor configuration;
  /// The same in every process, for one version of cuDNN.
  std::string name;
  /// A bit for each cudnnBackendNumericalNote_t.
  uint32_t notes = 0;
};

/// In the order of the heuristics, the best first. Empty if they have none.
std::vector<Engine> listEngines(const Dnn &dnn, const Descriptor &graph,
                                cudnnBackendHeurMode_t mode);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_CUDNN_H
