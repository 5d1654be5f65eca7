#ifndef HLOC_COMPILER_PIPELINE_H
#define HLOC_COMPILER_PIPELINE_H

#include "compiler/options/Options.h"
#include "compiler/options/Target.h"

#include "mlir/Pass/PassManager.h"

namespace hloc {

/// In turn: from an imported function to one that is placed and simplified but
/// has the graph's own products, to the part of one device if it is sharded, to
/// one whose weights have their layouts, and to a scheduled program for one
/// target.
void addPlacingPasses(mlir::OpPassManager &passes, const Target &target,
                      const CompileOptions &options);
void addPartitioningPasses(mlir::OpPassManager &passes);
void addLoweringPasses(mlir::OpPassManager &passes, const Target &target,
                       const CompileOptions &options);
void addSchedulingPasses(mlir::OpPassManager &passes);

} // namespace hloc

#endif // HLOC_COMPILER_PIPELINE_H
