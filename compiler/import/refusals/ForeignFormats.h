// Files that users may take for a model that hloc reads.

#ifndef HLOC_COMPILER_IMPORT_REFUSALS_FOREIGNFORMATS_H
#define HLOC_COMPILER_IMPORT_REFUSALS_FOREIGNFORMATS_H

#include "ir/base/Support.h"

namespace hloc {

/// Fails, saying what to do, if `bytes` are of a format that hloc knows by
/// sight but does not compile.
LogicalResult refuseForeignFormat(StringRef bytes, Location loc);

/// Editors on Windows begin UTF-8 with one.
inline StringRef skipByteOrderMark(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_REFUSALS_FOREIGNFORMATS_H
