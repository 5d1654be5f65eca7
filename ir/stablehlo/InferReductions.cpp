// Shape inference and checks for reductions, contractions and solvers.

#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"

namespace hloc {

static LogicalResult checkReduction(Operation *op, ValueRange inputs,
                                    ValueRange inits) {
  if (op->getNumOperands() % 2 != 0)
    return op->emitOpError("needs one initial value for each input");
  if (failed(checkSameShape(op, "inputs", inputs)) ||
      failed(checkScalars(op, "initial values", inits)))
    return failure();
  return success(succeeded(checkCombiner(op, op->getRegion(0), inputs)) &&
                 succeeded(checkCombiner(op, op->getRegion(0), inits)));
}

LogicalResult ReduceOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkReduction(*this, getInputs(), getInitValues())))
    return failure();
  ArrayRef<int64_t> input = shapeOf(getInputs()[0]);
  shapes.assign(getInputs().size(),
                pick(input, otherDims(input.size(), getDimensions())));
  return checkDims(*this, "dimensions", getDimensions(), input.size());
}

LogicalResult ReduceWindowOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkReduction(*this, getInputs(), getInitValues())))
    return failure();
  if (llvm::is_contained(getWindowDimensions(), 0))
    return emitOpError("window dimensions must be positive");
  FailureOr<Shape> counts =
      inferWindowCounts(*this, shapeOf(getInputs()[0]), Window(*this));
  if (failed(counts))
    return failure();
  shapes.assign(getInputs().size(), *counts);
  return success();
}

static Type getScalarBool(Operation *op) {
  return RankedTensorType::get({}, IntegerType::get(op->getContext(), 1));
}

LogicalResult SelectAndScatterOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Type scalar = RankedTensorType::get({}, elementOf(getOperand()));
  Window window(*this);
  if (llvm::is_contained(window.sizes, 0))
    return emitOpError("window dimensions must be positive");
  FailureOr<Shape> counts =
      inferWindowCounts(*this, shapeOf(getOperand()), window);
  if (failed(counts) ||
      failed(checkTypes(
          *this, "its source and initial value",
          {getSource().getType(), getInitValue().getType()},
          {RankedTensorType::get(*counts, elementOf(getOperand())), scalar})) ||
      failed(checkRegion(*this, getSelect(), "select", {scalar, scalar},
                         getScalarBool(*this))))
    return failure();
  shapes.emplace_back(shapeOf(getOperand()));
  return checkCombiner(*this, getScatter(), getSource());
}

LogicalResult SortOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkSameShape(*this, "inputs", getInputs())))
    return failure();
  int64_t rank = rankOf(getInputs()[0]), dim = getDimension();
  if (dim < -rank || dim >= rank)
    return emitOpError("cannot sort dimension ")
           << dim << " of a tensor of rank " << rank;
  SmallVector<Type> arguments;
  for (Value input : getInputs())
    arguments.append(2, RankedTensorType::get({}, elementOf(input)));
  shapes.assign(getInputs().size(), Shape(shapeOf(getInputs()[0])));
  return success(succeeded(checkTypes(*this, "its results", getResultTypes(),
                                      getOperandTypes())) &&
                 succeeded(checkRegion(*this, getComparator(), "comparator",
                                       arguments, getScalarBool(*this))));
}

LogicalResult DotGeneralOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  DotDimensionsAttr dims = getDotDimensionNumbers();
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  Shape lhsPaired =
      join(dims.getLhsBatchingDimensions(), dims.getLhsContractingDimensions());
  Shape rhsPaired =
      join(dims.getRhsBatchingDimensions(), dims.getRhsContractingDimensions());
  if (failed(checkDims(*this, "lhs dimensions", lhsPaired, lhs.size())) ||
      failed(checkDims(*this, "rhs dimensions", rhsPaired, rhs.size())) ||
      failed(checkCount(*this, "rhs batching dimensions",
                        dims.getRhsBatchingDimensions(),
                        dims.getLhsBatchingDimensions().size())))
    return failure();
  if (pick(lhs, lhsPaired) != pick(rhs, rhsPaired))
    return emitOpError("batching and contracting sizes differ: ")
           << toString(pick(lhs, lhsPaired)) << " on the left, "
           << toString(pick(rhs, rhsPaired)) << " on the right";
  shapes.push_back(join(pick(lhs, dims.getLhsBatchingDimensions()),
                        pick(lhs, otherDims(lhs.size(), lhsPaired)),
                        pick(rhs, otherDims(rhs.size(), rhsPaired))));
  return success();
}

LogicalResult ConvolutionOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ConvDimensionsAttr dims = getDimensionNumbers();
  int64_t rank = rankOf(getLhs());
  if (rank < 2 || rankOf(getRhs()) != rank)
    return emitOpError("needs operands of one rank, at least 2");
  for (ArrayRef<int64_t> layout :
       {dims.getInput(), dims.getKernel(), dims.getOutput()})
    if (failed(checkCount(*this, "dimensions in each layout", layout, rank)) ||
        failed(checkDims(*this, "layout", layout, rank)))
      return failure();
  size_t reversals = getWindowReversal().value_or(ArrayRef<bool>()).size();
  if (reversals != 0 && int64_t(reversals) != rank - 2)
    return emitOpError("needs ") << rank - 2 << " window reversals";

  Shape input = pick(shapeOf(getLhs()), dims.getInput());
  Shape kernel = pick(shapeOf(getRhs()), dims.getKernel());
  int64_t featureGroups = getFeatureGroupCount();
  int64_t batchGroups = getBatchGroupCount();
  if ((featureGroups > 1 && batchGroups > 1) || input[0] % batchGroups != 0 ||
      input[1] % featureGroups != 0 || input[1] / featureGroups != kernel[0] ||
      kernel[1] % featureGroups != 0 || kernel[1] % batchGroups != 0)
    return emitOpError("cannot split a batch of ")
           << input[0] << " with " << input[1] << " features and a kernel of "
           << kernel[0] << " to " << kernel[1] << " features into "
           << batchGroups << " batch groups and " << featureGroups
           << " feature groups";
  FailureOr<Shape> counts =
      inferWindowCounts(*this, ArrayRef(input).drop_front(2), Window(*this));
  if (failed(counts))
    return failure();
  Shape output = join(Shape{input[0] / batchGroups, kernel[1]}, *counts);
  shapes.push_back(pick(output, invertPermutation(dims.getOutput())));
  return success();
}

LogicalResult CholeskyOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back(shapeOf(getA()));
  return checkSquare(*this, getA());
}

LogicalResult TriangularSolveOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkSquare(*this, getA())))
    return failure();
  if (getTransposeA() == Transpose::TRANSPOSE_INVALID)
    return emitOpError("transpose_a is not valid");
  ArrayRef<int64_t> a = shapeOf(getA()), b = shapeOf(getB());
  if (a.size() != b.size() || a.drop_back(2) != b.drop_back(2) ||
      a.back() != b[b.size() - (getLeftSide() ? 2 : 1)])
    return emitOpError("cannot solve ")
           << getA().getType() << " for " << getB().getType();
  shapes.emplace_back(b);
  return success();
}

} // namespace hloc
