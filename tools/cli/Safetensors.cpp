#include "tools/cli/Safetensors.h"

#include "runtime/Safetensors.h"

namespace hloc::cli {

bool isSafetensors(std::string_view bytes) {
  return runtime::Safetensors::recognize(bytes);
}

absl::StatusOr<std::vector<Array>> parseSafetensors(const Bytes &file) {
  auto parsed = runtime::Safetensors::parse(file.view);
  if (!parsed.problem.empty())
    return fault(parsed.problem);
  std::vector<Array> arrays;
  for (const runtime::StoredTensor &tensor : parsed.tensors)
    arrays.push_back({tensor.name, tensor.elementType,
                      hloc_element_type_size(tensor.elementType), tensor.shape,
                      file.slice(tensor.bytes.data() - file.view.data(),
                                 tensor.bytes.size())});
  return arrays;
}

} // namespace hloc::cli
