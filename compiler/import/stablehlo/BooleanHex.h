#ifndef HLOC_COMPILER_IMPORT_STABLEHLO_BOOLEANHEX_H
#define HLOC_COMPILER_IMPORT_STABLEHLO_BOOLEANHEX_H

#include "ir/base/Support.h"

namespace hloc {

/// In `dense<"0x0100...">`, MLIR 23 gives each boolean a byte, and earlier
/// versions, ours among them, a bit. Gives `text` with all in the second form,
/// and nothing moved; or nothing, if there are none of the first.
std::optional<std::string> packBooleanHex(StringRef text);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_STABLEHLO_BOOLEANHEX_H
