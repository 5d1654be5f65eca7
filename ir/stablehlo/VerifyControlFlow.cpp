// Checks for control flow and calls.

#include "ir/stablehlo/Checks.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace hloc {

LogicalResult WhileOp::verifyRegions() {
  Type predicate = RankedTensorType::get({}, IntegerType::get(getContext(), 1));
  TypeRange carried = getOperandTypes();
  return success(
      succeeded(checkTypes(*this, "its results", getResultTypes(), carried)) &&
      succeeded(checkRegion(*this, getCond(), "cond", carried, predicate)) &&
      succeeded(checkRegion(*this, getBody(), "body", carried, carried)));
}

static LogicalResult checkBranches(Operation *op) {
  if (op->getNumRegions() == 0)
    return op->emitOpError("needs at least one branch");
  for (Region &branch : op->getRegions())
    if (failed(checkRegion(op, branch, "branch", {}, op->getResultTypes())))
      return failure();
  return checkScalars(op, "the selector", op->getOperands());
}

LogicalResult CaseOp::verifyRegions() {
  if (!elementOf(getIndex()).isSignlessInteger(32))
    return emitOpError("needs an index of i32");
  return checkBranches(*this);
}

LogicalResult IfOp::verifyRegions() { return checkBranches(*this); }

LogicalResult OptimizationBarrierOp::verify() {
  return checkTypes(*this, "its results", getResultTypes(), getOperandTypes());
}

LogicalResult CompositeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto function = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getDecompositionAttr());
  if (!function)
    return emitOpError("has the decomposition ")
           << getDecompositionAttr() << ", which is not a function here";
  return success(succeeded(checkTypes(*this, "its operands", getOperandTypes(),
                                      function.getArgumentTypes())) &&
                 succeeded(checkTypes(*this, "its results", getResultTypes(),
                                      function.getResultTypes())));
}

} // namespace hloc
