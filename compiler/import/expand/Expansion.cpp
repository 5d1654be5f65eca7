#include "compiler/import/expand/Expansion.h"
#include "compiler/import/refusals/Refusals.h"

namespace hloc {

static LogicalResult expandOne(Operation *op, Expand expand) {
  // Sizes that were unknown when the op was first verified are known now.
  if (isa<InferShapes>(op) && failed(verifyInferredShapes(op)))
    return failure();
  OpBuilder builder(op);
  HloBuilder hlo(builder, op->getLoc());
  Operation *previous = op->getPrevNode();
  FailureOr<Replacement> values = expand(hlo, op);
  shareDevice(op, previous);
  if (failed(values))
    return failure();
  if (!values->empty()) {
    op->replaceAllUsesWith(*values);
    op->erase();
  }
  return success();
}

LogicalResult expandEach(Operation *root,
                         function_ref<Expand(Operation *)> find) {
  SmallVector<std::pair<Operation *, Expand>> work;
  root->walk([&](Operation *op) {
    if (Expand expand = find(op); expand && findTypeProblem(op).empty())
      work.emplace_back(op, expand);
  });
  bool isExpanded = true;
  for (auto [op, expand] : work)
    isExpanded &= succeeded(expandOne(op, expand));
  return success(isExpanded);
}

} // namespace hloc
