// Expands the ops that the optimizer does not know, other than elementwise
// functions and FFTs, into those that it does.
//
//   %r = chlo.broadcast_add %m, %v : (tensor<3x4xf32>, tensor<4xf32>) -> ...
// becomes
//   %w = stablehlo.broadcast_in_dim %v, dims = [1]
//   %r = stablehlo.add %m, %w
//
// Runs once shapes are static and tuples are flat.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Collectives.h"
#include "compiler/import/expand/Expansion.h"
#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/refusals/Refusals.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"
#include "passes/expand/Regions.h"

#include "mlir/IR/Verifier.h"

namespace hloc {
#define GEN_PASS_DEF_EXPANDOPSPASS
#include "compiler/ImportPasses.h.inc"

/// Complex numbers have no code for maximum and minimum, which expand later.
static Replacement expandClamp(HloBuilder &b, ClampOp op) {
  if (!isComplex(elementOf(op)))
    return {};
  auto widen = [&](Value bound) {
    return Expr(b, b.broadcast(bound, shapeOf(op), dimRange(0, rankOf(bound))));
  };
  return {
      Expr(b, op.getOperand()).max(widen(op.getMin())).min(widen(op.getMax()))};
}

static FailureOr<Replacement> expandBroadcasting(HloBuilder &b, Operation *op) {
  StringRef name = op->getName().stripDialect();
  name.consume_front("broadcast_");
  std::string inChlo = ("chlo." + name).str();
  OperationState state(
      b.loc, isExpandedFunction(inChlo) ? inChlo : ("stablehlo." + name).str());
  for (Value operand : op->getOperands())
    state.addOperands(b.broadcast(operand, shapeOf(op->getResult(0)),
                                  chlo::getBroadcastDims(op, operand)));
  state.addTypes(op->getResultTypes());
  state.addAttributes(op->getAttrs());
  state.attributes.erase("broadcast_dimensions");
  Operation *plain = b.builder.create(state);
  if (failed(verify(plain)))
    return failure();
  return Replacement(plain->getResults());
}

static Replacement expandChloConstant(HloBuilder &b, chlo::ConstantOp op) {
  return {b.constant(op.getValue())};
}

static FailureOr<Replacement> expandConstantLike(HloBuilder &b,
                                                 chlo::ConstantLikeOp op) {
  Attribute value = op.getValue();
  if (isa<IntegerAttr, FloatAttr>(value) &&
      cast<TypedAttr>(value).getType() == elementOf(op))
    return Replacement{b.constant(DenseElementsAttr::get(op.getType(), value))};
  // `#complex.number<:f32 1.0, 2.0>`, of a dialect that is not loaded.
  auto number = dyn_cast<OpaqueAttr>(value);
  StringRef text = number ? number.getAttrData() : "";
  double parts[2] = {};
  if (!isComplex(elementOf(op)) || !text.consume_front("number<:") ||
      !text.consume_back(">") ||
      text.split(' ').second.split(',').first.trim().getAsDouble(parts[0]) ||
      text.split(',').second.trim().getAsDouble(parts[1]))
    return op.emitOpError("needs a value of ") << elementOf(op);
  Type part = getPartType(elementOf(op));
  Value real = b.splat(shapeOf(op), part, parts[0]);
  return Replacement{b.complex(real, b.splat(shapeOf(op), part, parts[1]))};
}

/// As in XLA: floats in their total order, and the lower index first.
static Replacement expandTopK(HloBuilder &b, chlo::TopKOp op) {
  Value operand = op.getOperand();
  int64_t dim = rankOf(operand) - 1;
  Value indices = b.iota(shapeOf(operand), b.builder.getI32Type(), dim);
  SortOp sort = buildSort(b, {operand, indices}, dim, [&](ValueRange pairs) {
    Value isGreater = b.compare(ComparisonDirection::GT, pairs[0], pairs[1]);
    if (isFloat(elementOf(operand)))
      isGreater.getDefiningOp<CompareOp>().setCompareType(
          ComparisonType::TOTALORDER);
    return isGreater;
  });
  return llvm::map_to_vector<2>(sort.getResults(), [&](Value sorted) {
    return b.slice(sorted, dim, 0, op.getK());
  });
}

static Replacement expandBroadcast(HloBuilder &b, BroadcastOp op) {
  return {b.broadcast(op.getOperand(), shapeOf(op),
                      dimRange(op.getBroadcastSizes().size(), rankOf(op)))};
}

static Replacement expandIndexSelect(HloBuilder &b, TorchIndexSelectOp op) {
  int64_t rank = rankOf(op.getOperand()), indexRank = rankOf(op.getIndex());
  int64_t dim = op.getDim(), numBatch = op.getBatchDims();
  dim += dim < 0 ? rank : 0;
  numBatch += numBatch < 0 ? indexRank : 0;
  if (sizeOf(op.getOperand()) == 0)
    return {b.splatLike(op, 0)};
  Shape batch = dimRange(0, numBatch), sizes(shapeOf(op.getOperand()));
  for (int64_t single : join(batch, Shape{dim}))
    sizes[single] = 1;
  Shape offsets = join(dimRange(numBatch, dim),
                       dimRange(dim + indexRank - numBatch, rankOf(op)));
  return {b.create<GatherOp>(op.getType(), op.getOperand(), op.getIndex(),
                             GatherDimensionsAttr::get(op.getContext(), offsets,
                                                       dim, batch, batch, dim,
                                                       indexRank),
                             sizes, false)};
}

static Replacement expandDimensionSize(HloBuilder &b, GetDimensionSizeOp op) {
  return {b.splatLike(op, double(shapeOf(op.getOperand())[op.getDimension()]))};
}

static Replacement expandStaticForm(HloBuilder &b, Operation *op) {
  Operation *form = createStaticForm(b.builder, op);
  return form ? Replacement(form->getResults()) : Replacement();
}

/// The last operand only repeats the result's shape. One that is not constant
/// is checked by the run.
static FailureOr<Replacement> expandShaped(HloBuilder &b, Operation *op) {
  Shape shape(shapeOf(op->getResult(0)));
  OpOperand &given = op->getOpOperands().back();
  Expr wanted(b, b.constant(b.builder.getI64TensorAttr(shape)));
  if (!getConstant(given.get()) &&
      isa<func::FuncOp, WhileOp, CaseOp>(op->getParentOp())) {
    Expr isSame =
        wanted.wrap(given.get()).convert(wanted.getElement()).equals(wanted);
    b.create<CheckOp>(b.reduce(AndOp::getOperationName(), isSame,
                               b.splat({}, isSame.getElement(), 1), 0),
                      "'" + describeOp(op) + "' is given a shape other than " +
                          toString(shape) + ", which its result has");
  }
  given.set(wanted);
  if (failed(verifyInferredShapes(op)))
    return failure();
  return expandStaticForm(b, op);
}

/// The slice's sizes follow from the result's shape.
static FailureOr<Replacement> expandDynamicGather(HloBuilder &b,
                                                  DynamicGatherOp op) {
  GatherDimensionsAttr dims = op.getDimensionNumbers();
  if (!getConstant(op.getSliceSizes())) {
    Shape sizes(rankOf(op.getOperand()), 1);
    Shape kept = otherDims(sizes.size(), join(dims.getCollapsedSliceDims(),
                                              dims.getOperandBatchingDims()));
    for (auto [dim, offset] : llvm::zip(kept, dims.getOffsetDims()))
      if (0 <= offset && offset < rankOf(op))
        sizes[dim] = shapeOf(op)[offset];
    op.getSliceSizesMutable().set(
        b.constant(b.builder.getI64TensorAttr(sizes)));
    if (failed(verifyInferredShapes(op)))
      return failure();
  }
  return expandStaticForm(b, op);
}

/// With starts that only the run knows, it is a dynamic_slice.
static FailureOr<Replacement> expandRealDynamicSlice(HloBuilder &b,
                                                     RealDynamicSliceOp op) {
  Replacement form = expandStaticForm(b, op);
  std::optional<Shape> strides = getConstantIntegers(op.getStrides());
  if (!form.empty() || !strides)
    return form;
  int64_t rank = rankOf(op);
  if (failed(checkCount(op, "strides", *strides, rank)) ||
      sizeOf(op.getStartIndices()) != rank)
    return op.emitOpError("needs a start and a stride for each dimension");
  SmallVector<Value> starts;
  Shape spans;
  for (auto [dim, size, stride] : llvm::enumerate(shapeOf(op), *strides)) {
    starts.push_back(
        b.reshape(b.slice(op.getStartIndices(), 0, dim, dim + 1), {}));
    spans.push_back(
        stride < 1 ? -1 : getPaddedSize(size, 0, 0, stride - 1).value_or(-1));
    if (spans.back() < 0)
      return op.emitOpError("cannot have the strides ") << toString(*strides);
  }
  auto window = b.create<DynamicSliceOp>(op.getType().clone(spans),
                                         op.getOperand(), starts, spans);
  if (failed(verify(window)))
    return failure();
  return Replacement{b.slice(window, Shape(rank, 0), spans, *strides)};
}

/// Adapts a function of one op class to the table.
template <auto function>
static FailureOr<Replacement> of(HloBuilder &b, Operation *op) {
  using Op =
      typename llvm::function_traits<decltype(function)>::template arg_t<1>;
  if constexpr (std::is_pointer_v<Op>)
    return function(b, op);
  else
    return function(b, cast<Op>(op));
}

constexpr std::pair<StringLiteral, Expand> kExpansions[] = {
    {"chlo.constant", of<expandChloConstant>},
    {"chlo.constant_like", of<expandConstantLike>},
    {"chlo.ragged_dot", of<expandRaggedDot>},
    {"chlo.scan", of<expandScan>},
    {"chlo.top_k", of<expandTopK>},
    {"stablehlo.all_gather", expandCollective},
    {"stablehlo.all_reduce", expandCollective},
    {"stablehlo.all_to_all", expandCollective},
    {"stablehlo.batch_norm_grad", of<expandBatchNormGrad>},
    {"stablehlo.batch_norm_inference", of<expandBatchNormInference>},
    {"stablehlo.batch_norm_training", of<expandBatchNormTraining>},
    {"stablehlo.bitcast_convert", of<expandBitcast>},
    {"stablehlo.broadcast", of<expandBroadcast>},
    {"stablehlo.clamp", of<expandClamp>},
    {"stablehlo.collective_broadcast", expandCollective},
    {"stablehlo.collective_permute", expandCollective},
    {"stablehlo.collective_reduce", expandCollective},
    {"stablehlo.cross-replica-sum", expandCollective},
    {"stablehlo.dot", of<expandDot>},
    {"stablehlo.dot_general", of<expandDotAlgorithm>},
    {"stablehlo.dynamic_broadcast_in_dim", expandShaped},
    {"stablehlo.dynamic_conv", of<expandStaticForm>},
    {"stablehlo.dynamic_gather", of<expandDynamicGather>},
    {"stablehlo.dynamic_iota", expandShaped},
    {"stablehlo.dynamic_pad", of<expandStaticForm>},
    {"stablehlo.dynamic_reshape", expandShaped},
    {"stablehlo.einsum", of<expandEinsum>},
    {"stablehlo.fma", of<expandFma>},
    {"stablehlo.get_dimension_size", of<expandDimensionSize>},
    {"stablehlo.map", of<expandMap>},
    {"stablehlo.partition_id", expandCollective},
    {"stablehlo.real_dynamic_slice", of<expandRealDynamicSlice>},
    {"stablehlo.reduce_scatter", expandCollective},
    {"stablehlo.replica_id", expandCollective},
    {"stablehlo.rng_bit_generator", of<expandRngBitGenerator>},
    {"stablehlo.set_dimension_size", of<expandStaticForm>},
    {"stablehlo.torch_index_select", of<expandIndexSelect>},
    {"stablehlo.unary_einsum", of<expandEinsum>},
};

static Expand findExpansion(StringRef opName) {
  if (opName.starts_with("chlo.broadcast_"))
    return expandBroadcasting;
  for (auto [name, expand] : kExpansions)
    if (name == opName)
      return expand;
  return nullptr;
}

/// There is nothing to overlap with, so the body runs where it is started.
static void inlineAsync(Operation *root) {
  replaceEach<AsyncDoneOp>(root, [](HloBuilder &, AsyncDoneOp done) {
    auto start = done.getOperand().getDefiningOp<AsyncStartOp>();
    if (!start)
      return Replacement();
    Block &body = start.getBody().front();
    for (auto [argument, input] :
         llvm::zip(body.getArguments(), start.getInputs()))
      argument.replaceAllUsesWith(input);
    while (&body.front() != &body.back())
      body.front().moveBefore(start);
    return Replacement(body.back().getOperands());
  });
  root->walk([](AsyncStartOp start) {
    if (start.use_empty())
      start.erase();
  });
}

namespace {
struct ExpandOps : impl::ExpandOpsPassBase<ExpandOps> {
  void runOnOperation() override {
    inlineAsync(getOperation());
    if (failed(expandEach(getOperation(), [](Operation *op) {
          return op->isRegistered()
                     ? findExpansion(op->getName().getStringRef())
                     : nullptr;
        })))
      return signalPassFailure();
    // Last, because a map that draws numbers has become a loop by now.
    expandRngOps(getOperation());
    passSeedIn(getOperation());
  }
};
} // namespace
} // namespace hloc
