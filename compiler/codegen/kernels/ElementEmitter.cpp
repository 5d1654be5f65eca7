#include "compiler/codegen/kernels/ElementEmitter.h"
#include "compiler/codegen/scalar/Pointwise.h"
#include "ir/hloc/Annotations.h"
#include "ir/stablehlo/Constants.h"
#include "ir/target/Hardware.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

using Visit = LoopNest::Visit;

Elements select(LlvmBuilder &b, llvm::Value *condition, const Elements &onTrue,
                Elements onFalse) {
  for (auto [chosen, other] : llvm::zip_equal(onFalse, onTrue))
    chosen = select(b, condition, other, chosen);
  return onFalse;
}

Elements getLane(LlvmBuilder &b, const Elements &elements, unsigned lane) {
  return llvm::map_to_vector<2>(elements, [&](Element element) {
    return element.map(
        [&](llvm::Value *part) { return getLane(b, part, lane); });
  });
}

Element joinLanes(LlvmBuilder &b, ArrayRef<Element> lanes) {
  auto join = [&](llvm::Value *Element::*part) {
    return buildLanes(b, lanes.size(),
                      [&](unsigned lane) { return lanes[lane].*part; });
  };
  llvm::Value *real = join(&Element::value);
  return {real, lanes[0].imag ? join(&Element::imag) : nullptr};
}

ElementEmitter::Key ElementEmitter::getKey(Value value,
                                           ArrayRef<IndexExpr> index) {
  Key key = {value.getAsOpaquePointer(), {}};
  for (IndexExpr position : index)
    key.second.push_back(position.getAsOpaquePointer());
  return key;
}

ElementEmitter::Scoped ElementEmitter::emitScoped(Value value,
                                                  ArrayRef<IndexExpr> index) {
  if (auto substitute = substitutes.find(value);
      substitute != substitutes.end())
    return substitute->second;
  Key key = getKey(value, index);
  auto known = emitted.find(key);
  if (known != emitted.end() && known->second.scope->isOpen)
    return known->second;
  Scoped result = compute(value, index);
  return emitted[key] = result;
}

ElementEmitter::Scoped ElementEmitter::compute(Value value,
                                               ArrayRef<IndexExpr> index) {
  if (auto input = dyn_cast<BlockArgument>(value)) {
    if (auto element = tileReader ? tileReader(input, index) : std::nullopt)
      return {*element, nest.getScope()};
    IndexExpr offset = linearize(nest.indices, index, shapeOf(value));
    const Memory &memory = inputs[input.getArgNumber()];
    if (isTransposed(offset))
      return loadTransposed(memory, offset);
    if (auto element = loader ? loader(memory, offset) : std::nullopt)
      return {*element, nest.getScope()};
    Visit visit(nest,
                memory.isPartial ? nest.getScope() : nest.getScopeOf(offset));
    return {memory.load(nest, offset), nest.getScope()};
  }
  Operation *op = value.getDefiningOp();
  if (SplatElementsAttr splat = getSplat(value))
    return {getSplatElement(b, splat), nest.getRoot()};
  if (op->hasTrait<View>())
    return emitScoped(op->getOperand(0), mapView(nest.indices, op, index));
  if (isa<RowCacheOp>(op))
    return emitFromRowCache(op, index);
  if (op->hasTrait<Pointwise>() || isa<BitcastConvertOp>(op))
    return emitPointwiseOp(op, index);
  if (auto slice = dyn_cast<DynamicSliceOp>(op))
    return emitScoped(slice.getOperand(), mapDynamicSlice(slice, index));
  if (auto gather = dyn_cast<GatherOp>(op))
    return emitGather(gather, index);

  if (auto iota = dyn_cast<IotaOp>(op)) {
    Visit visit(nest, nest.getScopeOf(index[iota.getIotaDimension()]));
    return {emitIota(iota, index), nest.getScope()};
  }
  Visit visit(nest, nest.getScopeOf(index));
  if (auto pad = dyn_cast<PadOp>(op))
    return {emitPad(pad, index), nest.getScope()};
  if (auto concatenate = dyn_cast<ConcatenateOp>(op))
    return {emitConcatenate(concatenate, index), nest.getScope()};
  Elements results = emitReduce(cast<ReduceOp>(op), index);
  for (auto [result, element] : llvm::zip(op->getResults(), results))
    emitted[getKey(result, index)] = {element, nest.getScope()};
  return emitted[getKey(value, index)];
}

