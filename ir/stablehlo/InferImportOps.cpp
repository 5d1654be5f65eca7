// Shape inference and checks for the ops that exist only during import.

#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/ImportOps.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc {

static bool isNegative(int64_t size) { return size < 0; }

LogicalResult FftOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Type from = elementOf(getOperand()), to = elementOf(getResult());
  FftType type = getFftType();
  if (getPartType(from) != getPartType(to) ||
      isComplex(from) != (type != FftType::RFFT) ||
      isComplex(to) != (type != FftType::IRFFT))
    return emitOpError("cannot take an ")
           << stringifyFftType(type) << " from " << from << " to " << to;
  ArrayRef<int64_t> lengths = getFftLength(), shape = shapeOf(getOperand());
  if (lengths.empty() || lengths.size() > std::min<size_t>(3, shape.size()) ||
      llvm::any_of(lengths, isNegative))
    return emitOpError("cannot transform ")
           << getOperand().getType() << " with length " << toString(lengths);
  Shape whole = join(shape.drop_back(lengths.size()), lengths), half = whole;
  half.back() = whole.back() == 0 ? 0 : whole.back() / 2 + 1;
  if (shape != ArrayRef(type == FftType::IRFFT ? half : whole))
    return emitOpError("has length ")
           << toString(lengths) << ", which does not fit "
           << getOperand().getType();
  shapes.push_back(type == FftType::RFFT ? half : whole);
  return success();
}

LogicalResult RngOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Type element = elementOf(getResult());
  if (isComplex(element) ||
      (getRngDistribution() == RngDistribution::NORMAL && !isFloat(element)))
    return emitOpError("cannot draw elements of ") << element;
  std::optional<Shape> shape = getConstantIntegers(getShape());
  if (shape && llvm::any_of(*shape, isNegative))
    return emitOpError("cannot give the shape ") << toString(*shape);
  shapes.push_back(shape.value_or(Shape(shapeOf(getResult()))));
  return checkScalars(*this, "a and b", {getA(), getB()});
}

LogicalResult RngBitGeneratorOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  Value state = getInitialState();
  int64_t width = getBitWidth(elementOf(state));
  int64_t bits = rankOf(state) == 1 && width >= 32 && sizeOf(state) <= 6
                     ? width * sizeOf(state)
                     : 0;
  if (bits != 128 && bits != 192)
    return emitOpError("needs a state of two or three 64-bit words, not ")
           << state.getType();
  shapes.emplace_back(shapeOf(state));
  shapes.emplace_back(shapeOf(getOutput()));
  return success();
}

LogicalResult MapOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkSameShape(*this, "inputs", getInputs())))
    return failure();
  Shape all = dimRange(0, rankOf(getInputs()[0]));
  if (getDimensions() != ArrayRef(all))
    return emitOpError("must map over the dimensions ") << toString(all);
  shapes.emplace_back(shapeOf(getInputs()[0]));
  auto getScalar = [](Value value) -> Type {
    return RankedTensorType::get({}, elementOf(value));
  };
  return checkRegion(*this, getComputation(), "computation",
                     llvm::map_to_vector(getInputs(), getScalar),
                     getScalar(getResult()));
}

/// `features` have one element for each feature of the first operand. So do all
/// results but the first.
static LogicalResult inferBatchNorm(Operation *op, int64_t dim,
                                    ValueRange features,
                                    SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  if (failed(checkDims(op, "feature_index", dim, shape.size())))
    return failure();
  for (Value value : features)
    if (shapeOf(value) != shape.slice(dim, 1))
      return op->emitOpError("needs a value for each of ")
             << shape[dim] << " features, not " << value.getType();
  shapes.emplace_back(shape);
  shapes.append(op->getNumResults() - 1, Shape{shape[dim]});
  return success();
}

LogicalResult
BatchNormInferenceOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  return inferBatchNorm(*this, getFeatureIndex(), getOperands().drop_front(),
                        shapes);
}

LogicalResult BatchNormTrainingOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  return inferBatchNorm(*this, getFeatureIndex(), getOperands().drop_front(),
                        shapes);
}

LogicalResult BatchNormGradOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (failed(checkSameShape(*this, "operand and grad_output",
                            {getOperand(), getGradOutput()})))
    return failure();
  return inferBatchNorm(*this, getFeatureIndex(), getOperands().slice(1, 3),
                        shapes);
}

LogicalResult TupleOp::verify() {
  return checkTypes(*this, "its operands", getOperandTypes(),
                    getType().getTypes());
}

LogicalResult GetTupleElementOp::verify() {
  TupleType tuple = getOperand().getType();
  if (getIndex() >= tuple.size())
    return emitOpError("cannot take element ") << getIndex() << " of " << tuple;
  return checkTypes(*this, "its result", getType(), tuple.getType(getIndex()));
}

LogicalResult GetDimensionSizeOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  shapes.emplace_back();
  return checkDims(*this, "dim", int64_t(getDimension()), rankOf(getOperand()));
}

