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

SortOp buildSort(HloBuilder &b, ValueRange inputs, int64_t dim,
                 function_ref<Value(ValueRange)> precedes) {
  auto sort = b.create<SortOp>(inputs.getTypes(), inputs, uint64_t(dim),
                               /*is_stable=*/true);
  OpBuilder::InsertionGuard guard(b.builder);
  Block *body = b.builder.createBlock(&sort.getComparator());
  for (Value input : inputs)
    for (int side = 0; side < 2; ++side)
      body->addArgument(RankedTensorType::get({}, elementOf(input)), b.loc);
  b.create<ReturnOp>(precedes(body->getArguments()));
  return sort;
}

} // namespace hloc
