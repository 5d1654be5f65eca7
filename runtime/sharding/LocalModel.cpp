#include "runtime/sharding/LocalModel.h"

namespace hloc::runtime {

const hloc_abi_tensor *LocalModel::cut(const hloc_abi_tensor *given,
                                       int64_t count) {
  for (hloc_abi_tensor &tensor : tensors.emplace_back(given, given + count)) {
    std::vector<int64_t> &shape = shapes.emplace_back(tensor.rank);
    for (size_t dim = 0; dim < shape.size(); ++dim)
      shape[dim] = getShard(tensor, 0).getDim(dim);
    tensor.dims = shape.data();
    tensor.cuts = nullptr;
  }
  return tensors.back().data();
}

Result<std::shared_ptr<const LocalModel>>
LocalModel::make(std::shared_ptr<const Model> whole) {
  // The model's descriptor has been brought to this runtime's layout.
  static constexpr hloc_abi_sizes kSizes = HLOC_ABI_SIZES;
  auto model = std::make_shared<LocalModel>();
  hloc_artifact artifact = whole->getArtifact();
  model->whole = model->local = std::move(whole);
  if (artifact.num_devices == 0)
    return model;
  std::vector<hloc_abi_entry> entries(artifact.entries,
                                      artifact.entries + artifact.num_entries);
  for (hloc_abi_entry &entry : entries) {
    entry.inputs = model->cut(entry.inputs, entry.num_inputs);
    entry.outputs = model->cut(entry.outputs, entry.num_outputs);
  }
  artifact.entries = entries.data();
  artifact.variables = model->cut(artifact.variables, artifact.num_variables);
  artifact.sizes = &kSizes;
  hloc_model *handle = nullptr;
  HLOC_TRY(adopt(hloc_model_from_artifact(&artifact, nullptr, &handle)));
  model->local = handle->model;
  hloc_model_destroy(handle);
  return model;
}

} // namespace hloc::runtime
