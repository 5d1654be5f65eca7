// Keeps the shardings of an artifact's tensors the same in all of its programs:
// a variable's in every entry point, and an input's or an output's for every
// target and beside probes.

#ifndef HLOC_PASSES_PARTITION_SIGNATURES_H
#define HLOC_PASSES_PARTITION_SIGNATURES_H

#include "ir/hloc/ShardingOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

namespace hloc {

class ShardedSignatures {
public:
  /// Gives all of `entries` one number of devices, or emits an error. The first
  /// that says how a variable is cut decides.
  LogicalResult unify(ArrayRef<Operation *> entries);
  /// These go before and after partitioning.
  void pin(func::FuncOp entry) const;
  void remember(func::FuncOp entry);

private:
  llvm::StringMap<ShardingAttr> known;
};

} // namespace hloc

#endif // HLOC_PASSES_PARTITION_SIGNATURES_H
