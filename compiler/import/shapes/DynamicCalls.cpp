#include "compiler/import/shapes/DynamicCalls.h"
#include "ir/stablehlo/Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace hloc {

constexpr StringLiteral kShapeOperandsAttr = "indices_of_shape_operands";

static InFlightDiagnostic emitMalformed(CustomCallOp call) {
  return emitError(call.getLoc())
         << "custom call @" << call.getCallTargetName() << " ";
}

/// The last `count` operands.
static FailureOr<SmallVector<Shape>> getLists(CustomCallOp call, size_t count) {
  if (call.getNumOperands() < count)
    return emitMalformed(call) << "has too few operands";
  SmallVector<Shape> lists;
  for (Value operand : call.getOperands().take_back(count)) {
    std::optional<Shape> list = getConstantIntegers(operand);
    if (!list)
      return emitMalformed(call) << "takes a size that does not follow from "
                                    "the shapes of the inputs";
    lists.push_back(*list);
  }
  return lists;
}

static FailureOr<int64_t> getLastScalar(CustomCallOp call) {
  FailureOr<SmallVector<Shape>> lists = getLists(call, 1);
  if (failed(lists))
    return failure();
  if (lists->front().size() != 1)
    return emitMalformed(call) << "needs a scalar as its last operand";
  return lists->front()[0];
}

static LogicalResult setShape(CustomCallOp call, Value result,
                              ArrayRef<int64_t> shape) {
  if (!isa<RankedTensorType>(result.getType()) ||
      llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(shapeOf(result), shape)))
    return emitMalformed(call) << "cannot give " << result.getType()
                               << " the shape " << toString(shape);
  result.setType(typeOf(result).clone(shape));
  return success();
}

/// The operands that are the results' shapes come last.
static LogicalResult applyShapeOperands(CustomCallOp call) {
  size_t count = call.getNumResults();
  FailureOr<SmallVector<Shape>> shapes = getLists(call, count);
  if (failed(shapes))
    return failure();
  size_t first = call.getNumOperands() - count;
  auto indices = call->getAttrOfType<DenseIntElementsAttr>(kShapeOperandsAttr);
  if (!indices || !llvm::equal(indices, llvm::seq(first, first + count),
                               [](const APInt &a, size_t b) { return a == b; }))
    return emitMalformed(call) << "must end with a shape for each result";
  for (auto [result, shape] : llvm::zip(call.getResults(), *shapes))
    if (failed(setShape(call, result, shape)))
      return failure();
  call->eraseOperands(first, count);
  call->removeAttr(kShapeOperandsAttr);
  call.removeOperandLayoutsAttr();
  return success();
}

/// In the message, {0} stands for the operand after the condition, and so on.
static FailureOr<Operation *> checkAssertion(CustomCallOp call) {
  auto pattern = call->getAttrOfType<StringAttr>("error_message");
  FailureOr<SmallVector<Shape>> values = getLists(call, call.getNumOperands());
  if (failed(values))
    return failure();
  if (!pattern || values->empty() || call.getNumResults() != 0 ||
      llvm::any_of(*values, [](const Shape &list) { return list.size() != 1; }))
    return emitMalformed(call) << "needs a message, a condition and scalars";
  if (values->front()[0] != 0) {
    call.erase();
    return nullptr;
  }
  std::string message;
  for (StringRef rest = pattern; !rest.empty();) {
    auto [inside, after] = rest.drop_front().split('}');
    unsigned number = 0;
    bool isField = rest[0] == '{' && !inside.getAsInteger(10, number) &&
                   number < values->size() - 1;
    message += isField ? llvm::itostr((*values)[number + 1][0])
                       : rest.take_front().str();
    rest = isField ? after : rest.drop_front();
  }
  return emitError(call.getLoc()) << message;
}

static FailureOr<Operation *> replace(CustomCallOp call, OperationState &state,
                                      size_t numShapes) {
  state.addOperands(call.getOperands().drop_back(numShapes));
  state.addTypes(call.getResultTypes());
  Operation *op = OpBuilder(call).create(state);
  call->replaceAllUsesWith(op);
  call.erase();
  if (failed(verify(op)))
    return failure();
  return op;
}

