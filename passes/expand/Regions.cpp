#include "passes/expand/Regions.h"

#include "mlir/IR/IRMapping.h"

namespace hloc {

Replacement applyRegion(HloBuilder &b, Region &region, ValueRange values,
                        ArrayRef<Value> tensors, ArrayRef<int64_t> shape) {
  IRMapping mapping;
  for (auto [argument, tensor] : llvm::zip(region.getArguments(), tensors))
    if (tensor)
      mapping.map(argument, tensor);
  // Null if it depends on an argument that was not given.
  auto lookUp = [&](Value value) -> Value {
    if (value.getParentRegion() != &region && !mapping.contains(value))
      mapping.map(value, b.broadcast(b.reshape(value, {}), shape, {}));
    return mapping.lookupOrNull(value);
  };

  for (Operation &op : region.front().without_terminator()) {
    Value result = op.getResult(0);
    if (!llvm::all_of(op.getOperands(), lookUp))
      continue;
    if (op.hasTrait<View>()) {
      mapping.map(result, lookUp(op.getOperand(0)));
    } else if (op.getNumOperands() == 0) {
      Value scalar = b.reshape(b.builder.clone(op)->getResult(0), {});
      mapping.map(result, b.broadcast(scalar, shape, {}));
    } else {
      b.builder.clone(op, mapping)
          ->getResult(0)
          .setType(typeOf(result).clone(shape));
    }
  }
  return llvm::map_to_vector<2>(values, lookUp);
}

Replacement applyRegion(HloBuilder &b, Region &region, ValueRange tensors) {
  return applyRegion(b, region, region.front().back().getOperands(),
                     llvm::to_vector(tensors), shapeOf(tensors[0]));
}

void fillRegion(HloBuilder &b, Region &region, ValueRange like,
                function_ref<Replacement(ValueRange)> build) {
  OpBuilder::InsertionGuard guard(b.builder);
  Block *body = b.builder.createBlock(&region);
  for (Value value : like)
    body->addArgument(RankedTensorType::get({}, elementOf(value)), b.loc);
  b.create<ReturnOp>(build(body->getArguments()));
}

Replacement reduceWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                       ArrayRef<int64_t> dims,
                       function_ref<Replacement(ValueRange)> combine) {
  ReduceOp op = b.reduce(inputs, inits, dims);
  fillRegion(b, op.getBody(), op.getOperands(), combine);
  return op.getResults();
}

Replacement reduceWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                       ArrayRef<int64_t> dims, Region &body) {
  return reduceWith(b, inputs, inits, dims, [&](ValueRange arguments) {
    return applyRegion(b, body, arguments);
  });
}

} // namespace hloc
