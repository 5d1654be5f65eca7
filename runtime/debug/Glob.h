// Globs, in which only `*` and `?` are special: JAX's names hold brackets.

#ifndef HLOC_RUNTIME_DEBUG_GLOB_H
#define HLOC_RUNTIME_DEBUG_GLOB_H

#include <span>
#include <string>
#include <string_view>

namespace hloc::runtime {

bool matchesGlob(std::string_view glob, std::string_view name);

/// The few of `names` that are most like `glob`, quoted, for a message.
std::string listNearNames(std::string_view glob,
                          std::span<const std::string_view> names);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_GLOB_H
