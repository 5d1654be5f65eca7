// Globs, in which only `*` and `?` are special: JAX's names hold brackets.

#ifndef HLOC_SUPPORT_GLOB_H
#define HLOC_SUPPORT_GLOB_H

#include <span>
#include <string>
#include <string_view>

namespace hloc {

bool matchesGlob(std::string_view glob, std::string_view name);

/// The few of `names` that are most like `glob`, quoted, for a message.
std::string listNearNames(std::string_view glob,
                          std::span<const std::string_view> names);

} // namespace hloc

#endif // HLOC_SUPPORT_GLOB_H
