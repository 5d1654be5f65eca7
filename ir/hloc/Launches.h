// The steps that become kernels: fusions, chains and groups.

#ifndef HLOC_IR_HLOC_LAUNCHES_H
#define HLOC_IR_HLOC_LAUNCHES_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// Of an op that a kernel is named after.
std::optional<KernelKind> getOwnKernelKind(Operation *op);

/// Whether such a kernel writes result i over operand i.
inline bool isInPlace(KernelKind kind) {
  return kind == KernelKind::Update || kind == KernelKind::Scatter ||
         kind == KernelKind::Sort;
}

inline bool isSolver(FusionOp fusion) {
  return fusion.getKind() == KernelKind::Cholesky ||
         fusion.getKind() == KernelKind::TriangularSolve ||
         fusion.getKind() == KernelKind::Factor;
}

/// Null unless it is a CPU's matmul kernel.
PackedMatmulOp getMatmul(FusionOp fusion);

/// Whether an op outside of any kernel needs no code: buffer assignment does
/// all that it means.
inline bool needsNoCode(Operation *op) {
  return isa<ConstantOp, ReshapeOp>(op) ||
         op->hasTrait<OpTrait::IsTerminator>();
}
/// For a dispatcher that has no case for `op`. Ends the process if it needs
/// one.
void requireNoCode(Operation *op);

} // namespace hloc

#endif // HLOC_IR_HLOC_LAUNCHES_H
