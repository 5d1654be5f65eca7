// Runs regions and control flow, and hands every other op to its definition.

#include "ir/evaluator/Evaluator.h"
#include "ir/evaluator/Ops.h"
#include "ir/hloc/ProbeOps.h"
#include "ir/stablehlo/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace hloc::reference {
namespace {
class Interpreter {
public:
  explicit Interpreter(ProbeListener listener = {}) : listener(listener) {}

  FailureOr<Tensors> run(Region &region, const Tensors &arguments) {
    for (auto [argument, tensor] : llvm::zip(region.getArguments(), arguments))
      define(argument, tensor);
    for (Operation &op : region.front().without_terminator()) {
      FailureOr<Tensors> results = run(&op);
      if (failed(results))
        return failure();
      for (auto [result, tensor] : llvm::zip(op.getResults(), *results))
        define(result, std::move(tensor));
    }
    return run(region.front().getTerminator());
  }

  /// Of a terminator, its operands.
  FailureOr<Tensors> run(Operation *op) {
    SmallVector<const Tensor *> operands;
    for (Value operand : op->getOperands())
      if (!operands.emplace_back(lookUp(operand)))
        return failure();
    return run(op, operands);
  }

  FailureOr<Tensors> run(Operation *op, ArrayRef<const Tensor *> operands) {
    if (!llvm::all_of(op->getResultTypes(), [](Type type) {
          return isTensorOf(type, "bsufc") &&
                 cast<ShapedType>(type).hasStaticShape();
        }))
      return failure();
    auto callRegion = [&](Region &region, const Scalars &arguments) {
      return call(region, arguments);
    };
    FailureOr<Tensors> results =
        dispatch(op, {llvm::to_vector(operands), callRegion});
    if (hasFailed)
      return failure();
    return results;
  }

private:
  void define(Value value, Tensor tensor) {
    values.insert_or_assign(value.getAsOpaquePointer(), std::move(tensor));
  }

  const Tensor *lookUp(Value value) {
    if (auto known = values.find(value.getAsOpaquePointer());
        known != values.end())
      return &known->second;
    ElementsAttr constant = getConstant(value);
    if (!constant)
      return nullptr;
    FailureOr<Tensor> tensor = Tensor::fromAttribute(constant);
    if (failed(tensor))
      return nullptr;
    define(value, *tensor);
    return lookUp(value);
  }

  Scalars call(Region &region, const Scalars &scalars) {
    Tensors arguments;
    for (auto [scalar, argument] : llvm::zip(scalars, region.getArguments()))
      arguments.emplace_back(convert(scalar, elementOf(argument)));
    FailureOr<Tensors> results = run(region, arguments);
    hasFailed |= failed(results);
    Scalars returned;
    for (auto [i, value] : llvm::enumerate(region.front().back().getOperands()))
      returned.push_back(hasFailed ? Scalar{elementOf(value)}
                                   : (*results)[i].elements[0]);
    return returned;
  }

  static Tensors copy(const Operands &in) {
    return llvm::to_vector<1>(llvm::make_pointee_range(in.tensors));
  }

  static FailureOr<Tensors> runPointwise(Operation *op, const Operands &in) {
    Tensor result(op->getResult(0).getType());
    for (auto [i, element] : llvm::enumerate(result.elements)) {
      SmallVector<Scalar, 3> scalars;
      for (const Tensor *operand : in.tensors)
        scalars.push_back(operand->elements[operand->type.getRank() ? i : 0]);
      FailureOr<Scalar> value = evaluatePointwise(op, scalars);
      if (failed(value))
        return failure();
      element = *value;
    }
    return Tensors{result};
  }

  FailureOr<Tensors> runWhile(WhileOp loop, FailureOr<Tensors> carried) {
    while (succeeded(carried)) {
      FailureOr<Tensors> continues = run(loop.getCond(), *carried);
      if (failed(continues))
        return failure();
      if (!continues->front().elements[0].bits)
        break;
      carried = run(loop.getBody(), *carried);
    }
    return carried;
  }

  FailureOr<Tensors> dispatch(Operation *op, const Operands &in) {
    if (op->hasTrait<OpTrait::IsTerminator>())
      return copy(in);
    if (op->hasTrait<Pointwise>())
      return runPointwise(op, in);
    return llvm::TypeSwitch<Operation *, FailureOr<Tensors>>(op)
        .Case<BitcastConvertOp, BroadcastInDimOp, ConcatenateOp, ConvolutionOp,
              DotGeneralOp, DynamicSliceOp, DynamicUpdateSliceOp,
              FactorCholeskyOp, GatherOp, IotaOp, PadOp, ReduceOp,
              ReduceWindowOp, ReshapeOp, ReverseOp, ScatterOp,
              SelectAndScatterOp, SliceOp, SortOp, TransposeOp,
              TriangularSolveOp, WindowsOp>(
            [&](auto known) { return Tensors{evaluate(known, in)}; })
        .Case([&](ConstantOp constant) -> FailureOr<Tensors> {
          if (const Tensor *tensor = lookUp(constant))
            return Tensors{*tensor};
          return failure();
        })
        .Case<CopyOp, OptimizationBarrierOp>([&](auto) { return copy(in); })
        .Case([&](CheckOp) -> FailureOr<Tensors> {
          if (!in[0].elements[0].bits)
            return failure();
          return Tensors();
        })
        .Case([&](ProbeOp probe) {
          if (listener && (!probe.getGuard() || in[1].elements[0].bits))
            listener(int64_t(probe.getNumber()), in[0].toAttribute());
          return Tensors();
        })
        .Case([](TripOp) { return Tensors(); })
        .Case([&](WhileOp loop) { return runWhile(loop, copy(in)); })
        .Case([&](IfOp) {
          return run(op->getRegion(in[0].elements[0].bits ? 0 : 1), {});
        })
        .Case([&](CaseOp) {
          uint64_t last = op->getNumRegions() - 1;
          return run(op->getRegion(std::min(in[0].elements[0].bits, last)), {});
        })
        .Default([](Operation *) { return failure(); });
  }

  ProbeListener listener;
  /// Its entries stay where they are while regions add others.
  std::map<void *, Tensor> values;
  /// Set by a region of scalars, whose callers cannot stop.
  bool hasFailed = false;
};
} // namespace

static FailureOr<SmallVector<DenseElementsAttr>>
runOnAttributes(ArrayRef<DenseElementsAttr> given,
                function_ref<FailureOr<Tensors>(const Tensors &)> run) {
  Tensors tensors;
  for (DenseElementsAttr value : given) {
    FailureOr<Tensor> tensor = Tensor::fromAttribute(value);
    if (failed(tensor))
      return failure();
    tensors.push_back(std::move(*tensor));
  }
  FailureOr<Tensors> results = run(tensors);
  if (failed(results))
    return failure();
  return llvm::map_to_vector(*results, std::mem_fn(&Tensor::toAttribute));
}
} // namespace hloc::reference

namespace hloc {

FailureOr<SmallVector<DenseElementsAttr>>
evaluate(Operation *op, ArrayRef<DenseElementsAttr> operands) {
  return reference::runOnAttributes(operands, [&](const auto &tensors) {
    return reference::Interpreter().run(
        op, llvm::to_vector(llvm::make_pointer_range(tensors)));
  });
}

FailureOr<SmallVector<DenseElementsAttr>>
evaluate(Region &region, ArrayRef<DenseElementsAttr> arguments,
         ProbeListener listener) {
  return reference::runOnAttributes(arguments, [&](const auto &tensors) {
    return reference::Interpreter(listener).run(region, tensors);
  });
}

} // namespace hloc
