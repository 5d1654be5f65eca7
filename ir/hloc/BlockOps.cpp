#include "ir/hloc/BlockOps.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Checks.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

using llvm::divideCeilSigned;

size_t countOverwrittenOperands(Operation *root) {
  return llvm::TypeSwitch<Operation *, size_t>(root)
      .Case<DynamicUpdateSliceOp, ScatterOp, SortStagesOp, RadixCountOp,
            HistogramOp>([](Operation *op) { return op->getNumResults(); })
      .Case<ScanOp, RadixMoveOp>([](auto op) { return bool(op.getState()); })
      .Default(size_t{0});
}

Operation *getRootOp(FusionOp fusion) {
  return fusion.getBody().front().back().getOperand(0).getDefiningOp();
}

int64_t countWords(ValueRange inputs) {
  int64_t words = 0;
  for (Value input : inputs)
    words += divideCeilSigned(getElementBytes(elementOf(input)), 4);
  return words;
}

ScanLayout::ScanLayout(ValueRange inputs, ArrayRef<int64_t> tile)
    : outer(shapeOf(inputs[0])[0]), length(shapeOf(inputs[0])[1]),
      inner(shapeOf(inputs[0])[2]), words(countWords(inputs)), columns(tile[0]),
      membersInWarp(tile[1]), warps(tile[2]), steps(tile[3]),
      tileLength(getMembers() * steps * kScanRun),
      tiles(divideCeilSigned(length, tileLength)),
      lines(outer * divideCeilSigned(inner, columns)) {}

Shape ScanLayout::countTotals() const {
  Shape counts;
  for (int64_t count = tiles; count > 1;
       count = divideCeilSigned(count, getMembers()))
    counts.push_back(count);
  return counts;
}

RankedTensorType ScanLayout::getStateType(MLIRContext *context) const {
  if (tiles == 1)
    return {};
  return RankedTensorType::get(1 + lines * llvm::sum_of(countTotals()) * words *
                                       columns,
                               IntegerType::get(context, 64));
}

RadixLayout::RadixLayout(ValueRange inputs, int64_t items)
    : rows(shapeOf(inputs[0])[0]), length(shapeOf(inputs[0])[1]), items(items),
      tileLength(items * kTileThreads),
      tiles(divideCeilSigned(length, tileLength)) {}

int64_t RadixLayout::countSelected(int64_t count) const {
  return length / tileLength * count + std::min(length % tileLength, count);
}

RankedTensorType RadixLayout::getStateType(MLIRContext *context,
                                           int64_t digits) const {
  if (tiles == 1)
    return {};
  return RankedTensorType::get({digits, rows * (1 + tiles) * kRadix + 1},
                               IntegerType::get(context, 32));
}

Shape StencilLayout::getBuffer() const {
  Shape buffer;
  for (auto [size, from, to] : llvm::zip(cells, low, high))
    buffer.push_back(size + to - from);
  return buffer;
}

Shape StencilLayout::getCore() const {
  Shape core;
  for (auto [size, from, to] : llvm::zip(cells, low, high))
    core.push_back(size - (steps - 1) * (to - from));
  return core;
}

int64_t StencilLayout::getRunDim() const {
  // Neighbouring cells of a run share their loads.
  for (int64_t dim = 0; dim + 1 < int64_t(cells.size()); ++dim)
    if (low[dim] != high[dim] && cells[dim] > 1)
      return dim;
  return llvm::max_element(cells) - cells.begin();
}

StencilLayout getLayout(StencilOp op) {
  return {Shape(op.getLow()), Shape(op.getHigh()), Shape(op.getCells()),
          int64_t(op.getSteps()), int64_t(op.getRun())};
}

static SmallVector<Type> getScalarTypes(ValueRange values) {
  return llvm::map_to_vector(values, [](Value value) -> Type {
    return typeOf(value).clone(ArrayRef<int64_t>());
  });
}

static LogicalResult checkInputs(Operation *op, ValueRange inputs,
                                 int64_t rank) {
  if (inputs.empty() || rankOf(inputs[0]) != rank || sizeOf(inputs[0]) == 0)
    return op->emitOpError("needs inputs of rank ") << rank << ", not empty";
  return checkSameShape(op, "inputs", inputs);
}

/// The state, if one is `needed`, and then some leading ones of `inputs`.
static LogicalResult checkResults(Operation *op, Value state, Type needed,
                                  ValueRange inputs) {
  if ((state ? state.getType() : Type()) != needed)
    return needed ? op->emitOpError("needs a state of ") << needed
                  : op->emitOpError("needs no state");
  SmallVector<Type> types(state ? 1 : 0, needed);
  llvm::append_range(types, inputs.getTypes());
  types.truncate(std::clamp<size_t>(op->getNumResults(), 1, types.size()));
  return checkTypes(op, "its results", op->getResultTypes(), types);
}

