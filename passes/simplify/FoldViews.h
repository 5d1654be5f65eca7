#ifndef HLOC_PASSES_SIMPLIFY_FOLDVIEWS_H
#define HLOC_PASSES_SIMPLIFY_FOLDVIEWS_H

#include "ir/Stablehlo.h"

namespace hloc {

/// The bytes of a constant, or of a chain of views of one; else nothing. This
/// copies at memory speed, so unlike the evaluator it suits weights. The result
/// may point into `storage`.
std::optional<ArrayRef<char>> readConstantView(Value value,
                                               std::vector<char> &storage);

} // namespace hloc

#endif // HLOC_PASSES_SIMPLIFY_FOLDVIEWS_H
