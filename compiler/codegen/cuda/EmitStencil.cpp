// A stencil, in the tiles of StencilLayout.
//
// A block loads its buffers into shared memory. In each step a thread computes
// a run of cells into registers, and once all have read, writes them back. The
// edge of the buffer is never updated, so stale values creep inward by the
// reach in each step, and stop short of the core.
//
// The arrays are taken around their ends, as a torus. That serves a roll, and a
// pad masks what it gets from there as it does anywhere. Tiles away from the
// ends have code of their own, with no masks.

#include "compiler/codegen/cuda/GpuKernels.h"
#include "ir/hloc/BlockOps.h"

namespace hloc {

namespace {
class StencilEmitter {
public:
  StencilEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(launch.nest),
        op(cast<StencilOp>(kernel.getRootOp())), layout(getLayout(op)),
        shape(withoutOnes(shapeOf(op.getResult(0)))),
        buffer(layout.getBuffer()), core(layout.getCore()) {}

  void emit() {
    placeThreads();
    Shape tiles;
    for (auto [size, side] : llvm::zip(shape, core))
      tiles.push_back(llvm::divideCeilSigned(size, side));
    launch.forEachBlock(product(tiles), [&](IndexExpr block) {
      for (Value input : op.getTiled())
        buffers[input] = launch.allocate(elementOf(input), product(buffer));
      Index tile = delinearize(block, tiles);
      SmallVector<Interval> interior = findInterior(tiles);
      Lanes isInterior(nest.b, nest.b.getTrue());
      for (auto [position, range] : llvm::zip(tile, interior))
        isInterior =
            isInterior & nest.isWithin(position, range.min, range.max + 1);
      nest.branch(isInterior, [&] {
        Index inside;
        for (auto [position, range] : llvm::zip(tile, interior))
          inside.push_back(nest.bind(nest.emit(position), range));
        emitTile(inside);
      });
      nest.branch(~isInterior, [&] { emitTile(tile); });
    });
  }

private:
  void placeThreads() {
    int64_t dim = layout.getRunDim(), length = layout.run;
    Shape threads = layout.cells;
    threads[dim] /= length;
    launch.chooseThreads(product(threads));
    Index first = delinearize(launch.getThread(), threads);
    // Along the last dimension, neighbours go to neighbouring threads.
    bool isLast = dim + 1 == int64_t(threads.size());
    for (int64_t i = 0; i < length; ++i)
      cells.emplace_back(first)[dim] =
          isLast ? first[dim] + i * threads[dim] : first[dim] * length + i;
  }

  /// The tiles whose buffers reach no end; all, along a dimension with none.
  SmallVector<Interval> findInterior(ArrayRef<int64_t> tiles) {
    SmallVector<Interval> interior;
    for (auto [dim, count] : llvm::enumerate(tiles)) {
      int64_t low = layout.steps * layout.low[dim];
      int64_t end = std::max(low + buffer[dim], core[dim]);
      Interval range = {
          std::max<int64_t>(llvm::divideCeilSigned(-low, core[dim]), 0),
          llvm::divideFloorSigned(shape[dim] - end, core[dim])};
      interior.push_back(range.min <= range.max ? range
                                                : Interval{0, count - 1});
    }
    return interior;
  }

  /// Where `local` lies in an array of `sizes`, in a part of the tile that
  /// begins `steps` reaches before its core.
  Index locate(const Index &tile, const Index &local, int64_t steps,
               ArrayRef<int64_t> sizes) {
    Index index;
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      IndexExpr position =
          tile[dim] * core[dim] + local[dim] + steps * layout.low[dim];
      if (!position.getRange().isWithin(0, size)) {
        auto known = wrapped.try_emplace({position.getAsOpaquePointer(), size});
        if (known.second)
          known.first->second =
              nest.bind(nest.emit(position.mod(size)), {0, size - 1});
        position = known.first->second;
      }
      index.push_back(position);
    }
    return index;
  }

  void loadBuffers(const Index &tile) {
    int64_t threads = launch.getThread().getRange().max + 1;
    int64_t size = product(buffer), stride = threads * kStepsInTrip;
    // The loads of a trip are in flight together.
    nest.loop(launch.getThread(), nest.getConstant(size), stride, {},
              [&](IndexExpr first, const Elements &) {
                SmallVector<Elements> loaded(kStepsInTrip);
                for (auto [i, elements] : llvm::enumerate(loaded))
                  elements = loadCell(tile, first + i * threads);
                for (auto [i, elements] : llvm::enumerate(loaded))
                  nest.branch(nest.isWithin(first + i * threads, 0, size), [&] {
                    for (auto [input, element] :
                         llvm::zip(op.getTiled(), elements))
                      buffers[input].store(nest, first + i * threads, element);
                  });
                return Elements();
              });
    launch.synchronize();
  }

