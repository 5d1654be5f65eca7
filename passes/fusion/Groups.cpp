#include "passes/fusion/Groups.h"
#include "ir/analysis/Indexing.h"
#include "ir/hloc/Annotations.h"

#include <set>

namespace hloc {

int64_t getLongestRow(FusionOp fusion) {
  int64_t longest =
      product(shapeOf(fusion.getResult(0)).drop_front(*fusion.getRowRank()));
  for (ReduceOp reduce : fusion.getBody().getOps<ReduceOp>())
    longest = std::max(longest, product(getReducedShape(reduce)));
  return longest;
}

static bool staysInSlice(Value root, BlockArgument input, int64_t count) {
  if (sizeOf(root) % count != 0)
    return false;
  IndexContext context;
  Index index = createIndex(context, shapeOf(root));
  IndexExpr slice =
      linearize(context, index, shapeOf(root)).floorDiv(sizeOf(root) / count);
  int64_t length = sizeOf(input) / count;

  SmallVector<OperandAccess> pending = {{root, index}};
  std::set<std::pair<void *, const void *>> seen;
  while (!pending.empty()) {
    OperandAccess access = pending.pop_back_val();
    Value value = access.operand;
    IndexExpr offset = linearize(context, access.index, shapeOf(value));
    if (!seen.emplace(value.getAsOpaquePointer(), offset.getAsOpaquePointer())
             .second)
      continue;
    if (Operation *op = value.getDefiningOp())
      pending.append(getOperandAccesses(context, op, access.index));
    else if (value == input &&
             !(offset - slice * length).getRange().isWithin(0, length))
      return false;
  }
  return true;
}

bool staysInSlice(ValueRange roots, BlockArgument input, int64_t count) {
  return sizeOf(input) % count == 0 && llvm::all_of(roots, [&](Value root) {
           return staysInSlice(root, input, count);
         });
}

bool staysInMember(OpOperand &read, int64_t count) {
  auto fusion = cast<FusionOp>(read.getOwner());
  Block &body = fusion.getBody().front();
  Operation *last = isSolver(fusion) ? body.back().getPrevNode() : &body.back();
  return staysInSlice(last->getOperands(),
                      body.getArgument(read.getOperandNumber()), count);
}

} // namespace hloc
