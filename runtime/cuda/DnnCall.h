// A call of cuDNN: a graph of operations, and a plan for it.

#ifndef HLOC_RUNTIME_CUDA_DNNCALL_H
#define HLOC_RUNTIME_CUDA_DNNCALL_H

#include "runtime/cuda/Cudnn.h"
#include "runtime/cuda/Tuner.h"

#include <deque>

namespace hloc::runtime {

class DnnCall : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  bool isCapturable() const override { return true; }

protected:
  enum class Storage { Device, Virtual, ByValue };
  struct Function {
    cudnnPointwiseMode_t mode;
    cudnnDataType_t precision = CUDNN_DATA_FLOAT;
    /// Of one that gives indices.
    int64_t axis = -1;
  };

  Status open(int64_t elementType, bool allowTf32);
  static cudnnDataType_t getType(int64_t elementType);

  Descriptor &add(cudnnBackendDescriptorType_t kind) {
    return parts.emplace_back(dnn->api, kind);
  }
  /// The tensors that are not virtual have the IDs from 0 on.
  Descriptor &addTensor(int64_t id, cudnnDataType_t type,
                        std::span<const int64_t> dims,
                        std::span<const int64_t> strides, Storage storage);
  /// Operations are added in the order that they run.
  void addOperation(Descriptor &operation);
  /// Gives `output`.
  Descriptor &addPointwise(Function function,
                           std::initializer_list<const Descriptor *> inputs,
                           Descriptor &output);
  Status finishGraph();

  /// The first `count` that cuDNN can build, of those called `name` unless that
  /// is empty. The fallback list serves only if the heuristics give too few.
  Status findPlans(size_t count, std::string_view name = "");
  /// Makes a candidate the only plan, number 0.
  void keep(size_t index, const std::string &reason);
  Status takeFirstPlan();
  /// `addresses` has that of each tensor, by its ID, and then the workspace.
  Status execute(size_t index, std::span<void *const> addresses);

  Dnn *dnn = nullptr;
  std::vector<Candidate> candidates;

private:
  struct Plan {
    Engine engine;
    Descriptor descriptor;
  };

  bool allows(const Engine &engine) const;

  bool isF32 = false, allowsRough = false, hasRelu = false;
  std::deque<Descriptor> parts;
  std::vector<cudnnBackendDescriptor_t> operations;
  Descriptor graph;
  /// One for each candidate, until only the chosen one is kept.
  std::vector<Plan> plans;
  /// The addresses, as cuDNN takes them.
  Descriptor pack;
  std::vector<void *> packed;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_DNNCALL_H