LogicalResult inferCollectiveShapes(Operation *op,
                                    SmallVectorImpl<Shape> &shapes) {
  bool hasRoot = bool(op->getAttr("has_dynamic_root"));
  if (op->getNumResults() == 0 ||
      op->getNumOperands() != op->getNumResults() + hasRoot)
    return op->emitOpError("needs one result for each of its operands");
  // Each with whether it grows, by the number of participants.
  SmallVector<std::pair<int64_t, bool>> resized;
  for (auto [name, grows] :
       {std::pair("scatter_dimension", false),
        std::pair("split_dimension", false), std::pair("all_gather_dim", true),
        std::pair("concat_dimension", true)})
    if (auto dim = dyn_cast_if_present<IntegerAttr>(
            op->getInherentAttr(name).value_or(nullptr)))
      resized.emplace_back(dim.getInt(), grows);
  auto members = op->getAttrOfType<IntegerAttr>(kGroupSizeAttr);
  for (auto [input, result] : llvm::zip(op->getOperands(), op->getResults())) {
    // A reduction may be done in a wider type.
    if (op->getNumRegions() == 0 && elementOf(input) != elementOf(result))
      return op->emitOpError("must give elements of ") << elementOf(input);
    Shape &shape = shapes.emplace_back(shapeOf(input));
    for (auto [dim, grows] : resized) {
      if (failed(checkDims(op, "its dimension", dim, shape.size())))
        return failure();
      if (!members) {
        if (dim < rankOf(result) && !typeOf(result).isDynamicDim(dim))
          shape[dim] = shapeOf(result)[dim];
      } else if (grows) {
        shape[dim] *= members.getInt();
      } else if (shape[dim] % members.getInt() == 0) {
        shape[dim] /= members.getInt();
      } else {
        return op->emitOpError("cannot split ")
               << shape[dim] << " among " << members.getInt() << " devices";
      }
    }
  }
  return success();
}

LogicalResult AsyncStartOp::verifyRegions() {
  // The body may use the operands directly instead of taking them.
  TypeRange arguments;
  if (getBody().getNumArguments() != 0)
    arguments = getOperandTypes();
  return checkRegion(*this, getBody(), "body", arguments, getType().getTypes());
}

LogicalResult AsyncDoneOp::verify() {
  return checkTypes(*this, "its results", getResultTypes(),
                    getOperand().getType().getTypes());
}

LogicalResult BroadcastOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  if (llvm::any_of(getBroadcastSizes(), isNegative))
    return emitOpError("cannot add the sizes ")
           << toString(getBroadcastSizes());
  shapes.push_back(join(getBroadcastSizes(), shapeOf(getOperand())));
  return success();
}

LogicalResult DotOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  if (lhs.empty() || lhs.size() > 2 || rhs.empty() || rhs.size() > 2 ||
      lhs.back() != rhs.front())
    return emitOpError("cannot multiply ")
           << getLhs().getType() << " by " << getRhs().getType();
  shapes.push_back(join(lhs.drop_back(), rhs.drop_front()));
  return success();
}

/// Replaces "..." with `count` letters that no user can write. They end alike
/// whatever the count, so they align from the right.
static std::string spellEllipsis(StringRef letters, int64_t count) {
  auto [before, after] = letters.split("...");
  std::string spelled = before.str();
  if (letters.contains("..."))
    for (int64_t i = std::min<int64_t>(count, 128); i > 0; --i)
      spelled.push_back(char(127 + i));
  return spelled + after.str();
}

FailureOr<Subscripts> getSubscripts(Operation *op) {
  StringRef given = op->getAttrOfType<StringAttr>("einsum_config");
  std::string config = given.str();
  llvm::erase(config, ' ');
  auto [inputs, output] = StringRef(config).split("->");
  SmallVector<StringRef> lists;
  inputs.split(lists, ',');
  bool fits = StringRef(config).contains("->") &&
              lists.size() == op->getNumOperands() && llvm::isASCII(config);

  Subscripts subscripts;
  int64_t elided = 0;
  for (auto [letters, operand] : llvm::zip(lists, op->getOperands())) {
    int64_t count = rankOf(operand) - int64_t(spellEllipsis(letters, 0).size());
    elided = std::max(elided, count);
    subscripts.operands.push_back(spellEllipsis(letters, count));
    fits &= int64_t(subscripts.operands.back().size()) == rankOf(operand);
  }
  subscripts.result = spellEllipsis(output, elided);
  std::string all = llvm::join(subscripts.operands, "");
  for (char letter : subscripts.result)
    fits &= llvm::is_contained(all, letter) &&
            llvm::count(subscripts.result, letter) == 1;
  if (!fits || llvm::is_contained(all, '.'))
    return op->emitOpError("has the config \"")
           << given << "\", which does not fit its operands";
  return subscripts;
}

static LogicalResult inferEinsum(Operation *op,
                                 SmallVectorImpl<Shape> &shapes) {
  FailureOr<Subscripts> subscripts = getSubscripts(op);
  if (failed(subscripts))
    return failure();
  std::map<char, int64_t> sizes;
  for (auto [letters, operand] :
       llvm::zip(subscripts->operands, op->getOperands()))
    for (auto [letter, size] : llvm::zip(letters, shapeOf(operand)))
      if (sizes.try_emplace(letter, size).first->second != size)
        return op->emitOpError("gives one letter the sizes ")
               << sizes[letter] << " and " << size;
  Shape &shape = shapes.emplace_back();
  for (char letter : subscripts->result)
    shape.push_back(sizes[letter]);
  return success();
}

LogicalResult EinsumOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  return inferEinsum(*this, shapes);
}

LogicalResult UnaryEinsumOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  return inferEinsum(*this, shapes);
}

LogicalResult TorchIndexSelectOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> from = shapeOf(getOperand()), index = shapeOf(getIndex());
  int64_t dim = getDim(), batch = getBatchDims();
  dim += dim < 0 ? int64_t(from.size()) : 0;
  batch += batch < 0 ? int64_t(index.size()) : 0;
  if (failed(checkDims(*this, "dim", dim, from.size())))
    return failure();
  if (batch < 0 || batch > dim || batch > int64_t(index.size()) ||
      from.take_front(batch) != index.take_front(batch))
    return emitOpError("cannot share ")
           << batch << " leading dimensions of its operands";
  shapes.push_back(join(from.take_front(dim), index.drop_front(batch),
                        from.drop_front(dim + 1)));
  return success();
}

} // namespace hloc
