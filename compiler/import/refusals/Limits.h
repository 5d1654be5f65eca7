// What a model may not exceed. Each is far above real use; docs/limits.md lists
// them.

#ifndef HLOC_COMPILER_IMPORT_REFUSALS_LIMITS_H
#define HLOC_COMPILER_IMPORT_REFUSALS_LIMITS_H

#include "ir/base/Support.h"

namespace hloc {

/// In the file, and again once every call is inlined.
constexpr int64_t kMaxGraphOps = 1'000'000;
constexpr int64_t kMaxTensorRank = 64;
/// Of calls between TensorFlow's functions.
constexpr size_t kMaxFunctionDepth = 64;

/// The size of a type, an attribute or a location with its parts written out.
/// Files share parts, so a few bytes can stand for more than could be walked.
struct NestedSize {
  /// A location has a level for each frame of Python's stack.
  static constexpr int64_t kMaxDepth = 4096;
  static constexpr int64_t kMaxParts = 1 << 20;

  /// Adds a part that lies `levels` down. Gives whether it is within limits.
  bool add(NestedSize part, int64_t levels) {
    depth = std::max(depth, part.depth + levels);
    parts += part.parts + 1;
    return depth <= kMaxDepth && parts <= kMaxParts;
  }

  int64_t depth = 0, parts = 0;
};

/// Whether no size is negative, and a tensor of them could ever be stored.
bool isSound(ArrayRef<int64_t> shape);
/// For a message about a shape that is not.
constexpr StringLiteral kShapeLimits =
    "a tensor may have 32 dimensions and 2^40 elements";

/// What to say of a file that is past kMaxGraphOps.
std::string describeOpLimit();

/// Drops what is left of a string, with its closing quote.
void skipString(StringRef &rest, char quote = '"');

enum class TextSyntax : uint8_t { Mlir, Hlo };

/// Refuses MLIR or HLO text that would overflow the parser's stack, or that is
/// too large to be worth parsing. Reads it once, and builds nothing.
LogicalResult checkTextLimits(StringRef text, StringAttr path,
                              TextSyntax syntax);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_REFUSALS_LIMITS_H
