#ifndef HLOC_PASSES_COMMON_PASSES_H
#define HLOC_PASSES_COMMON_PASSES_H

#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace hloc {

enum class Phase { Placed, Lowered, Fused, Scheduled };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/Passes.h.inc"

} // namespace hloc

#endif // HLOC_PASSES_COMMON_PASSES_H
