#ifndef HLOC_COMPILER_ARTIFACT_VARIABLES_H
#define HLOC_COMPILER_ARTIFACT_VARIABLES_H

#include "compiler/codegen/program/Program.h"
#include "compiler/options/Options.h"

namespace hloc {

struct Variable {
  GraphTensor tensor;
  StringRef device;
};

/// Each variable that any of one target's programs has, once.
std::vector<Variable> listVariables(ArrayRef<Program> programs);

/// Emits an error if two programs of one target disagree about a variable.
LogicalResult checkVariables(ArrayRef<Program> programs);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_VARIABLES_H
