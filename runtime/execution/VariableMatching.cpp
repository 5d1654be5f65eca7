#include "runtime/execution/VariableMatching.h"

#include "runtime/formats/Names.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

static std::string spellType(int32_t type, std::span<const int64_t> dims) {
  std::string text = format("%s[", hloc_element_type_name(type));
  for (int64_t size : dims)
    text += format("%s%" PRId64, text.ends_with('[') ? "" : ",", size);
  return text + "]";
}

Result<std::vector<int64_t>>
matchVariables(std::span<const hloc_tensor_info> infos,
               const std::vector<StoredTensor> &tensors,
               const hloc_checkpoint_options &options) {
  std::vector<int64_t> indices(tensors.size());
  std::vector<const char *> names(infos.size());
  std::ranges::transform(infos, names.begin(), &hloc_tensor_info::name);
  NameMatcher matcher(std::move(names), "the model has no variable",
                      {options.drop_prefix ? options.drop_prefix : "",
                       options.add_prefix ? options.add_prefix : "",
                       options.ignore_extra != 0});
  bool isAnyMatched = tensors.empty();
  for (const StoredTensor &stored : tensors) {
    auto [index, problem] = matcher.claim(stored.name.c_str());
    if (!problem.empty())
      return fail(HLOC_ERROR_INVALID_ARGUMENT, "%s", problem.c_str());
    indices[&stored - tensors.data()] = index;
    if (index < 0)
      continue;
    isAnyMatched = true;
    const hloc_tensor_info &info = infos[index];
    if (stored.elementType != info.element_type ||
        !canHaveShape(info, stored.shape))
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "'%s' is %s in the file, and %s in the model", info.name,
                  spellType(stored.elementType, stored.shape).c_str(),
                  spellType(info.element_type, {info.dims, info.rank}).c_str());
  }
  for (size_t i = 0; i < infos.size(); ++i)
    if (!matcher.isClaimed(i) && !(options.allow_missing && isAnyMatched))
      return fail(HLOC_ERROR_INVALID_ARGUMENT, "it lacks '%s'%s", infos[i].name,
                  isAnyMatched ? ""
                               : " and every other variable; add or drop a "
                                 "prefix, if its names differ by one");
  return indices;
}

} // namespace hloc::runtime
