#ifndef HLOC_PASSES_PASSES_H
#define HLOC_PASSES_PASSES_H

#include "ir/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace hloc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/Passes.h.inc"

} // namespace hloc

#endif // HLOC_PASSES_PASSES_H
