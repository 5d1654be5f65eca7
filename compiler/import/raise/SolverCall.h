// Reads one of JAX's linear algebra calls, which come in four conventions:
//
//   lapack_spotrf_ffi    options are letters, as character codes
//   cusolver_potrf_ffi   options are Booleans
//   lapack_spotrf        options and sizes are scalar operands before the
//                        tensors, and workspaces are further results
//   cusolver_syevd       options and sizes are the bytes of a C struct, and
//                        workspaces are further results
//
// After its first error it reports no other, and `finish` fails.

#ifndef HLOC_COMPILER_IMPORT_RAISE_SOLVERCALL_H
#define HLOC_COMPILER_IMPORT_RAISE_SOLVERCALL_H

#include "passes/common/Rewriting.h"

namespace hloc {

class SolverCall {
public:
  SolverCall(HloBuilder &b, CustomCallOp op) : b(b), op(op) {}

  bool isLegacy() const;
  bool isForLapack() const;
  bool hasFailed() const { return failed; }

  /// Counts from the last operand, which is 1.
  Value getFromEnd(unsigned place = 1);

  char getLetter(StringRef name, StringRef allowed);
  int64_t getInteger(StringRef name);
  bool getBoolean(StringRef name);
  /// The value of a constant scalar operand.
  int64_t getScalar(unsigned operand);
  /// One of the 32-bit fields of the C struct.
  uint32_t getField(unsigned index);
  /// In any convention; LAPACK's legacy one has it in `operand`.
  bool isLower(unsigned operand);

  /// The results of a hloc.solver. Empty after an error.
  Replacement solve(Routine routine, ValueRange inputs, int64_t first = 0,
                    int64_t second = 0);

  /// Checks `values` against the call's results. A null stands for one that is
  /// unspecified, and so do those left out at the end.
  FailureOr<Replacement> finish(Replacement values);

  HloBuilder &b;
  mutable CustomCallOp op;

private:
  void require(bool condition, const Twine &need);

  bool failed = false;
};

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_RAISE_SOLVERCALL_H
