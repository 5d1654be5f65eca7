// NVIDIA's own cuDNN checks every descriptor and makes every plan. The stand-in
// keeps a record of what each was told, from which it executes the plan.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_CUDNN_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_CUDNN_H

#include "tools/gpusim/libraries/Library.h"

#include <cudnn_graph.h>

#include <cstring>
#include <map>

namespace hloc::gpusim {

struct DnnRecord {
  using Name = cudnnBackendAttributeName_t;

  template <typename T>
  std::vector<T> getList(Name name) const {
    auto found = values.find(name);
    if (found == values.end())
      return {};
    std::vector<T> list(found->second.size() / sizeof(T));
    std::memcpy(static_cast<void *>(list.data()), found->second.data(),
                list.size() * sizeof(T));
    return list;
  }
  template <typename T>
  T get(Name name, T absent = {}) const {
    std::vector<T> list = getList<T>(name);
    return list.empty() ? absent : list[0];
  }
  /// Null if it was not set.
  std::shared_ptr<DnnRecord> getPart(Name name) const {
    auto found = parts.find(name);
    return found == parts.end() || found->second.empty() ? nullptr
                                                         : found->second[0];
  }
  bool has(cudnnBackendNumericalNote_t note) const { return notes >> note & 1; }

  cudnnBackendDescriptorType_t kind;
  bool isFinal = false;
  std::map<Name, std::vector<uint8_t>> values;
  std::map<Name, std::vector<std::shared_ptr<DnnRecord>>> parts;

  /// Of a plan, as cuDNN tells them.
  uint32_t notes = 0;
  int64_t workspaceBytes = 0;
  /// Of a graph, how many plans it has; of a plan, how many came before it.
  int numPlans = 0;
};

/// The graph that a plan computes, or null.
inline std::shared_ptr<DnnRecord> getGraph(const DnnRecord &plan) {
  auto record = plan.getPart(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  for (auto name :
       {CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_ATTR_ENGINE_OPERATION_GRAPH})
    record = record ? record->getPart(name) : nullptr;
  return record;
}

/// Checks the memory that `pack` names, and queues the plan.
void enqueuePlan(Context &context, CUstream stream,
                 const std::shared_ptr<DnnRecord> &plan, const DnnRecord &pack);

/// The simulated GPU, in the JSON of CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION.
std::string writeDeviceProfile();

} // namespace hloc::gpusim

#endif