static FailureOr<Operation *> specializeReduceWindow(CustomCallOp call) {
  constexpr StringLiteral kLists[] = {"window_dimensions", "window_strides",
                                      "base_dilations", "window_dilations"};
  constexpr size_t kNumShapes = std::size(kLists) + 1;
  FailureOr<SmallVector<Shape>> lists = getLists(call, kNumShapes);
  if (failed(lists))
    return failure();
  ArrayAttr callees = call.getCalledComputationsAttr();
  auto name = callees && callees.size() == 1
                  ? dyn_cast<FlatSymbolRefAttr>(callees[0])
                  : nullptr;
  auto body =
      name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, name)
           : nullptr;
  if (!body || !body.getBody().hasOneBlock() || body->isAncestor(call))
    return emitMalformed(call) << "must name one function to reduce with";

  OpBuilder builder(call.getContext());
  OperationState state(call.getLoc(), ReduceWindowOp::getOperationName());
  for (auto [attribute, list] : llvm::zip(kLists, *lists))
    state.addAttribute(attribute, builder.getDenseI64ArrayAttr(list));
  state.addAttribute(
      "padding",
      DenseElementsAttr::get(
          typeOf(call.getOperands().back()).clone(builder.getI64Type()),
          ArrayRef(lists->back())));
  Region *region = state.addRegion();
  IRMapping mapping;
  body.getBody().cloneInto(region, mapping);
  Operation &exit = region->front().back();
  builder.setInsertionPoint(&exit);
  ReturnOp::create(builder, exit.getLoc(), exit.getOperands());
  exit.erase();
  return replace(call, state, kNumShapes);
}

static FailureOr<Operation *> specializeTopK(CustomCallOp call) {
  FailureOr<int64_t> k = getLastScalar(call);
  if (failed(k))
    return failure();
  OperationState state(call.getLoc(), "chlo.top_k");
  state.addAttribute("k", Builder(call).getI64IntegerAttr(*k));
  return replace(call, state, 1);
}

static FailureOr<Operation *> specializeRandomBits(CustomCallOp call) {
  FailureOr<SmallVector<Shape>> shape = getLists(call, 1);
  if (failed(shape))
    return failure();
  Attribute algorithm = call->getAttr("rng_algorithm");
  if (!algorithm || call.getNumResults() != 2)
    return emitMalformed(call) << "needs an algorithm and two results";
  if (failed(setShape(call, call.getResult(1), shape->front())))
    return failure();
  OperationState state(call.getLoc(), "stablehlo.rng_bit_generator");
  state.addAttribute("rng_algorithm", algorithm);
  return replace(call, state, 1);
}

static FailureOr<Operation *> specializeApproxTopK(CustomCallOp call) {
  FailureOr<int64_t> k = getLastScalar(call);
  if (failed(k))
    return failure();
  Builder builder(call);
  for (StringRef name : {"mhlo.backend_config", "backend_config"})
    if (auto given = call->getAttrOfType<DictionaryAttr>(name)) {
      NamedAttrList options(given);
      options.set("top_k", builder.getI64IntegerAttr(*k));
      call->setAttr(name, options.getDictionary(call.getContext()));
    }
  call->eraseOperand(call.getNumOperands() - 1);
  call.setCallTargetName("ApproxTopK");
  return call.getOperation();
}

constexpr std::pair<StringLiteral, FailureOr<Operation *> (*)(CustomCallOp)>
    kDynamicCalls[] = {
        {"shape_assertion", checkAssertion},
        {"stablehlo.dynamic_approx_top_k", specializeApproxTopK},
        {"stablehlo.dynamic_reduce_window", specializeReduceWindow},
        {"stablehlo.dynamic_rng_bit_generator", specializeRandomBits},
        {"stablehlo.dynamic_top_k", specializeTopK}};

bool takesShapes(CustomCallOp call) {
  return call->hasAttr(kShapeOperandsAttr) ||
         llvm::is_contained(llvm::make_first_range(kDynamicCalls),
                            call.getCallTargetName());
}

FailureOr<Operation *> specializeCall(CustomCallOp call) {
  if (call->hasAttr(kShapeOperandsAttr) && failed(applyShapeOperands(call)))
    return failure();
  for (auto [target, specialize] : kDynamicCalls)
    if (target == call.getCallTargetName())
      return specialize(call);
  return call.getOperation();
}

} // namespace hloc
