// What the page says of the final program: its steps, and its memory over them.

#ifndef HLOC_COMPILER_EXPLAIN_STEPS_H
#define HLOC_COMPILER_EXPLAIN_STEPS_H

#include "compiler/codegen/program/Program.h"

#include "llvm/Support/JSON.h"

namespace hloc {

struct ProgramSteps {
  explicit ProgramSteps(const Program &program);

  /// Kernels, library calls and copies, in order.
  llvm::json::Array steps;
  /// Each with the first and the last step at which it is live.
  llvm::json::Array buffers;
  /// The steps that do the work of the ops with each tag.
  DenseMap<int64_t, Shape> byTag;
};

/// Names come from the user's file and may be any bytes.
inline std::string toUtf8(StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_STEPS_H