ElementEmitter::Scoped
ElementEmitter::emitPointwiseOp(Operation *op, ArrayRef<IndexExpr> index) {
  SmallVector<Element, 3> operands;
  Scope *scope = nest.getRoot();
  for (Value operand : op->getOperands()) {
    Scoped scoped = emitScoped(operand, index.take_front(rankOf(operand)));
    operands.push_back(scoped.element);
    scope = getInner(scope, scoped.scope);
  }
  Visit visit(nest, scope);
  return {emitPointwise(b, op, operands), nest.getScope()};
}

ElementEmitter::Scoped
ElementEmitter::emitFromRowCache(Operation *op, ArrayRef<IndexExpr> index) {
  Value value = op->getOperand(0);
  int64_t length = sizeOf(value) / numRows;
  IndexExpr column =
      linearize(nest.indices, index, shapeOf(value)) - row * length;
  if (!column.getRange().isWithin(0, length))
    return emitScoped(value, index);

  auto [cache, filledIn] = rowCaches.lookup(op);
  if (!filledIn || !filledIn->isOpen) {
    Visit visit(nest, nest.getScopeOf(row));
    cache = Memory::allocate(nest, elementOf(value), length);
    Size end =
        Domain(nest, length, getLimits(op, kLimitsAttr)).flatten().count();
    nest.forEachVector(length, end, mapping.getWidth(work, 2), {},
                       [&](IndexExpr at, const Elements &) {
                         prefetchNextRow(at);
                         Index filled =
                             delinearize(row * length + at, shapeOf(value));
                         cache.store(nest, at, emit(value, filled));
                         return Elements();
                       });
    streamedInputs = {};
    rowCaches[op] = {cache, nest.getScope()};
  }
  Visit visit(nest, nest.getScopeOf({row, column}));
  return {cache.load(nest, column), nest.getScope()};
}

void ElementEmitter::prefetchNextRow(IndexExpr column) {
  for (const Memory &input : streamedInputs) {
    int64_t bytes = getElementBytes(input.element);
    IndexExpr first =
        (row + 1) * (input.size / numRows) + nest.getFirstLane(column);
    for (int64_t done = 0; done < nest.getWidth(column) * bytes;
         done += kCacheLineBytes)
      input.prefetch(nest, first * bytes + done);
  }
}

Element ElementEmitter::emitIota(IotaOp op, ArrayRef<IndexExpr> index) {
  IndexExpr position = index[op.getIotaDimension()];
  Lanes value = nest.emit(position);
  return convert(b, value, IntegerType::get(op.getContext(), value.getBits()),
                 elementOf(op));
}

Element ElementEmitter::emitPad(PadOp op, ArrayRef<IndexExpr> index) {
  Element padding = emit(op.getPaddingValue(), {});
  unsigned width = nest.getWidth(index);
  llvm::Value *isInside = nullptr;
  for (auto [position, size, low, interior] :
       llvm::zip(index, shapeOf(op.getOperand()), op.getEdgePaddingLow(),
                 op.getInteriorPadding())) {
    IndexExpr shifted = position - low;
    int64_t step = interior + 1;
    for (llvm::Value *test : {nest.isWithin(shifted, 0, (size - 1) * step + 1),
                              nest.isWithin(shifted.mod(step), 0, 1)}) {
      if (test == b.getFalse())
        return padding;
      if (test == b.getTrue())
        continue;
      test = splatTo(b, test, width);
      isInside = isInside ? b.CreateAnd(isInside, test) : test;
    }
  }
  Element inside = emit(op.getOperand(), mapPad(op, index));
  return isInside ? select(b, isInside, inside, padding) : inside;
}

