#include "runtime/debug/Destination.h"

#include "runtime/base/Error.h"

#include <cerrno>
#include <cinttypes>
#include <cstring>

namespace hloc::runtime {

bool Destination::add(std::string_view json, std::string_view header,
                      std::string_view elements) {
  // For the line's end, and the name of its file.
  constexpr uint64_t kOverhead = 32;
  if (!problem.empty())
    return false;
  used += json.size() + header.size() + elements.size() + kOverhead;
  if (used <= limit)
    return write(json, header, elements);
  problem = format("the limit of %" PRIu64
                   " bytes was reached; watch fewer tensors, ask for a summary "
                   "in place of the values, or raise the limit (--debug-limit)",
                   limit);
  return false;
}

bool Destination::failWithErrno(const char *what) {
  problem = format("%s: %s", what, std::strerror(errno));
  return false;
}

} // namespace hloc::runtime