  Elements loadCell(const Index &tile, IndexExpr offset) {
    Lanes exists = nest.isWithin(offset, 0, product(buffer));
    return nest.branch(exists, getZeros(op.getTiled()), [&] {
      Index local = delinearize(
          nest.bind(nest.emit(offset), {0, product(buffer) - 1}), buffer);
      Elements elements;
      for (Value input : op.getTiled()) {
        wrapped.clear();
        Shape sizes = withoutOnes(shapeOf(input));
        Index index = locate(tile, local, layout.steps, sizes);
        elements.push_back(
            kernel.inputs[cast<BlockArgument>(input).getArgNumber()]
                .loadInBounds(nest, linearize(nest.indices, index, sizes)));
      }
      return elements;
    });
  }

  Elements getZeros(ValueRange values) {
    return llvm::map_to_vector<2>(
        values, [&](Value value) { return getZero(nest.b, elementOf(value)); });
  }

  /// How far an access lies from its cell, around the ends. One beyond the
  /// reach is masked by whoever made it, and only has to stay in the buffer.
  IndexExpr getDistance(IndexExpr distance, int64_t dim, int64_t size) {
    int64_t low = layout.low[dim], high = layout.high[dim];
    if (distance.getRange().isWithin(low, high + 1))
      return distance;
    return nest.keepBelow((distance - low).mod(size), high - low + 1) + low;
  }

  IndexExpr getOffset(const Index &cell) {
    Index local;
    for (auto [position, low] : llvm::zip(cell, layout.low))
      local.push_back(position - low);
    return linearize(nest.indices, local, buffer);
  }

  Elements computeCell(const Index &tile, const Index &cell) {
    Index index = locate(tile, cell, layout.steps - 1, shape);
    // The next cell of the run may use what this one loads and computes, unless
    // one index can stand for two places in the buffer.
    int64_t along = layout.getRunDim();
    bool isShared = buffer[along] <= shape[along];
    auto read = [&](BlockArgument input,
                    ArrayRef<IndexExpr> at) -> std::optional<Element> {
      if (!buffers.contains(input))
        return std::nullopt;
      Index neighbour;
      for (auto [position, size] : llvm::zip(at, shapeOf(input))) {
        if (size == 1)
          continue;
        size_t dim = neighbour.size();
        IndexExpr distance = position - index[dim];
        IndexExpr near = getDistance(distance, dim, size);
        isShared &= near == distance && near.isConstant();
        neighbour.push_back(cell[dim] + near);
      }
      return buffers[input].loadInBounds(nest, getOffset(neighbour));
    };
    kernel.elements.setTileReader(read);
    Elements values = llvm::map_to_vector<2>(op.getValues(), [&](Value value) {
      return kernel.elements.emit(
          value, reshapeIndex(nest.indices, index, shape, shapeOf(value)));
    });
    kernel.elements.setTileReader(nullptr);
    if (!isShared)
      kernel.elements.forget();
    return values;
  }

  /// The values of the first cell, then those of the second, and so on.
  Elements computeStep(const Index &tile) {
    wrapped.clear();
    Elements values;
    for (const Index &cell : cells)
      values.append(computeCell(tile, cell));
    return values;
  }

  void writeBack(ArrayRef<Element> values) {
    launch.synchronize();
    for (const Index &cell : cells)
      for (Value field : op.getTiled().take_front(op.getNumResults()))
        buffers[field].store(nest, getOffset(cell), values.consume_front());
    launch.synchronize();
  }

  void storeCore(const Index &tile, ArrayRef<Element> values) {
    for (auto [i, cell] : llvm::enumerate(cells)) {
      Lanes isStored(nest.b, nest.b.getTrue());
      Index index;
      for (auto [dim, side] : llvm::enumerate(core)) {
        IndexExpr inCore = cell[dim] + (layout.steps - 1) * layout.low[dim];
        index.push_back(tile[dim] * side + inCore);
        isStored = isStored & nest.isWithin(inCore, 0, side) &
                   nest.isWithin(index.back(), 0, shape[dim]);
      }
      nest.branch(isStored, [&] {
        for (auto [output, value] : llvm::zip(
                 kernel.outputs, values.drop_front(i * op.getNumResults())))
          output.store(nest, linearize(nest.indices, index, shape), value);
      });
    }
  }

  void emitTile(const Index &tile) {
    LoopNest::Fence whole(nest);
    loadBuffers(tile);
    if (layout.steps == 1)
      return storeCore(tile, computeStep(tile));
    Elements zeros;
    for (size_t i = 0; i < cells.size(); ++i)
      zeros.append(getZeros(op.getValues()));
    storeCore(tile,
              nest.loop(nest.getConstant(0), nest.getConstant(layout.steps), 1,
                        zeros, [&](IndexExpr, const Elements &) {
                          LoopNest::Fence fence(nest);
                          Elements values = computeStep(tile);
                          writeBack(values);
                          return values;
                        }));
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  StencilOp op;
  StencilLayout layout;
  Shape shape, buffer, core;
  /// Those of this thread.
  SmallVector<Index> cells;
  DenseMap<Value, Memory> buffers;
  /// The positions that have been taken around an array's ends in this scope.
  DenseMap<std::pair<const void *, int64_t>, IndexExpr> wrapped;
};
} // namespace

void emitStencilKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  StencilEmitter(kernel, launch).emit();
}

} // namespace hloc