Element ElementEmitter::emitConcatenate(ConcatenateOp op,
                                        ArrayRef<IndexExpr> index) {
  int64_t dim = op.getDimension(), end = 0;
  unsigned width = nest.getWidth(index);
  Element result = splatTo(b, getZero(b, elementOf(op)), width);
  for (Value input : op.getInputs()) {
    int64_t size = shapeOf(input)[dim];
    IndexExpr position = index[dim] - std::exchange(end, end + size);
    auto emitAt = [&](IndexExpr at) {
      Index inner(index);
      inner[dim] = size == 1 ? at * 0 : at;
      return emit(input, inner);
    };
    if (position.getRange().isWithin(0, size))
      return emitAt(position);
    if (position.getRange().isOutside(0, size))
      continue;
    auto emitMasked = [&](IndexExpr at) {
      Element element = emitAt(at);
      return select(b, nest.isWithin(at, 0, size), element, result);
    };
    if (!nest.getLaneStride(position)) {
      result = emitMasked(position);
      continue;
    }

    // Branch on whether any lane is inside. In the branch the first lane has a
    // narrower range, which mostly shows that all of them are.
    IndexExpr first = nest.getFirstLane(position), lanes = position - first;
    int64_t unit = std::max<int64_t>(first.getCommonFactor(), 1);
    IndexExpr steps = first.floorDiv(unit), rest = first.mod(unit) + lanes;
    Interval range = {
        llvm::divideCeilSigned(-rest.getRange().max, unit),
        llvm::divideFloorSigned(size - 1 - rest.getRange().min, unit)};
    if (range.min > range.max)
      continue;
    result = nest.branch(
        nest.isWithin(steps, range.min, range.max + 1), {result}, [&] {
          return Elements{
              emitMasked(nest.bind(nest.emit(steps), range) * unit + rest)};
        })[0];
  }
  return result;
}

IndexExpr ElementEmitter::emitStart(Value value, ArrayRef<IndexExpr> index,
                                    Interval range) {
  Scoped scoped = emitScoped(value, index);
  Visit visit(nest, scoped.scope);
  bool isSigned = !isUnsigned(elementOf(value));
  Lanes start = Lanes(b, scoped.element.value).resize(64, isSigned);
  start = isSigned ? start.unless(start < range.min, range.min)
                   : start.unless(start < 0, range.max);
  return nest.bind(start.unless(start > range.max, range.max), range, index);
}

Index ElementEmitter::mapDynamicSlice(DynamicSliceOp op,
                                      ArrayRef<IndexExpr> index) {
  Index shifted;
  for (auto [position, start, size, limit] :
       llvm::zip(index, op.getStartIndices(), op.getSliceSizes(),
                 shapeOf(op.getOperand())))
    shifted.push_back(position + emitStart(start, {}, {0, limit - size}));
  return shifted;
}

ElementEmitter::Scoped ElementEmitter::emitGather(GatherOp op,
                                                  ArrayRef<IndexExpr> index) {
  SliceIndexing dims(op);
  Index start;
  for (auto [component, dim] : llvm::enumerate(dims.indexed))
    start.push_back(emitStart(
        op.getStartIndices(),
        mapSlicesToIndices(nest.indices, dims, index, component),
        {0, shapeOf(op.getOperand())[dim] - op.getSliceSizes()[dim]}));
  return emitScoped(op.getOperand(),
                    mapSlicesToOperand(nest.indices, dims, index, start));
}

Elements ElementEmitter::emitRegion(Region &region,
                                    ArrayRef<Element> arguments) {
  DenseMap<Value, Element> locals;
  for (auto [argument, element] :
       llvm::zip_equal(region.getArguments(), arguments))
    locals[argument] = element;
  auto lookUp = [&](Value value) {
    auto local = locals.find(value);
    return local != locals.end() ? local->second : emit(value, {});
  };
  Block &block = region.front();
  for (Operation &op : block.without_terminator()) {
    if (op.getNumOperands() == 0)
      continue;
    auto operands = llvm::map_to_vector(op.getOperands(), lookUp);
    locals[op.getResult(0)] =
        op.hasTrait<View>() ? operands[0] : emitPointwise(b, &op, operands);
  }
  return llvm::map_to_vector<2>(block.back().getOperands(), lookUp);
}

} // namespace hloc
