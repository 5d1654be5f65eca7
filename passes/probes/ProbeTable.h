// The tensors that a function's probes stand for.

#ifndef HLOC_PASSES_PROBES_PROBETABLE_H
#define HLOC_PASSES_PROBES_PROBETABLE_H

#include "hloc/abi.h"
#include "ir/hloc/ProbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// The fields mean what those of hloc_abi_probe do.
struct ProbedTensor {
  /// Every name that a glob may match. None if it is not watchable.
  std::vector<std::string> getAliases() const;
  bool matches(StringRef glob) const;
  /// Whether it stands for an output, or for the next value of a variable.
  bool isResult() const;

  std::string name, op, location;
  int64_t occurrence = 0;
  RankedTensorType type;
  hloc_abi_origin origin = HLOC_ORIGIN_COMPUTED;
  int64_t loopDepth = 0;
  Shape operands;
  /// Otherwise it is there only as an operand of one that is.
  bool isWatchable = true;
  /// Each "file:line" of its call stack, the innermost first.
  std::vector<std::string> frames;
  /// The names of the outputs that it is.
  std::vector<std::string> outputs;
  /// Of a value that a loop carries: a number for its slot. The tensors that
  /// fill that for the next trip come later, so they cannot be `operands`.
  int64_t slot = -1;
  Shape filledSlots;
  bool isExchanged = false;
};

/// `isComplete` says that no watchable tensor was left out.
void recordProbes(func::FuncOp function, ArrayRef<ProbedTensor> tensors,
                  bool isComplete);
void forgetProbes(func::FuncOp function);
bool isProbed(func::FuncOp function);
bool isCompletelyProbed(func::FuncOp function);
std::vector<ProbedTensor> listProbes(func::FuncOp function);

/// Of a row of the function's probes. Nothing past either end.
std::optional<hloc_abi_origin> getProbeOrigin(func::FuncOp function,
                                              int64_t number);

/// In program order, which numbers them for the runtime. Unrolling may have
/// given one tensor several.
SmallVector<ProbeOp> listProbeSites(func::FuncOp function);

} // namespace hloc

#endif // HLOC_PASSES_PROBES_PROBETABLE_H