static LogicalResult checkKey(Operation *op, Region &key, ValueRange inputs) {
  Builder builder(op);
  TypeRange returned = key.front().back().getOperandTypes();
  bool isWide = returned.size() == 1 &&
                getElementTypeOrSelf(returned[0]).isUnsignedInteger(64);
  Type type = RankedTensorType::get(
      {}, builder.getIntegerType(isWide ? 64 : 32, /*isSigned=*/false));
  return checkRegion(op, key, "key", getScalarTypes(inputs), type);
}

LogicalResult ScanOp::verifyRegions() {
  if (failed(checkInputs(*this, getInputs(), 3)))
    return failure();
  ArrayRef<int64_t> tile = getTile();
  if (tile.size() != 4 || *llvm::min_element(tile) < 1 ||
      kTileThreads % product(tile.drop_back()) != 0)
    return emitOpError("needs a tile whose threads divide a block");
  ScanLayout layout(getInputs(), tile);
  if (layout.tiles > 1 &&
      (product(tile.drop_back()) != kTileThreads || layout.getMembers() == 1))
    return emitOpError("needs a whole block for each tile of a long line");
  if (getWanted() && shapeOf(getWanted()) != shapeOf(getInputs()[0]))
    return emitOpError("needs a mask in the shape of its inputs");
  SmallVector<Type> scalars = getScalarTypes(getInputs()), both = scalars;
  both.append(scalars);
  return failure(
      failed(checkTypes(*this, "inits", getInits().getTypes(), scalars)) ||
      failed(checkRegion(*this, getBody(), "body", both, scalars)) ||
      failed(checkResults(*this, getState(), layout.getStateType(getContext()),
                          getInputs())));
}

LogicalResult RadixCountOp::verifyRegions() {
  if (failed(checkInputs(*this, getKeys(), 2)))
    return failure();
  ArrayRef<int64_t> state = shapeOf(getState());
  if (state.size() != 2 || state[1] < shapeOf(getKeys())[0] * kRadix ||
      state[0] * kRadixBits > getBitWidth(elementOf(getKeys())))
    return emitOpError("needs a row of counts for some digits of its keys");
  return checkResults(*this, getState(), getState().getType(), {});
}

LogicalResult RadixMoveOp::verifyRegions() {
  if (failed(checkInputs(*this, getInputs(), 2)) ||
      failed(checkKey(*this, getKey(), getInputs())))
    return failure();
  if (shapeOf(getDigits()) != ArrayRef<int64_t>{2})
    return emitOpError("needs a pair of numbers for its digits");
  int64_t digits =
      getState() && rankOf(getState()) != 0 ? shapeOf(getState())[0] : 1;
  return checkResults(
      *this, getState(),
      RadixLayout(getInputs(), getItems()).getStateType(getContext(), digits),
      getInputs());
}

LogicalResult SelectLeastOp::verifyRegions() {
  if (failed(checkInputs(*this, getInputs(), 2)) ||
      failed(checkKey(*this, getKey(), getInputs())))
    return failure();
  RadixLayout layout(getInputs(), getItems());
  if (int64_t(getCount()) > layout.tileLength)
    return emitOpError("cannot keep more than a tile of ") << layout.tileLength;
  auto types = llvm::map_to_vector(getInputs(), [&](Value input) -> Type {
    return typeOf(input).clone({layout.rows, layout.countSelected(getCount())});
  });
  return checkTypes(*this, "its results", getResultTypes(), types);
}

LogicalResult HistogramOp::verifyRegions() {
  if (failed(checkInputs(*this, {getOffsets(), getUpdates()}, 1)))
    return failure();
  if (rankOf(getBins()) != 1 || getBitWidth(elementOf(getBins())) < 32)
    return emitOpError("needs flat bins of 32 or 64 bits");
  return failure(
      failed(checkRegion(*this, getBody(), "body",
                         getScalarTypes({getBins(), getUpdates()}),
                         getScalarTypes(getBins()))) ||
      failed(checkResults(*this, getBins(), getBins().getType(), {})));
}

LogicalResult StencilOp::verifyRegions() {
  if (getValues().empty() || getTiled().empty() ||
      !llvm::all_of(getTiled(), llvm::IsaPred<BlockArgument>))
    return emitOpError("needs values, and arguments of its kernel to tile");
  size_t rank = withoutOnes(shapeOf(getValues()[0])).size();
  StencilLayout layout = getLayout(*this);
  if (rank == 0 || layout.low.size() != rank || layout.high.size() != rank ||
      layout.cells.size() != rank || *llvm::min_element(layout.cells) < 1 ||
      *llvm::min_element(layout.getCore()) < 1 ||
      layout.cells[layout.getRunDim()] % layout.run != 0)
    return emitOpError("needs a tile with a core, and whole runs");
  TypeRange types = getValues().getTypes();
  if (layout.steps > 1 &&
      failed(checkTypes(*this, "its leading tiled arguments",
                        TypeRange(getTiled()).take_front(types.size()), types)))
    return failure();
  return checkTypes(*this, "its results", getResultTypes(), types);
}

} // namespace hloc
