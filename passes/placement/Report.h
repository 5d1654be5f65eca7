// Where everything runs, read from the final program.

#ifndef HLOC_PASSES_PLACEMENT_REPORT_H
#define HLOC_PASSES_PLACEMENT_REPORT_H

#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

struct PlacedNode {
  std::string name, requested, device, reason;
  /// Whether some kernel or call does its work. Otherwise it needed none, or it
  /// was merged with another node or computed by the compiler.
  bool runs = false;
  /// The other devices that hold its value.
  std::vector<std::string> copiedTo;
};

struct Transfer {
  std::string value, from, to;
};

void recordDecisions(func::FuncOp function, ArrayRef<PlacedNode> nodes);
std::vector<PlacedNode> listPlacedNodes(func::FuncOp function);
std::vector<Transfer> listTransfers(func::FuncOp function);

} // namespace hloc

#endif // HLOC_PASSES_PLACEMENT_REPORT_H
