#include "runtime/model/Model.h"

#include "runtime/model/SizeTable.h"

#include <cinttypes>
#include <dlfcn.h>

namespace hloc::runtime {

static Result<std::vector<hloc_tensor_info>>
describe(const hloc_abi_tensor *tensors, int64_t count) {
  std::vector<hloc_tensor_info> infos(count);
  for (const hloc_abi_tensor &tensor : std::span(tensors, count)) {
    size_t size = hloc_element_type_size(tensor.element_type);
    if (size == 0)
      return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                  "'%s' has element type %" PRId64
                  ", which runtime " HLOC_VERSION_STRING
                  " does not know; upgrade the runtime",
                  tensor.name, tensor.element_type);
    for (int64_t dim : std::span(tensor.dims, tensor.rank))
      if (dim < 0 || __builtin_mul_overflow(size, dim, &size))
        return fail(HLOC_ERROR_BAD_ARTIFACT, "'%s' has an impossible shape",
                    tensor.name);
    infos[&tensor - tensors] = {.struct_size = sizeof(hloc_tensor_info),
                                .element_type =
                                    static_cast<int32_t>(tensor.element_type),
                                .name = tensor.name,
                                .position = tensor.position,
                                .rank = static_cast<size_t>(tensor.rank),
                                .dims = tensor.dims,
                                .size = size,
                                .donated_input = tensor.donated_input,
                                .dim_texts = tensor.dim_texts,
                                .cuts = tensor.cuts};
  }
  return infos;
}

static void describeSizes(const hloc_abi_entry &entry, Signature &signature) {
  signature.varying = &entry;
  signature.dimensions = std::vector<hloc_dimension_info>(entry.num_dimensions);
  for (int64_t i = 0; i < entry.num_dimensions; ++i) {
    const hloc_abi_dimension &given = entry.dimensions[i];
    signature.dimensions[i] = {sizeof(hloc_dimension_info), 0, given.name,
                               given.least, given.most};
  }
  std::vector<char> isHidden(entry.num_size_rows);
  for (int64_t i = 0; i < entry.num_size_rows; ++i) {
    auto [op, a, b] = getSizeRow(entry.size_table, i);
    signature.findsSizes |= op == HLOC_SIZE_FOUND;
    isHidden[i] = op == HLOC_SIZE_INPUT_AXIS
                      ? size_t(a) >= signature.numInputs
                      : op == HLOC_SIZE_FOUND || (op != HLOC_SIZE_CONSTANT &&
                                                  (isHidden[a] || isHidden[b]));
  }
  for (int64_t i = 0; i < entry.num_outputs; ++i) {
    const hloc_abi_tensor &output = entry.outputs[i];
    for (int64_t axis = 0; output.dim_rows && axis < output.rank; ++axis)
      signature.outputs[i].is_sized_by_data |= isHidden[output.dim_rows[axis]];
  }
}

Status Model::adopt(const hloc_artifact *descriptor) {
  Result<const hloc_artifact *> current = reader.read(descriptor);
  HLOC_TRY(current);
  artifact = *current;
  signatures = std::vector<Signature>(artifact->num_entries);
  for (const hloc_abi_entry &entry :
       std::span(artifact->entries, artifact->num_entries)) {
    auto inputs = describe(entry.inputs, entry.num_inputs);
    HLOC_TRY(inputs);
    auto outputs = describe(entry.outputs, entry.num_outputs);
    HLOC_TRY(outputs);
    for (hloc_tensor_info &input : *inputs)
      input.donated_input = -1;
    Signature &signature = signatures[&entry - artifact->entries];
    signature.inputs = std::move(*inputs);
    signature.outputs = std::move(*outputs);
    signature.numInputs = entry.num_inputs - entry.num_carried_inputs;
    signature.numOutputs = entry.num_outputs - entry.num_carried_outputs;
    signature.variableUses = entry.variable_uses;
    if (entry.num_size_rows != 0)
      describeSizes(entry, signature);
  }
  auto described = describe(artifact->variables, artifact->num_variables);
  HLOC_TRY(described);
  variables = std::move(*described);
  return {};
}

Result<std::shared_ptr<const Model>>
Model::wrap(const hloc_artifact *artifact) {
  auto model = std::make_shared<Model>();
  HLOC_TRY(model->adopt(artifact));
  return model;
}

void Model::Unload::operator()(void *library) const { dlclose(library); }

} // namespace hloc::runtime
