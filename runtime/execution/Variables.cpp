#include "runtime/execution/Variables.h"

#include <algorithm>

namespace hloc::runtime {

Status Variables::allocate(const hloc_abi_target &target) {
  for (const hloc_tensor_info &info : infos) {
    BoundDevice &bound =
        devices.getLogical(target.variable_devices[places.size()]);
    Result<std::byte *> address =
        devices.reserve(bound, info.size, format("variable '%s'", info.name));
    HLOC_TRY(address);
    places.push_back({&bound, *address});
  }
  return {};
}

Status Variables::checkHasValue(size_t index) const {
  if (hasValue[index])
    return {};
  return fail(HLOC_ERROR_NO_VALUE,
              "variable '%s' is read but has no value; load or set it first, "
              "or compile with --checkpoint or --init",
              infos[index].name);
}

bool Variables::isAnyWritten(const int64_t *uses) const {
  return std::any_of(uses, uses + infos.size(),
                     [](int64_t use) { return use & HLOC_VARIABLE_WRITTEN; });
}

Status Variables::checkReads(const int64_t *uses) const {
  for (size_t i = 0; i < infos.size(); ++i)
    if (uses[i] & HLOC_VARIABLE_READ)
      HLOC_TRY(checkHasValue(i));
  return {};
}

void Variables::noteWrites(const int64_t *uses) {
  for (size_t i = 0; i < infos.size(); ++i)
    if (uses[i] & HLOC_VARIABLE_WRITTEN)
      hasValue[i] = true;
}

Result<size_t> Variables::find(const char *name, size_t size) const {
  auto found =
      std::ranges::find(infos, std::string_view(name), &hloc_tensor_info::name);
  if (found == infos.end())
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "the model has no variable '%s'",
                name);
  if (found->size != size)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "variable '%s' has %zu bytes, not %zu", name, found->size,
                size);
  return found - infos.begin();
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
