// The one way in which text gets into JSON where there is no LLVM.

#ifndef HLOC_SUPPORT_QUOTEJSON_H
#define HLOC_SUPPORT_QUOTEJSON_H

#include <string>
#include <string_view>

namespace hloc {

/// In quotes. `text` is UTF-8.
std::string quoteJson(std::string_view text);

} // namespace hloc

#endif // HLOC_SUPPORT_QUOTEJSON_H
