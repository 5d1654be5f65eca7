#include "passes/expand/Regions.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/BlockTiles.h"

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

Value applyMonoid(HloBuilder &b, OperationName name, ValueRange sides) {
  return b.builder
      .create(b.loc, name.getIdentifier(), sides, sides[0].getType())
      ->getResult(0);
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

Replacement scanWith(HloBuilder &b, ValueRange inputs, ValueRange inits,
                     ScanOptions options,
                     function_ref<Replacement(ValueRange)> combine) {
  SmallVector<Type> types(inputs.take_front(options.results).getTypes());
  Shape tile = chooseScanTile(inputs);
  Value state;
  if (auto type =
          ScanLayout(inputs, tile).getStateType(b.builder.getContext())) {
    state = b.constant(createSplat(type, 0));
    types.insert(types.begin(), type);
  }
  auto op = b.create<ScanOp>(types, state, inputs, inits, options.wanted,
                             options.isBackward, tile);
  Replacement sides(inits);
  llvm::append_range(sides, inits);
  fillRegion(b, op.getBody(), sides, combine);
  return op.getResults().take_back(options.results);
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
