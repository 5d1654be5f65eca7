#include "passes/placement/DeviceNames.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc {

std::optional<std::string> parseDeviceName(StringRef spelling) {
  std::string lower = spelling.lower(), device;
  for (StringRef part : llvm::split(lower, '/')) {
    part.consume_front("device:");
    part.consume_front("xla_");
    auto [kind, digits] = part.split(':');
    if (llvm::is_contained({"", "*", "job", "replica", "task"}, kind))
      continue;
    uint16_t number = 0;
    if (!digits.empty() && digits != "*" && digits.getAsInteger(10, number))
      return std::nullopt;
    if (kind != "cpu" && kind != "gpu")
      return std::nullopt;
    device = kind == "cpu" ? "cpu" : "gpu:" + std::to_string(number);
  }
  return device;
}

} // namespace hloc
