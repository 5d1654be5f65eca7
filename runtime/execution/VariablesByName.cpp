// Reading and setting variables. A static link takes this only if it is used.

#include "runtime/execution/Variables.h"

#include "runtime/execution/VariableMatching.h"
#include "runtime/model/Shapes.h"

#include <algorithm>

namespace hloc::runtime {

Result<size_t> Variables::find(const char *name) const {
  auto found =
      std::ranges::find(infos, std::string_view(name), &hloc_tensor_info::name);
  if (found == infos.end())
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "the model has no variable '%s'",
                name);
  return found - infos.begin();
}

Result<size_t> Variables::find(const char *name, size_t size) const {
  Result<size_t> index = find(name);
  if (index && infos[*index].size != size)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "variable '%s' has %zu bytes, not %zu", name,
                infos[*index].size, size);
  return index;
}

Status Variables::getDims(const char *name, std::span<int64_t> dims) const {
  Result<size_t> index = find(name);
  HLOC_TRY(index);
  const hloc_tensor_info &info = infos[*index];
  if (dims.size() != info.rank)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "variable '%s' has rank %zu", name,
                info.rank);
  std::copy_n(info.dims, info.rank, dims.data());
  return {};
}

Status Variables::resize(const char *name, std::span<const int64_t> dims) {
  Result<size_t> index = find(name);
  HLOC_TRY(index);
  if (!canHaveShape(model.getVariables()[*index], dims))
    return checkShape("variable", model.getVariables()[*index],
                      {.rank = dims.size(), .dims = dims.data()});
  hloc_tensor_info &info = infos[*index];
  bool isSame = std::equal(dims.begin(), dims.end(), info.dims);
  setShape(*index, dims.data());
  hasValue[*index] = (isSame && hasValue[*index]) || info.size == 0;
  return {};
}

Status Variables::set(const char *name, const void *from, size_t size) {
  Result<size_t> index = find(name, size);
  HLOC_TRY(index);
  hasValue[*index] = true;
  return devices.copy(places[*index], {nullptr, from}, size);
}

Status Variables::get(const char *name, void *to, size_t size) const {
  Result<size_t> index = find(name, size);
  HLOC_TRY(index);
  HLOC_TRY(checkHasValue(*index));
  return devices.copy({nullptr, to}, places[*index], size);
}

} // namespace hloc::runtime
