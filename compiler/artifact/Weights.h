// Constants go straight into an object file of their own, never through LLVM.

#ifndef HLOC_COMPILER_ARTIFACT_WEIGHTS_H
#define HLOC_COMPILER_ARTIFACT_WEIGHTS_H

#include "compiler/codegen/Program.h"

namespace hloc {

/// The hidden symbol at the start of a model's constants.
std::string getWeightsSymbol(StringRef model);

/// Where each program's constants start, from that symbol. The last entry is
/// the size of them all.
Shape getWeightsOffsets(ArrayRef<Program> programs);

void writeWeightsObject(ArrayRef<Program> programs, StringRef model,
                        llvm::raw_ostream &stream);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_WEIGHTS_H
