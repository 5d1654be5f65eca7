#include "compiler/import/extents/ControlFlow.h"

namespace hloc {

/// Gives `operand` the extents `sizes`, which its own must equal.
static LogicalResult pass(Extents &extents, OpOperand &operand,
                          ArrayRef<Size> sizes) {
  OpBuilder builder(operand.getOwner());
  HloBuilder b(builder, operand.getOwner()->getLoc());
  for (auto [given, wanted] : llvm::zip(extents.get(operand.get()), sizes))
    if (failed(extents.unify(b, given, wanted)))
      return failure();
  operand.set(extents.need(b, extents.fit(b, operand.get(), sizes)));
  return success();
}

void enterLoop(Extents &extents, WhileOp loop) {
  for (OpOperand &init : loop->getOpOperands()) {
    if (!extents.varies(init.get()))
      continue;
    Sizes sizes = extents.get(init.get());
    (void)pass(extents, init, sizes);
    unsigned slot = init.getOperandNumber();
    extents.set(loop.getResult(slot), sizes);
    for (Region *region : loop.getRegions())
      extents.set(region->getArgument(slot), sizes);
  }
}

LogicalResult leaveLoop(Extents &extents, WhileOp loop) {
  for (auto [init, next] : llvm::zip(
           loop.getOperands(), loop.getBody().front().back().getOpOperands()))
    if ((extents.varies(init) || extents.varies(next.get())) &&
        failed(pass(extents, next, extents.get(init))))
      return failure();
  return success();
}

LogicalResult joinBranches(Extents &extents, Operation *op) {
  for (OpResult result : op->getResults()) {
    auto given = llvm::map_to_vector(op->getRegions(), [&](Region &branch) {
      return &branch.front().back().getOpOperand(result.getResultNumber());
    });
    auto *first = llvm::find_if(
        given, [&](OpOperand *each) { return extents.varies(each->get()); });
    if (first == given.end())
      continue;
    Sizes sizes = extents.get((*first)->get());
    for (OpOperand *each : given) {
      if (extents.get(each->get()) != sizes &&
          !llvm::all_of(sizes, std::mem_fn(&Size::isKnownBeforeRun)))
        return emitError(op->getLoc())
               << "the size of a result that depends on data cannot be decided "
                  "inside of a branch";
      if (failed(pass(extents, *each, sizes)))
        return failure();
    }
    extents.set(result, sizes);
  }
  return success();
}

} // namespace hloc
