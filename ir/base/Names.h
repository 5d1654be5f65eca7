// Finding the names that a user meant.

#ifndef HLOC_IR_BASE_NAMES_H
#define HLOC_IR_BASE_NAMES_H

#include "ir/base/Support.h"

namespace hloc {

/// Only `*` and `?` are special, since JAX's names hold brackets.
bool matchesGlob(StringRef glob, StringRef name);

/// The few of `names` that are most like `glob`, quoted, for a message.
std::string listNearNames(StringRef glob, ArrayRef<std::string> names);

} // namespace hloc

#endif // HLOC_IR_BASE_NAMES_H
