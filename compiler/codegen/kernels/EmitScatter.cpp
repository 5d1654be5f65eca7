// Scatter, in place and with no atomics.
//
// Two updates can meet in one element only if they agree in every batching
// dimension and in every window dimension that no index shifts. Those
// dimensions are done in parallel and the others in order, so the result is the
// same on every run. If the indices are unique, all are parallel, and if equal
// ones are adjacent, each run of them is.

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

/// Dimensions of the updates: the batching ones, then the unshifted windows.
static Shape getIndependentDims(const SliceIndexing &dims, size_t &numWindows) {
  Shape independent;
  for (auto [dim, inIndices] :
       llvm::zip(dims.getPickingDims(), dims.getIndicesDims()))
    if (llvm::is_contained(dims.indicesBatch, inIndices))
      independent.push_back(dim);
  numWindows = 0;
  for (auto [dim, inOperand] :
       llvm::zip(dims.window, dims.getOperandWindowDims()))
    if (!llvm::is_contained(dims.indexed, inOperand)) {
      independent.push_back(dim);
      ++numWindows;
    }
  return independent;
}

static void applyUpdate(KernelEmitter &kernel, ScatterOp op,
                        const Index &index) {
  LoopNest &nest = kernel.nest;
  SliceIndexing dims(op);
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  // Starts are not clamped into range, but all that are far outside are alike.
  Index start;
  for (auto [component, dim] : llvm::enumerate(dims.indexed))
    start.push_back(kernel.elements.emitStart(
        op.getScatterIndices(),
        mapSlicesToIndices(nest.indices, dims, index, component),
        {-shape[dim], shape[dim]}));
  Index target = mapSlicesToOperand(nest.indices, dims, index, start);
  Lanes isInside(nest.b, nest.b.getTrue());
  for (int64_t dim : dims.indexed)
    isInside = isInside & nest.isWithin(target[dim], 0, shape[dim]);

  nest.branch(isInside, [&] {
    IndexExpr offset = linearize(nest.indices, target, shape);
    Elements arguments;
    for (const Memory &output : kernel.outputs)
      arguments.push_back(output.loadInBounds(nest, offset));
    for (Value update : op.getUpdates())
      arguments.push_back(kernel.elements.emit(update, index));
    Elements results =
        kernel.elements.emitRegion(op.getUpdateComputation(), arguments);
    for (auto [output, result] : llvm::zip(kernel.outputs, results))
      output.store(nest, offset, result);
  });
}

/// The thread of the first update of a run applies all of them.
static void applyRun(KernelEmitter &kernel, ScatterOp op, Index index) {
  LoopNest &nest = kernel.nest;
  Value starts = op.getScatterIndices();
  int64_t count = shapeOf(starts)[0];
  IndexExpr first = index[0];
  auto isInRun = [&](Lanes position) {
    Lanes isSame = position.isBelowUnsigned(count);
    IndexExpr other = nest.bind(position.unless(~isSame, 0), {0, count - 1});
    for (int64_t component = 0; component < shapeOf(starts)[1]; ++component) {
      auto getStart = [&](IndexExpr at) {
        return Lanes(
            nest.b,
            kernel.elements.emit(starts, {at, nest.getConstant(component)})
                .value);
      };
      Lanes own = getStart(first);
      isSame = isSame & own.equals(getStart(other));
    }
    return isSame;
  };
  nest.loopWhile(
      {nest.emit(first), ~isInRun(nest.emit(first) - 1)},
      [](Elements state) { return state[1].value; },
      [&](Elements state) {
        Lanes position(nest.b, state[0].value);
        index[0] = nest.bind(position, {0, count - 1});
        applyUpdate(kernel, op, index);
        return Elements{position + 1, isInRun(position + 1)};
      });
}

void emitScatterKernel(KernelEmitter &kernel) {
  LoopNest &nest = kernel.nest;
  auto op = cast<ScatterOp>(kernel.getRootOp());
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  size_t numWindows = 0;
  Shape parallel = getIndependentDims(SliceIndexing(op), numWindows);
  Shape serial = otherDims(shape.size(), parallel);
  if (op.getGrouped()) {
    bool hasLanes = llvm::is_contained(parallel, int64_t(shape.size()) - 1);
    return kernel.mapping.forEachElement(
        shape, hasLanes ? kernel.mapping.getWidth(kernel.work, 1) : 1,
        kernel.work, [&](const Index &index) { applyRun(kernel, op, index); });
  }
  if (op.getUniqueIndices())
    parallel = join(std::exchange(serial, {}), parallel);

  // Lanes must share their start, so they run only along a window.
  auto limit = [&](ArrayRef<int64_t> dims) {
    Domain all;
    for (int64_t dim : dims)
      all = all * Domain(nest, shape[dim], kernel.getLimits(),
                         product(shape.drop_front(dim + 1)))
                      .flatten();
    return all;
  };
  Domain domain = parallel.empty() ? 1 : limit(parallel);
  Domain sequence = limit(serial);
  int64_t width = numWindows ? kernel.mapping.getWidth(kernel.work, 2) : 1;
  kernel.mapping.forEachElement(domain, width, kernel.work, [&](Index outer) {
    outer.truncate(parallel.size());
    auto apply = [&](IndexExpr step) {
      Index all = outer;
      all.append(sequence.locate(nest, step));
      applyUpdate(kernel, op,
                  pick(all, invertPermutation(join(parallel, serial))));
    };
    // Out of a loop, the load of an update that is dropped would be hoisted.
    if (serial.empty())
      return apply(nest.getConstant(0));
    nest.loop(nest.getConstant(0), nest.emit(sequence.count()), apply);
  });
}

} // namespace hloc
