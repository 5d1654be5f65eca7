// Ops that apply a body to each element or each slice of their inputs.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Expansion.h"
#include "ir/analysis/Reductions.h"
#include "ir/base/Dims.h"
#include "passes/expand/Regions.h"

#include "mlir/IR/IRMapping.h"

namespace hloc {

/// A loop that runs `body` on each slice of `inputs` along `dim`, followed by
/// the carried values. It returns a slice of each of `outputs`, whose types
/// alone are read, and the next carried values.
static Replacement buildScan(HloBuilder &b, Block &body, ValueRange inputs,
                             ValueRange inits, TypeRange outputs, int64_t dim,
                             int64_t length, bool isReversed) {
  SmallVector<Value> state = {b.splat({}, b.builder.getI64Type(), 0)};
  for (Type type : outputs)
    state.push_back(b.constant(createSplat(cast<RankedTensorType>(type), 0)));
  llvm::append_range(state, inits);
  if (length == 0)
    return Replacement(ArrayRef(state).drop_front());
  SmallVector<Type> types(ValueRange(state).getTypes());
  SmallVector<Location> locations(state.size(), b.loc);
  auto loop = b.create<WhileOp>(types, state);
  OpBuilder::InsertionGuard guard(b.builder);
  Block *cond = b.builder.createBlock(&loop.getCond(), {}, types, locations);
  b.create<ReturnOp>(Value(Expr(b, cond->getArgument(0)) < length));

  ValueRange now = b.builder.createBlock(&loop.getBody(), {}, types, locations)
                       ->getArguments();
  Expr step(b, now[0]),
      index = isReversed ? step.like(length - 1) - step : step;
  auto locate = [&](Value whole) {
    std::pair slice(SmallVector<Value>(rankOf(whole), step.like(0)),
                    Shape(shapeOf(whole)));
    slice.first[dim] = index;
    slice.second[dim] = 1;
    return slice;
  };
  IRMapping mapping;
  for (auto [input, argument] : llvm::zip(inputs, body.getArguments())) {
    auto [starts, sizes] = locate(input);
    Value slice = b.create<DynamicSliceOp>(typeOf(input).clone(sizes), input,
                                           starts, sizes);
    mapping.map(argument, b.reshape(slice, shapeOf(argument)));
  }
  mapping.map(body.getArguments().drop_front(inputs.size()),
              now.take_back(inits.size()));
  for (Operation &op : body.without_terminator())
    b.builder.clone(op, mapping);

  SmallVector<Value> next = {step + 1};
  for (Value result : body.back().getOperands())
    next.push_back(mapping.lookupOrDefault(result));
  for (size_t i = 1; i <= outputs.size(); ++i) {
    auto [starts, sizes] = locate(now[i]);
    next[i] = b.create<DynamicUpdateSliceOp>(types[i], now[i],
                                             b.reshape(next[i], sizes), starts);
  }
  b.create<ReturnOp>(next);
  return Replacement(loop.getResults().drop_front());
}

/// A running total in the form that JAX gives it for a GPU, as the
/// reduce_window that it writes otherwise. Empty for any other scan.
static Replacement buildRunningTotal(HloBuilder &b, chlo::ScanOp op) {
  Operation *monoid = getMonoidOp(op.getBody());
  ValueRange returned = op.getBody().front().back().getOperands();
  if (!op.getIsAssociative().value_or(false) || !monoid ||
      op.getInputs().size() != 1 || returned.size() != 2 ||
      returned[0] != returned[1] || sizeOf(op.getInputs()[0]) == 0)
    return {};
  DenseElementsAttr identity = getIdentity(monoid);
  if (!identity)
    return {};
  Value input = op.getInputs()[0];
  int64_t rank = rankOf(input), dim = op.getDimension(),
          last = op.getLength() - 1;
  Shape sizes(rank, 1), padding(2 * rank, 0);
  sizes[dim] = last + 1;
  padding[2 * dim + op.getIsReverse()] = last;
  auto scalar = RankedTensorType::get({}, elementOf(input));
  auto totals = b.create<ReduceWindowOp>(
      input.getType(), input, b.constant(identity.resizeSplat(scalar)), sizes,
      nullptr, nullptr, nullptr,
      DenseIntElementsAttr::get(
          RankedTensorType::get({rank, 2}, b.builder.getI64Type()), padding));
  auto combine = [&](ValueRange x) {
    return applyMonoid(b, monoid->getName(), x);
  };
  fillRegion(b, totals.getBody(), {input, input},
             [&](ValueRange x) { return Replacement{combine(x)}; });
  Value init = op.getInits()[0];
  Value output =
      combine({totals.getResult(0),
               b.broadcast(init, shapeOf(input), otherDims(rank, dim))});
  int64_t end = op.getIsReverse() ? 0 : last;
  return {output, b.reshape(b.slice(output, dim, end, end + 1), shapeOf(init))};
}

Replacement expandScan(HloBuilder &b, chlo::ScanOp op) {
  if (Replacement totals = buildRunningTotal(b, op); !totals.empty())
    return totals;
  return buildScan(b, op.getBody().front(), op.getInputs(), op.getInits(),
                   op.getOutputs().getTypes(), op.getDimension(),
                   op.getLength(), op.getIsReverse());
}

/// Whether `op` on scalars means the same on whole tensors.
static bool isWidenable(Operation &op) {
  auto isScalar = [](Type type) {
    return isTensorOf(type, "bsufc") && cast<ShapedType>(type).getRank() == 0;
  };
  return (op.hasTrait<Pointwise>() || isa<ConstantOp, BitcastConvertOp>(op) ||
          isExpandedFunction(op.getName().getStringRef())) &&
         llvm::all_of(op.getOperandTypes(), isScalar) &&
         llvm::all_of(op.getResultTypes(), isScalar);
}

Replacement expandMap(HloBuilder &b, MapOp op) {
  Block &body = op.getComputation().front();
  ArrayRef<int64_t> shape = shapeOf(op);
  if (!llvm::all_of(body.without_terminator(), isWidenable)) {
    int64_t size = sizeOf(op);
    SmallVector<Value> inputs;
    for (Value input : op.getInputs())
      inputs.push_back(b.reshape(input, size));
    Type flat = op.getType().clone(ArrayRef(size));
    return {b.reshape(buildScan(b, body, inputs, {}, flat, 0, size, false)[0],
                      shape)};
  }
  IRMapping mapping;
  mapping.map(body.getArguments(), op.getInputs());
  for (Operation &inner : body) {
    for (Value operand : inner.getOperands())
      if (!mapping.contains(operand))
        mapping.map(operand, b.broadcast(operand, shape, {}));
    if (isa<ReturnOp>(inner))
      break;
    Value result = b.builder.clone(inner, mapping)->getResult(0);
    if (isa<ConstantOp>(inner))
      mapping.map(inner.getResult(0), b.broadcast(result, shape, {}));
    else
      result.setType(typeOf(result).clone(shape));
  }
  return {mapping.lookup(body.back().getOperand(0))};
}

} // namespace hloc
