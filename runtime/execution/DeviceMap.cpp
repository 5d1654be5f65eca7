#include "runtime/execution/DeviceMap.h"

#include "runtime/base/Text.h"

#include <algorithm>

namespace hloc::runtime {

Result<std::vector<int>> mapGpus(std::span<const char *const> devices,
                                 const char *map) {
  std::vector<int> logical;
  std::string names;
  for (const char *name : devices) {
    logical.push_back(parseNumbered(name, "gpu:").value_or(kHost));
    names += format("%s%s", names.empty() ? "" : ", ", name);
  }
  std::vector<int> physical = logical, seen;
  for (std::string_view rest = map ? map : ""; !rest.empty();) {
    std::string_view pair = takeUntil(rest, ',');
    std::optional<int> from = parseNumbered(takeUntil(pair, '='), "gpu:");
    std::optional<int> to = parseNumbered(pair, "");
    if (!from || !to || std::ranges::count(seen, *from))
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "bad device map '%s'; write it as gpu:0=2,gpu:1=3, naming "
                  "each logical GPU once",
                  map);
    auto found = std::ranges::find(logical, *from);
    if (found == logical.end())
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "the device map binds gpu:%d, but the model uses only %s",
                  *from, names.c_str());
    seen.push_back(*from);
    physical[found - logical.begin()] = *to;
  }
  return physical;
}

} // namespace hloc::runtime
