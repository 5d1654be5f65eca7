// What is known about each routine of a hloc.solver.

#ifndef HLOC_IR_HLOC_SOLVERS_H
#define HLOC_IR_HLOC_SOLVERS_H

#include "ir/hloc/Hloc.h"

namespace hloc {

struct SolverKind {
  Routine routine;
  /// For messages.
  StringLiteral title;
  /// What a nonzero status means, as in hloc_abi_solver. Empty if it has none.
  StringLiteral failure;
  bool isSquare;
  bool hasGpuForm;
};
/// Null if hloc.solver does not take this routine.
const SolverKind *findSolver(Routine routine);

/// The result types of a hloc.solver. Emits an error if there can be none.
FailureOr<SmallVector<Type>> inferSolverResults(Location loc, Routine routine,
                                                ValueRange inputs,
                                                ArrayRef<int64_t> options);

} // namespace hloc

#endif // HLOC_IR_HLOC_SOLVERS_H
