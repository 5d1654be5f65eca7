#include "ir/stablehlo/Checks.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

#include "llvm/Support/InterleavedRange.h"

namespace hloc {

std::string toString(ArrayRef<int64_t> list) {
  return llvm::interleaved_array(list).str();
}

LogicalResult checkCount(Operation *op, StringRef what, ArrayRef<int64_t> list,
                         size_t count) {
  if (list.size() == count)
    return success();
  return op->emitOpError("needs ")
         << count << " " << what << ", but has " << list.size();
}

LogicalResult checkDims(Operation *op, StringRef what, ArrayRef<int64_t> dims,
                        int64_t rank) {
  for (int64_t dim : dims)
    if (dim < 0 || dim >= rank || llvm::count(dims, dim) > 1)
      return op->emitOpError()
             << what << " " << toString(dims)
             << " must be distinct dimensions of a tensor of rank " << rank;
  return success();
}

LogicalResult checkSameShape(Operation *op, StringRef what, ValueRange values) {
  if (values.empty())
    return op->emitOpError("needs at least one of its ") << what;
  for (Value value : values)
    if (shapeOf(value) != shapeOf(values[0]))
      return op->emitOpError() << what << " must have one shape, but have "
                               << toString(shapeOf(values[0])) << " and "
                               << toString(shapeOf(value));
  return success();
}

LogicalResult checkScalars(Operation *op, StringRef what, ValueRange values) {
  for (Value value : values)
    if (rankOf(value) != 0)
      return op->emitOpError()
             << what << " must be of rank 0, not " << value.getType();
  return success();
}

LogicalResult checkSquare(Operation *op, Value matrices) {
  ArrayRef<int64_t> shape = shapeOf(matrices);
  if (shape.size() >= 2 && shape.back() == shape.drop_back().back())
    return success();
  return op->emitOpError("needs square matrices, not ") << matrices.getType();
}

static bool areCompatible(Type a, Type b) {
  if (isa<TupleType>(a) && isa<TupleType>(b))
    return llvm::equal(cast<TupleType>(a), cast<TupleType>(b), areCompatible);
  return a == b || (isa<RankedTensorType>(a) && isa<RankedTensorType>(b) &&
                    getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
                    succeeded(verifyCompatibleShape(a, b)));
}

LogicalResult checkTypes(Operation *op, const Twine &what, TypeRange actual,
                         TypeRange expected) {
  if (llvm::equal(actual, expected, areCompatible))
    return success();
  return op->emitOpError() << what << " must be (" << expected << "), not ("
                           << actual << ")";
}

LogicalResult checkRegion(Operation *op, Region &region, StringRef name,
                          TypeRange arguments, TypeRange results) {
  Block &block = region.front();
  if (block.empty() || !isa<ReturnOp>(block.back()))
    return op->emitOpError() << name << " must end in stablehlo.return";
  return success(
      succeeded(checkTypes(op, "the arguments of its " + name,
                           block.getArgumentTypes(), arguments)) &&
      succeeded(checkTypes(op, "the results of its " + name,
                           block.back().getOperandTypes(), results)));
}

static bool isPromotable(Type from, Type to) {
  return isBool(from) == isBool(to) && isFloat(from) == isFloat(to) &&
         isComplex(from) == isComplex(to) &&
         getBitWidth(from) <= getBitWidth(to);
}

LogicalResult checkCombiner(Operation *op, Region &region, ValueRange inputs) {
  if (op->getNumResults() != inputs.size())
    return op->emitOpError("needs one result for each input");
  SmallVector<Type> scalars;
  for (auto [input, result] : llvm::zip(inputs, op->getResults())) {
    if (!isPromotable(elementOf(input), elementOf(result)))
      return op->emitOpError("cannot promote ")
             << elementOf(input) << " to " << elementOf(result);
    scalars.push_back(RankedTensorType::get({}, elementOf(result)));
  }
  SmallVector<Type> arguments = scalars;
  arguments.append(scalars);
  return checkRegion(op, region, "body", arguments, scalars);
}

std::optional<Shape> getConstantIntegers(Value value) {
  auto elements = dyn_cast_if_present<DenseIntElementsAttr>(getConstant(value));
  // A splat can be of any length.
  constexpr int64_t kMaxLength = 4096;
  if (!elements || elements.size() > kMaxLength)
    return std::nullopt;
  bool isSigned = !isUnsigned(elementOf(value));
  return llvm::map_to_vector<6>(elements, [&](const APInt &number) {
    return isSigned ? number.getSExtValue()
                    : int64_t(number.getLimitedValue(INT64_MAX));
  });
}

std::optional<int64_t> getPaddedSize(int64_t size, int64_t low, int64_t high,
                                     int64_t interior) {
  int64_t padded = 0;
  if (llvm::MulOverflow(std::max<int64_t>(size - 1, 0), interior, padded) ||
      llvm::AddOverflow(padded, size, padded) ||
      llvm::AddOverflow(padded, low, padded) ||
      llvm::AddOverflow(padded, high, padded))
    return std::nullopt;
  return padded;
}

LogicalResult verifyInferredShapes(Operation *op) {
  // A malformed operand has already been reported by its type constraint.
  for (Type type : op->getOperandTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (tensor && !tensor.hasStaticShape())
      return success();
  }
  SmallVector<Shape> shapes;
  if (failed(cast<InferShapes>(op).inferShapes(shapes)))
    return failure();
  if (shapes.size() != op->getNumResults())
    return op->emitOpError("must have ") << shapes.size() << " results";
  for (auto [result, shape] : llvm::zip(op->getResults(), shapes))
    if (failed(verifyCompatibleShape(shapeOf(result), shape)))
      return op->emitOpError("gives a result of shape ")
             << toString(shape) << ", but its type is " << result.getType();
  return success();
}

} // namespace hloc
