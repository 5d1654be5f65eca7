// Estimates, for each GPU kernel, the least time that an H100 could take.
//
// Each of the card's resources would take some time for the kernel's counts
// even if it were never idle, and the kernel can be no faster than the slowest.

#ifndef HLOC_COMPILER_EXPLAIN_ESTIMATES_H
#define HLOC_COMPILER_EXPLAIN_ESTIMATES_H

#include "compiler/codegen/program/Program.h"
#include "compiler/options/Options.h"

#include "llvm/Support/JSON.h"

namespace hloc {

/// For the page, by the name of each kernel. Generates the program's GPU code,
/// for which it needs no CUDA.
FailureOr<llvm::json::Object> estimateKernels(Program &program,
                                              const Observations &observations);

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_ESTIMATES_H
