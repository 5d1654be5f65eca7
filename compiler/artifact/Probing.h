// What --probe adds to an artifact. After a target's plain programs come its
// entry points once more, with probes, and then the statistics programs that
// those need.

#ifndef HLOC_COMPILER_ARTIFACT_PROBING_H
#define HLOC_COMPILER_ARTIFACT_PROBING_H

#include "compiler/codegen/program/Program.h"
#include "passes/probes/ProbeTable.h"
#include "passes/probes/Statistics.h"

namespace hloc {

/// The programs of one target, by what they are for.
struct ProgramRoles {
  explicit ProgramRoles(ArrayRef<Program> group);

  /// The entry points, and then any initializer.
  ArrayRef<Program> plain;
  ArrayRef<Program> probed, statistics;
};

/// The key of the program that a site needs; null if it needs none of that
/// kind.
Attribute findStatistics(ProbeOp site, StatisticsKind kind);

/// The keys of all the statistics programs that `probed` need.
SetVector<Attribute> listStatistics(ArrayRef<Program> probed);

/// Emits an error for a glob that matches no probe. Only then does it ask for
/// all the tensors that could have been meant.
LogicalResult
checkProbesMatch(ArrayRef<Program> probed, ArrayRef<std::string> globs,
                 function_ref<std::vector<ProbedTensor>()> listAllTensors);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_PROBING_H
