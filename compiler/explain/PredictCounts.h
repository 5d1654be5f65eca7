// Predicts a GPU kernel's counts from its LLVM IR, whatever kind of kernel it
// is.
//
// A few of its threads are followed through the code, with the indices that
// they would have, and stand for the rest. Where data decides, such a thread
// leaves a loop at once and otherwise takes the likelier branch.

#ifndef HLOC_COMPILER_EXPLAIN_PREDICTCOUNTS_H
#define HLOC_COMPILER_EXPLAIN_PREDICTCOUNTS_H

#include "compiler/codegen/program/GpuLaunch.h"
#include "compiler/explain/KernelCounts.h"

namespace hloc {

KernelCounts predictCounts(llvm::Function &kernel, LaunchShape shape);

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_PREDICTCOUNTS_H
